# A first model in a minute or two, in any of fifty languages.
model_name_or_path: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
learning_rate: 3e-4
head_learning_rate: 2e-3
crf_learning_rate: 3e-2
weight_decay: 0.01
warmup_steps: 0.1
per_device_train_batch_size: 16
num_train_epochs: 1
min_steps: 180
dropout: 0
# So short a run meets too few long reviews to learn the later positions.
window: 64
eval_strategy: "no"
