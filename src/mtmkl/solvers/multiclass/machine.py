"""What every multiclass solver returns."""

from dataclasses import dataclass

import numpy as np

from mtmkl.solvers.multiclass.passes import Kernels


@dataclass(frozen=True)
class KernelMachine:
    """Scores are Σ_j weights[j] · K_j · coefficients + intercepts; the highest one wins."""

    weights: np.ndarray
    """(m,)"""
    coefficients: np.ndarray
    """(n, classes), or (m, n, classes) where each kernel has its own."""
    intercepts: np.ndarray
    """(classes,)"""

    def scores(self, kernels: Kernels) -> np.ndarray:
        """(items, classes), from m kernels (items, n). Those of no weight are not read."""
        used = np.flatnonzero(self.weights)
        if used.size == 0:
            return np.tile(self.intercepts, (len(kernels[0]), 1))
        if self.coefficients.ndim == 3:
            parts = (self.weights[j] * _product(kernels[j], self.coefficients[j]) for j in used)
            return sum(parts, start=self.intercepts)
        combined = float(self.weights[used[0]]) * kernels[used[0]]
        for index in used[1:]:
            combined += float(self.weights[index]) * kernels[index]
        return _product(combined, self.coefficients) + self.intercepts


@dataclass(frozen=True)
class Solution:
    machine: KernelMachine
    objective: float
    """The primal objective of ``machine``."""
    gap: float
    """The share by which ``objective`` can at most exceed the optimum."""
    rounds: int


def _product(kernel: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """In the kernel's precision, so that NumPy makes no float64 copy of it."""
    return kernel @ coefficients.astype(kernel.dtype)
