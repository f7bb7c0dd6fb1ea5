"""The two passes over all the kernels, which cost a batch solver most of its time.

Each reads one kernel at a time: ``kernels`` may be a sequence that computes its matrices on
demand, for problems whose kernels do not fit in memory together.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mtmkl.jit import compiled_fast

KernelList = Sequence[np.ndarray] | np.ndarray


class OnDemand(Sequence[np.ndarray]):
    """Kernels that are made each time they are read."""

    def __init__(self, count: int, make: Callable[[int], np.ndarray]) -> None:
        self._positions, self._make = range(count), make

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        return self._make(self._positions[index])


class ScaledKernels(OnDemand):
    """Each kernel times a factor. The passes apply the factors themselves, and copy nothing."""

    def __init__(self, unscaled: Sequence[Any], scales: np.ndarray) -> None:
        super().__init__(len(scales), self._scaled)
        self.unscaled, self.scales = unscaled, scales

    def _scaled(self, index: int) -> np.ndarray:
        return float(self.scales[index]) * self.unscaled[index]


def as_array(kernels: KernelList) -> np.ndarray:
    """The kernels as one C-ordered array, with no second copy on the way."""
    if isinstance(kernels, np.ndarray):
        return np.ascontiguousarray(kernels)
    first = kernels[0]
    return np.fromiter(kernels, np.dtype((first.dtype, first.shape)), len(kernels))


def combine(kernels: KernelList, weights: np.ndarray) -> np.ndarray:
    """Σ_j weights[j] · K_j"""
    if isinstance(kernels, ScaledKernels):
        return combine(kernels.unscaled, weights * kernels.scales)
    combined = np.zeros_like(kernels[0], order="C")
    for index in np.flatnonzero(weights).tolist():
        add_multiple(combined.ravel(), weights[index], kernels[index].ravel())
    return combined


def squared_norms(kernels: KernelList, coefficients: np.ndarray) -> np.ndarray:
    """For each kernel, Σ over the columns a of ``coefficients`` (n, classes) of aᵀ K a."""
    if isinstance(kernels, ScaledKernels):
        return kernels.scales * squared_norms(kernels.unscaled, coefficients)
    rounded = coefficients.astype(kernels[0].dtype)
    gram = rounded @ rounded.T
    return np.maximum([_symmetric_dot(np.ascontiguousarray(kernel), gram) for kernel in kernels], 0)


@compiled_fast
def add_multiple(total: np.ndarray, factor: float, values: np.ndarray) -> None:
    rounded = total.dtype.type(factor)
    for index in range(len(total)):
        total[index] += rounded * values[index]


@compiled_fast
def _symmetric_dot(first: np.ndarray, second: np.ndarray) -> float:
    """From the lower triangles, which is 1.3 times as fast as NumPy on the whole matrices."""
    total = 0.0
    for row in range(len(first)):
        left, right = first[row], second[row]
        below = first.dtype.type(0)
        for column in range(row):
            below += left[column] * right[column]
        total += 2.0 * below + left[row] * right[row]
    return total
