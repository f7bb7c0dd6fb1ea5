"""The multi-task paper's lp-norm MKL in two stages, and our tuned form of it."""
