"""The trained model: its file, and scoring new samples with it."""
