"""Training runs: flags, data, the Trainer, checkpoints and tracking."""
