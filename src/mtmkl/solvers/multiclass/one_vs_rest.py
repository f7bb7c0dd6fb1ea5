"""One SVM a class on a single kernel, which all three baselines are made of."""

from dataclasses import replace

import numpy as np

from mtmkl.solvers.multiclass.machine import KernelMachine
from mtmkl.solvers.multiclass.passes import Blocks, combine
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Objective, SVMs, Tasks

ONE_KERNEL = np.ones(1)
# Each attempt divides SMO's tolerance by three.
MAX_ATTEMPTS = 12


class OneVsRest:
    """Each solve goes on from the last one's coefficients, whatever its kernel and C."""

    def __init__(self, labels: np.ndarray, class_count: int) -> None:
        self._tasks = Tasks.classification(
            np.where(np.arange(class_count)[:, None] == labels, 1, -1)
        )
        self.coefficients: np.ndarray = np.zeros((len(labels), class_count))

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

    def machine(self, kernel: np.ndarray, C: float, tol: float) -> KernelMachine:
        intercepts = self.solve(kernel, C, tol).intercepts
        return KernelMachine(ONE_KERNEL, self.coefficients, intercepts)


def average_path(
    kernels: Blocks, labels: np.ndarray, class_count: int, Cs: list[float], tol: float = 1e-2
) -> list[KernelMachine]:
    """SVMs on the mean of the kernels, for each C."""
    weights = np.full(len(kernels), 1 / len(kernels))
    mean, svms = combine(kernels, weights), OneVsRest(labels, class_count)
    return [replace(svms.machine(mean, C, tol), weights=weights) for C in Cs]


def _feasible(coefficients: np.ndarray, C: float) -> np.ndarray:
    """Within ±C, with the heavier sign of each class shrunk so that its column sums to zero."""
    sides = coefficients.clip(0, C), (-coefficients).clip(0, C)
    lighter = np.minimum(sides[0].sum(axis=0), sides[1].sum(axis=0))
    positive, negative = (side * (lighter / side.sum(axis=0).clip(1e-300)) for side in sides)
    return positive - negative
