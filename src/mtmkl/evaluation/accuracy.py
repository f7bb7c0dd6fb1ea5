"""Measures of a multiclass prediction in which every class counts the same."""

import numpy as np


def mean_class_accuracy(labels: np.ndarray, predictions: np.ndarray) -> float:
    """The mean, over the classes that occur in ``labels``, of the share predicted rightly."""
    totals = np.bincount(labels)
    hits = np.bincount(labels, weights=labels == predictions)
    return float(np.mean(hits[totals > 0] / totals[totals > 0]))


def confusion_shares(labels: np.ndarray, predictions: np.ndarray, class_count: int) -> np.ndarray:
    """(true, predicted): the share of each class's items; NaN for a class with none."""
    counts = np.zeros((class_count, class_count))
    np.add.at(counts, (labels, predictions), 1)
    with np.errstate(invalid="ignore"):
        return counts / counts.sum(axis=1, keepdims=True)
