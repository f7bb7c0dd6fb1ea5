"""χ² distances between histograms.

Σ (x − y)² / (x + y) = Σ x + Σ y − 4 Σ 1 / (1/x + 1/y), and the last sum needs only the bins where
x is not zero. Those are run against a tile of 1/y that fits the first-level cache, four bins
to a division. The order of the sums is fixed, so every processor gives the same bits.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mtmkl import simd
from mtmkl.errors import InputError
from mtmkl.jit import compiled

LANES = simd.REGISTER_BYTES // 4
TILE_ROWS = 4 * LANES
TILE_BINS = 192
# Inverses are kept between these powers of two, so that a product of four fits a float32.
LARGEST_EXPONENT = 28
INVERSE_OF_ZERO = 2.0**30


class _Inverses(NamedTuple):
    """The non-zero entries of a matrix, by run of TILE_BINS bins and then by row."""

    starts: np.ndarray
    """(runs × rows + 1,); every stretch is padded to a multiple of four."""
    bins: np.ndarray
    values: np.ndarray


def chi2_distances(X: ArrayLike, Y: ArrayLike | None = None) -> np.ndarray:
    """Σ (x − y)² / (x + y) for every pair of rows, with 0 / 0 taken as 0.

    The error is about 1e-6 of the two rows' sums.

    Parameters
    ----------
    X : array of shape (n, d)
        Not negative.
    Y : array of shape (k, d), optional
        By default ``X``; the result is then exactly symmetric, with a zero diagonal.

    Returns
    -------
    float32 array of shape (n, k)
    """
    left, largest_left = _as_histograms(X, "X")
    right, largest_right = (left, largest_left) if Y is None else _as_histograms(Y, "Y")
    if left.shape[1] != right.shape[1]:
        raise InputError(f"Y must have shape (k, {left.shape[1]}) to match X, not {right.shape}.")
    scale = 2.0 ** (LARGEST_EXPONENT - int(np.frexp(max(largest_left, largest_right))[1]))
    rows, row_sums = _invert(left, scale)
    columns, column_sums = (rows, row_sums) if Y is None else _invert(right, scale)
    distances = np.empty((len(left), len(right)), np.float32)
    if distances.size:
        tile = simd.aligned_zeros((TILE_BINS + 1, TILE_ROWS), np.float32)
        _fill(distances, rows, row_sums, columns, column_sums, 4 / scale, Y is None, tile)
    return distances


def _as_histograms(values: ArrayLike, name: str) -> tuple[np.ndarray, float]:
    """The checked float32 matrix, and its largest entry."""
    array = np.ascontiguousarray(values, dtype=np.float32)
    if array.ndim != 2:
        raise InputError(f"{name} must have shape (rows, bins), not {array.shape}.")
    lowest, highest = array.min(initial=0), array.max(initial=0)
    if not np.isfinite([lowest, highest]).all():
        raise InputError(f"{name} holds NaN or infinity.")
    if lowest < 0:
        raise InputError(f"{name} holds negative values, and χ² is for histograms.")
    return array, highest


@compiled
def _invert(histograms: np.ndarray, scale: float) -> tuple[_Inverses, np.ndarray]:
    count, length = histograms.shape
    runs = -(-length // TILE_BINS)
    starts = np.zeros(runs * count + 1, np.int64)
    for row in range(count):
        for run in range(runs):
            values, filled = histograms[row, run * TILE_BINS : (run + 1) * TILE_BINS], 0
            for index in range(len(values)):
                filled += values[index] > 0
            starts[run * count + row + 1] = filled + -filled % 4
    starts = np.cumsum(starts)
    bins = np.full(starts[-1], TILE_BINS, np.uint8)
    inverses = np.full(starts[-1], INVERSE_OF_ZERO, np.float32)
    sums = np.zeros(count)
    filled_bins = np.empty(TILE_BINS + 1, np.uint8)
    for row in range(count):
        for run in range(runs):
            values = histograms[row, run * TILE_BINS : (run + 1) * TILE_BINS]
            filled = 0
            for index in range(len(values)):  # without a branch, which would be a coin toss
                filled_bins[filled] = index
                filled += values[index] > 0
            start, total = starts[run * count + row], 0.0
            for entry in range(filled):
                value = values[filled_bins[entry]]
                bins[start + entry] = filled_bins[entry]
                inverses[start + entry] = min(1 / (value * scale), INVERSE_OF_ZERO)
                total += value
            sums[row] += total
    return _Inverses(starts, bins, inverses), sums


@compiled
def _fill(
    distances: np.ndarray,
    rows: _Inverses,
    row_sums: np.ndarray,
    columns: _Inverses,
    column_sums: np.ndarray,
    factor: float,
    symmetric: bool,
    tile: np.ndarray,
) -> None:
    n_rows, n_columns = distances.shape
    overlaps = np.empty((n_rows, TILE_ROWS), np.float32)
    for first in range(0, n_columns, TILE_ROWS):
        last = min(first + TILE_ROWS, n_columns)
        needed = last if symmetric else n_rows
        overlaps[:needed] = 0
        for run in range((len(rows.starts) - 1) // n_rows):
            tile[:] = INVERSE_OF_ZERO
            for column in range(first, last):
                stretch = run * n_columns + column
                entries = slice(columns.starts[stretch], columns.starts[stretch + 1])
                bins, values = columns.bins[entries], columns.values[entries]
                for entry in range(len(bins)):
                    tile[bins[entry], column - first] = values[entry]
            starts = rows.starts[run * n_rows : run * n_rows + needed + 1]
            _add_overlaps(overlaps, starts, rows.bins, rows.values, tile)
        for row in range(needed):
            for column in range(max(first, row + 1) if symmetric else first, last):
                total = row_sums[row] + column_sums[column]
                distances[row, column] = max(total - factor * overlaps[row, column - first], 0)
                if symmetric:
                    distances[column, row] = distances[row, column]
    if symmetric:
        for row in range(n_rows):
            distances[row, row] = 0


@compiled
def _add_overlaps(
    overlaps: np.ndarray, starts: np.ndarray, bins: np.ndarray, values: np.ndarray, tile: np.ndarray
) -> None:
    """Add Σ 1 / (1/x + 1/y) over one run of bins, for each row x and the tile's rows y."""
    for row in range(len(starts) - 1):
        # One register at a time: vectors as wide as the tile would spill.
        sum0 = sum1 = sum2 = sum3 = simd.splat(np.float32(0), LANES)
        for entry in range(starts[row], starts[row + 1], 4):
            four = _four_from(bins, entry), _four_from(values, entry)
            sum0 += _overlap(tile, 0, *four)
            sum1 += _overlap(tile, LANES, *four)
            sum2 += _overlap(tile, 2 * LANES, *four)
            sum3 += _overlap(tile, 3 * LANES, *four)
        for part, total in enumerate((sum0, sum1, sum2, sum3)):
            at = row * TILE_ROWS + part * LANES
            simd.store(overlaps, at, simd.load(overlaps, at, LANES) + total)


@compiled
def _four_from(array: np.ndarray, start: int) -> tuple:
    at, one = np.uint64(start), np.uint64(1)  # Unsigned, to spare the test for a negative index.
    return array[at], array[at + one], array[at + one + one], array[at + one + one + one]


@compiled
def _overlap(tile: np.ndarray, first_row: int, bins: tuple, values: tuple) -> simd.Vector:
    """1/a + 1/b + 1/c + 1/d over a common denominator, for LANES rows of the tile."""
    a = values[0] + simd.load(tile, bins[0] * TILE_ROWS + first_row, LANES)
    b = values[1] + simd.load(tile, bins[1] * TILE_ROWS + first_row, LANES)
    above, below = a + b, a * b
    c = values[2] + simd.load(tile, bins[2] * TILE_ROWS + first_row, LANES)
    above, below = simd.multiply_add(above, c, below), below * c
    d = values[3] + simd.load(tile, bins[3] * TILE_ROWS + first_row, LANES)
    return simd.multiply_add(above, d, below) / (below * d)
