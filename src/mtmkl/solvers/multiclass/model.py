"""What every multiclass solver returns."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from mtmkl.solvers.scoring import combine_blocks


@dataclass(frozen=True)
class MulticlassModel:
    """Scores are Σ_j weights[j] · K_j · coefficients + intercepts; the highest one wins."""

    weights: np.ndarray
    """(m,)"""
    coefficients: np.ndarray
    """(n, classes), or (m, n, classes) where each kernel has its own."""
    intercepts: np.ndarray
    """(classes,)"""

    def scores(self, kernels: Iterable[np.ndarray]) -> np.ndarray:
        """(samples, classes), from m kernels (samples, n)."""
        coefficients = self.coefficients.swapaxes(-1, -2)
        return combine_blocks(self.weights, coefficients, self.intercepts, kernels)


@dataclass(frozen=True)
class Solution:
    model: MulticlassModel
    objective: float
    """The primal objective of ``model``."""
    gap: float
    """The fraction by which ``objective`` can at most exceed the optimum."""
    rounds: int
