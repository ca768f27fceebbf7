# BERT+CRF with auxiliary labels, as Winatmoko, Septiandri and Sutiono trained it.
model_name_or_path: google-bert/bert-base-multilingual-uncased
head: auxiliary
learning_rate: 1e-4
weight_decay: 0.01
warmup_steps: 0.5
per_device_train_batch_size: 32
num_train_epochs: 3
load_best_model_at_end: false
pairs: false
