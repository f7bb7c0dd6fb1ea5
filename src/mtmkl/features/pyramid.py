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
    rows, columns = tiling
    x, y = positions.astype(np.int64).T
    cells = y * rows // shape[0] * columns + x * columns // shape[1]
    return np.bincount(cells * vocabulary_size + words, minlength=rows * columns * vocabulary_size)
