"""Spatial-pyramid histograms of visual words (Lazebnik, Schmid and Ponce 2006)."""

import numpy as np


def count_words(
    words: np.ndarray,
    positions: np.ndarray,
    shape: tuple[int, ...],
    tiling: tuple[int, int],
    vocabulary_size: int,
) -> np.ndarray:
    """How often each word falls in each cell of a (rows, columns) tiling, cell after cell."""
    bins = cell_of_positions(positions, shape, tiling) * vocabulary_size + words
    return np.bincount(bins, minlength=tiling[0] * tiling[1] * vocabulary_size)


def cell_of_positions(
    positions: np.ndarray, shape: tuple[int, ...], tiling: tuple[int, int]
) -> np.ndarray:
    """The number of the cell, row by row, that holds each (x, y)."""
    rows, columns = tiling
    x, y = positions.astype(np.int64).T
    return y * rows // shape[0] * columns + x * columns // shape[1]
