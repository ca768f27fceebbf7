# The baseline of SemEval-2014 Task 4: find the training terms again.
kind: dictionary
use_held_out: true
