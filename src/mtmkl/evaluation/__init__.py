"""Tasks, splits, metrics, significance, near-duplicates and the relations between classes."""

from mtmkl.evaluation.metrics import average_precision

__all__ = ["average_precision"]
