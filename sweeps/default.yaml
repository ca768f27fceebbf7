# A search around the default recipe, for your own reviews.
#   reviewspan sweep sweeps/default.yaml --train_file reviews.jsonl
# For `wandb sweep`, replace `dataset` below with `train_file`.
name: default
program: train.py
command: ["${env}", accelerate, launch, "${program}", "${args}"]
method: bayes
run_cap: 16
metric:
  name: eval/f1
  goal: maximize
early_terminate:
  type: hyperband
  min_iter: 2
  eta: 2
parameters:
  recipe:
    value: default
  dataset:
    value: sample
  learning_rate:
    distribution: log_uniform_values
    min: 1.0e-5
    max: 2.0e-4
  head_learning_rate:
    distribution: log_uniform_values
    min: 1.0e-4
    max: 3.0e-3
  crf_learning_rate:
    distribution: log_uniform_values
    min: 1.0e-3
    max: 1.0e-1
  per_device_train_batch_size:
    values: [8, 16, 32]
