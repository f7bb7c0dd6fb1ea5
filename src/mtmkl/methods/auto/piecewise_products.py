"""Inner products of `PiecewiseLinear` in two terms a column, however many bins it has.

A value fills some of its column's bins, lies within one, and leaves the rest empty. So its
product with a fixed point lies between two of that point's running sums over the bins.
"""

from collections.abc import Callable

import numpy as np

from mtmkl.jit import compiled_fast
from mtmkl.methods.auto.embeddings import PiecewiseLinear
from mtmkl.simd import aligned_zeros, load, multiply_add, splat, store

_TILE = 64  # points whose products stay in registers
_FEWEST_BINS = 5  # a column; with fewer, a plain matrix product is faster


class PiecewiseProducts:
    def __init__(self, encoding: PiecewiseLinear, points: np.ndarray) -> None:
        same_column = encoding.columns[:, None] == encoding.columns
        is_above = same_column & (encoding.starts[:, None] < encoding.starts)
        self._has_next, self._next = is_above.any(axis=1), is_above.argmax(axis=1)
        # A row for each running sum, and a last one for the centre.
        terms = np.vstack([same_column & ~is_above, -encoding.means]) * encoding.factors
        padded = np.pad(points, ((0, -len(points) % _TILE), (0, 0)))
        self._sums = aligned_zeros((len(padded) // _TILE, len(terms), _TILE), np.float32)
        self._sums[:] = terms.astype(np.float32) @ padded.reshape(-1, _TILE, terms.shape[1]).mT

    @staticmethod
    def pays(encoding: PiecewiseLinear) -> bool:
        return len(encoding.columns) >= _FEWEST_BINS * len(set(encoding.columns))

    def of(self, filled: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """A function from some of these rows to their products, with spare columns at the end."""
        amounts = _sparse_rows(filled - filled.take(self._next, axis=1) * self._has_next)
        return lambda rows: _mix(rows, *amounts, self._sums)


@compiled_fast
def _sparse_rows(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The three arrays of CSR form. SciPy takes eight times as long."""
    starts, count = np.zeros(len(matrix) + 1, np.int32), 0
    columns, values = np.empty(matrix.size, np.int32), np.empty(matrix.size, matrix.dtype)
    for row in range(len(matrix)):
        for column, value in enumerate(matrix[row]):
            columns[count], values[count] = column, value
            count += value != 0
        starts[row + 1] = count
    return starts, columns[:count].copy(), values[:count].copy()


@compiled_fast
def _mix(
    rows: np.ndarray, starts: np.ndarray, bins: np.ndarray, amounts: np.ndarray, sums: np.ndarray
) -> np.ndarray:
    products = np.empty((len(rows), len(sums) * _TILE), np.float32)
    for tile in range(len(sums)):
        own = sums[tile]
        for place, row in enumerate(rows):
            total = load(own, (len(own) - 1) * _TILE, _TILE)
            for at in range(starts[row], starts[row + 1]):
                running = load(own, bins[at] * _TILE, _TILE)
                total = multiply_add(running, splat(amounts[at], _TILE), total)
            store(products, place * products.shape[1] + tile * _TILE, total)
    return products
