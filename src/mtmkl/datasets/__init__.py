"""Users' files and frames to samples, labels and views.

A table is read in five steps: `load`, `column_types`, `roles`, `join` and `record`.
"""
