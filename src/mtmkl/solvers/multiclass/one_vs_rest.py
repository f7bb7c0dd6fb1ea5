"""One SVM a class on a single kernel, which all three baselines are made of."""

from dataclasses import replace

import numpy as np

from mtmkl.solvers.multiclass.kernel_lists import KernelList, combine
from mtmkl.solvers.multiclass.model import MulticlassModel
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Objective, SVMs, Tasks

ONE_KERNEL = np.ones(1)
# Each attempt divides SMO's tolerance by three.
MAX_ATTEMPTS = 12


class OneVsRest:
    """Each solve goes on from the last one's coefficients, whatever its kernel and C."""

    def __init__(self, signs: np.ndarray) -> None:
        self._tasks = Tasks.classification(np.where(signs.T > 0, 1, -1))
        self.coefficients: np.ndarray = np.zeros(signs.shape)

    def solve(self, kernel: np.ndarray, C: float, tol: float) -> Objective:
        """Until the relative duality gap, summed over the classes, is within ``tol``."""
        stack = KernelStack.of([kernel], check=False)
        svms = SVMs(stack, self._tasks, C)
        svms.dual_coef[:] = _feasible(self.coefficients, C).T
        svms.outputs[:, 0] = svms.dual_coef.astype(kernel.dtype) @ kernel
        for attempt in range(MAX_ATTEMPTS):
            objective = svms.solve(ONE_KERNEL, tolerance=2 * tol / 3**attempt)
            if objective.primal - objective.svm_dual <= tol * objective.primal:
                break
        self.coefficients = svms.dual_coef.T
        return objective

    def model(self, kernel: np.ndarray, C: float, tol: float) -> MulticlassModel:
        intercepts = self.solve(kernel, C, tol).intercepts
        return MulticlassModel(ONE_KERNEL, self.coefficients, intercepts)


def average_path(
    kernels: KernelList, signs: np.ndarray, Cs: list[float], tol: float = 1e-2
) -> list[MulticlassModel]:
    """SVMs on the mean of the kernels, for each C."""
    weights = np.full(len(kernels), 1 / len(kernels))
    mean, svms = combine(kernels, weights), OneVsRest(signs)
    return [replace(svms.model(mean, C, tol), weights=weights) for C in Cs]


def _feasible(coefficients: np.ndarray, C: float) -> np.ndarray:
    """Within ±C, with the heavier sign of each class shrunk so that its column sums to zero."""
    sides = coefficients.clip(0, C), (-coefficients).clip(0, C)
    lighter = np.minimum(sides[0].sum(axis=0), sides[1].sum(axis=0))
    positive, negative = (side * (lighter / side.sum(axis=0).clip(1e-300)) for side in sides)
    return positive - negative
