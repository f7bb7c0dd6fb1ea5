"""The distances that the workflow's kernels are made from."""

from typing import Any

import numpy as np

from mtmkl.kernels.chi2 import chi2_distances

_ROWS_PER_STRIP = 512
_COLUMNS_PER_STRIP = 4096


def distances(kind: str, rows: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
    """float32 "chi2" distances of L1-normalised histograms, or squared "euclidean" ones.

    "cosine" is no distance but a kernel already: the linear one on the directions of int8 vectors.
    """
    if kind == "cosine":
        return _cosines(rows, rows if columns is None else columns)
    if kind == "chi2":
        others = None if columns is None else _l1_normalised(columns)
        return chi2_distances(_l1_normalised(rows), others)
    left = rows.astype(np.float64)
    right = left if columns is None else columns.astype(np.float64)
    return squared_distances(left, right, np.dtype(np.float32))


def squared_distances(rows: Any, columns: Any, dtype: np.dtype) -> np.ndarray:
    """Of dense or sparse rows, in their precision, a strip at a time, and kept as ``dtype``."""
    squared = np.empty((rows.shape[0], columns.shape[0]), dtype)
    column_lengths = (columns**2).sum(axis=1)
    for first in range(0, len(squared), _ROWS_PER_STRIP):
        strip = rows[first : first + _ROWS_PER_STRIP]
        lengths = np.add.outer((strip**2).sum(axis=1), column_lengths)
        found = lengths - 2 * (strip @ columns.T)
        # What is left of equal rows is rounding, which a width learnt from it would magnify.
        found *= found > 1e-12 * lengths
        squared[first : first + len(found)] = abs(found)
    return squared


def _cosines(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Only a strip is ever held as floats. Its sums of small whole numbers are exact in float32."""
    products = np.zeros((len(rows), len(columns)))
    row_squares, column_squares = np.zeros(len(rows)), np.zeros(len(columns))
    for first in range(0, rows.shape[1], _COLUMNS_PER_STRIP):
        strip = np.s_[:, first : first + _COLUMNS_PER_STRIP]
        left = rows[strip].astype(np.float32)
        right = left if columns is rows else columns[strip].astype(np.float32)
        products += left @ right.T
        row_squares += np.einsum("ij,ij->i", left, left)
        column_squares += np.einsum("ij,ij->i", right, right)
    lengths = np.sqrt(np.outer(row_squares, column_squares))
    return (products / lengths.clip(min=1)).astype(np.float32)


def _l1_normalised(histograms: np.ndarray) -> np.ndarray:
    totals = histograms.sum(axis=1, keepdims=True, dtype=np.float64)
    return np.divide(histograms, np.where(totals > 0, totals, 1), dtype=np.float32)
