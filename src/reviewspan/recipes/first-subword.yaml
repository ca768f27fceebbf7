# The paper's settings with a CRF over first subwords only, as in Souza et al.
recipe: paper
head: first-subword
