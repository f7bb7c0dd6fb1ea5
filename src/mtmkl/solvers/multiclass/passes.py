"""The two passes over all the kernels, which cost a batch solver most of its time.

Each reads only lower triangles, and one kernel at a time: ``kernels`` may be a sequence that
computes its matrices on demand, for problems whose kernels do not fit in memory together.
"""

from collections.abc import Sequence

import numpy as np

from mtmkl.jit import compiled, compiled_fast

Kernels = Sequence[np.ndarray] | np.ndarray
MIRROR_TILE = 32


def combine(kernels: Kernels, weights: np.ndarray) -> np.ndarray:
    """Σ_j weights[j] · K_j"""
    combined = np.zeros_like(kernels[0], order="C")
    for index in np.flatnonzero(weights):
        _add_lower(combined, kernels[index], combined.dtype.type(weights[index]))
    _mirror_lower(combined)
    return combined


def squared_norms(kernels: Kernels, coefficients: np.ndarray) -> np.ndarray:
    """For each kernel, Σ over the columns a of ``coefficients`` (n, classes) of aᵀ K a."""
    rounded = coefficients.astype(kernels[0].dtype)
    gram = rounded @ rounded.T
    return np.array([_symmetric_dot(kernel, gram) for kernel in kernels]).clip(0)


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
