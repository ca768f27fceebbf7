# For English reviews.
recipe: default
model_name_or_path: FacebookAI/roberta-base
learning_rate: 5e-5
num_train_epochs: 4
min_steps: 680
