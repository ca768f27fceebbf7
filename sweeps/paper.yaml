# The range that Winatmoko, Septiandri and Sutiono searched, around their recipe.
#   reviewspan sweep sweeps/paper.yaml    or    wandb sweep sweeps/paper.yaml
name: paper
program: train.py
command: ["${env}", accelerate, launch, "${program}", "${args}"]
method: bayes
run_cap: 12
metric:
  name: eval/f1
  goal: maximize
early_terminate:
  type: hyperband
  min_iter: 1
  eta: 2
parameters:
  recipe:
    value: paper
  dataset:
    value: airy
  learning_rate:
    distribution: log_uniform_values
    min: 1.0e-6
    max: 1.0e-2
  per_device_train_batch_size:
    values: [16, 32]
