"""Splits, average precision, significance, class relations and rank shifts."""

from mtmkl.evaluation.precision import average_precision

__all__ = ["average_precision"]
