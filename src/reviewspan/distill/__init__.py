"""Teaching a small, fast student what a trained model knows."""
