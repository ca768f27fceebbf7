# For reviews in any of XLM-R's hundred languages, from a few hundred labelled ones upwards.
model_name_or_path: FacebookAI/xlm-roberta-base
learning_rate: 6e-5
head_learning_rate: 5e-4
crf_learning_rate: 1e-2
weight_decay: 0.01
warmup_steps: 0.1
per_device_train_batch_size: 16
num_train_epochs: 5
min_steps: 200
drop_unsure_terms: true
