# For English reviews.
recipe: default
model_name_or_path: FacebookAI/roberta-base
learning_rate: 7e-5
per_device_train_batch_size: 32
num_train_epochs: 3
min_steps: 250
drop_unsure_terms: false
