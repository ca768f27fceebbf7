# For English reviews.
recipe: default
model_name_or_path: FacebookAI/roberta-base
learning_rate: 7e-5
per_device_train_batch_size: 32
min_steps: 250
