# The feature CRF of Balage Filho and Pardo, with the features of its best row.
# All six: word,pos,chunk,ne,srl,frame
kind: nilc
features: word,pos
use_held_out: true
