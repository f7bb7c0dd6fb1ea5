"""The trained model: its file, and scoring new items with it."""
