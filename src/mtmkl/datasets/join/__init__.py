"""Step 4, join: which rows are one sample, and the views that they make."""
