"""Histograms over the cells of a spatial pyramid's tiling (Lazebnik, Schmid and Ponce 2006).

Cells are numbered row by row.
"""

from collections.abc import Sequence

import numpy as np

from mtmkl.jit import compiled

Tilings = Sequence[tuple[int, int]]


def cell_of_pixels(shape: tuple[int, ...], tiling: tuple[int, int]) -> np.ndarray:
    """The number of the cell that holds each pixel's centre."""
    rows, columns = (
        (2 * np.arange(length) + 1) * count // (2 * length)
        for length, count in zip(shape, tiling, strict=True)
    )
    return rows[:, None] * tiling[1] + columns


def cell_of_positions(
    positions: np.ndarray, shape: tuple[int, ...], tiling: tuple[int, int]
) -> np.ndarray:
    """The number of the cell that holds each (x, y)."""
    rows, columns = tiling
    x, y = positions.T.astype(np.int32, order="C")
    return y * rows // shape[0] * columns + x * columns // shape[1]


def cell_histograms(
    bins: np.ndarray, votes: np.ndarray, bin_count: int, tiling: tuple[int, int]
) -> np.ndarray:
    """float32 (cells, bin_count): each pixel adds its vote to its bin, in its cell."""
    histograms = np.zeros((tiling[0] * tiling[1], bin_count))
    _add_votes(histograms, cell_of_pixels(bins.shape, tiling).ravel(), bins.ravel(), votes.ravel())
    return histograms.astype(np.float32)


@compiled
def _add_votes(
    histograms: np.ndarray, cells: np.ndarray, bins: np.ndarray, votes: np.ndarray
) -> None:
    for pixel in range(cells.size):
        histograms[cells[pixel], bins[pixel]] += votes[pixel]
