# The same paper's BERT without a CRF.
recipe: paper
head: softmax
num_train_epochs: 2
