"""What every multiclass solver returns."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np


@dataclass(frozen=True)
class KernelMachine:
    """Scores are Σ_j weights[j] · K_j · coefficients + intercepts; the highest one wins."""

    weights: np.ndarray
    """(m,)"""
    coefficients: np.ndarray
    """(n, classes), or (m, n, classes) where each kernel has its own."""
    intercepts: np.ndarray
    """(classes,)"""

    def scores(self, kernels: Iterable[np.ndarray]) -> np.ndarray:
        """(items, classes), from m kernels (items, n)."""
        weighted = zip(self.weights.tolist(), kernels, strict=True)
        if self.coefficients.ndim == 3:
            experts = zip(weighted, self.coefficients, strict=True)
            parts = (weight * _product(kernel, own) for (weight, kernel), own in experts if weight)
            return sum(parts, start=self.intercepts)
        if isinstance(kernels, np.ndarray):
            combined = np.tensordot(self.weights.astype(kernels.dtype), kernels, axes=1)
        else:
            combined = reduce(operator.add, (weight * kernel for weight, kernel in weighted))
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
