"""The two passes over all the kernels, which cost a batch solver most of its time.

Each reads only lower triangles, and one kernel at a time: ``kernels`` may be a sequence that
computes its matrices on demand, for problems whose kernels do not fit in memory together.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mtmkl.jit import compiled, compiled_fast

Blocks = Sequence[np.ndarray] | np.ndarray
MIRROR_TILE = 32


class OnDemand(Sequence[np.ndarray]):
    """Kernels that are made each time they are read."""

    def __init__(self, count: int, make: Callable[[int], np.ndarray]) -> None:
        self._positions, self._make = range(count), make

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        return self._make(self._positions[index])


class Scaled(OnDemand):
    """Each kernel times a factor. The passes apply the factors themselves, and copy nothing."""

    def __init__(self, unscaled: Blocks, scales: np.ndarray) -> None:
        super().__init__(len(scales), self._scaled)
        self.unscaled, self.scales = unscaled, scales

    def _scaled(self, index: int) -> np.ndarray:
        return float(self.scales[index]) * self.unscaled[index]


def stacked(kernels: Blocks) -> np.ndarray:
    """The kernels as one C-ordered array, with no second copy on the way."""
    if isinstance(kernels, np.ndarray):
        return np.ascontiguousarray(kernels)
    first = kernels[0]
    return np.fromiter(kernels, np.dtype((first.dtype, first.shape)), len(kernels))


def combine(kernels: Blocks, weights: np.ndarray) -> np.ndarray:
    """Σ_j weights[j] · K_j"""
    if isinstance(kernels, Scaled):
        return combine(kernels.unscaled, weights * kernels.scales)
    combined = np.zeros_like(kernels[0], order="C")
    for index in np.flatnonzero(weights).tolist():
        kernel = np.ascontiguousarray(kernels[index])
        _add_lower(combined, kernel, combined.dtype.type(weights[index]))
    _mirror_lower(combined)
    return combined


def squared_norms(kernels: Blocks, coefficients: np.ndarray) -> np.ndarray:
    """For each kernel, Σ over the columns a of ``coefficients`` (n, classes) of aᵀ K a."""
    if isinstance(kernels, Scaled):
        return kernels.scales * squared_norms(kernels.unscaled, coefficients)
    rounded = coefficients.astype(kernels[0].dtype)
    gram = rounded @ rounded.T
    return np.array([_symmetric_dot(np.ascontiguousarray(each), gram) for each in kernels]).clip(0)


@compiled_fast
def _add_lower(total: np.ndarray, kernel: np.ndarray, weight: float) -> None:
    for row in range(len(total)):
        target, source = total[row], kernel[row]
        for column in range(row + 1):
            target[column] += weight * source[column]


@compiled
def _mirror_lower(matrix: np.ndarray) -> None:
    for top in range(0, len(matrix), MIRROR_TILE):
        bottom = min(top + MIRROR_TILE, len(matrix))
        for column in range(bottom):
            for row in range(max(top, column + 1), bottom):
                matrix[column, row] = matrix[row, column]


@compiled_fast
def _symmetric_dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for row in range(len(first)):
        left, right = first[row], second[row]
        below = first.dtype.type(0)
        for column in range(row):
            below += left[column] * right[column]
        total += 2.0 * below + left[row] * right[row]
    return total
