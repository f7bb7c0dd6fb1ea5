"""LP-β (Gehler and Nowozin, 2009): SVMs on each kernel alone, mixed by a linear programme.

The programme sees out-of-fold outputs. On their own training items, the kernels that overfit
most would look best.
"""

from dataclasses import dataclass

import numpy as np

from mtmkl.solvers.multiclass.machine import KernelMachine
from mtmkl.solvers.multiclass.margin_lp import MarginProgramme
from mtmkl.solvers.multiclass.one_vs_rest import OneVsRest
from mtmkl.solvers.multiclass.passes import Blocks


@dataclass(frozen=True)
class Experts:
    """The one-vs-rest SVMs of each kernel."""

    coefficients: np.ndarray
    """(m, n, classes)"""
    intercepts: np.ndarray
    """(m, classes)"""
    held_out_outputs: np.ndarray
    """(m, n, classes): from SVMs that never saw the item's fold."""

    def mix(self, labels: np.ndarray, nu: float) -> tuple[KernelMachine, float]:
        """The mixture with the widest soft margin, and that margin."""
        weights, margin = MarginProgramme(self.held_out_outputs, labels).solve(nu)
        return KernelMachine(weights, self.coefficients, weights @ self.intercepts), margin


def train_experts(
    kernels: Blocks,
    labels: np.ndarray,
    class_count: int,
    Cs: np.ndarray,
    folds: np.ndarray,
    tol: float = 1e-2,
) -> Experts:
    """``Cs`` holds one C a kernel, and ``folds`` the fold of each item."""
    coefficients, outputs = np.empty((2, len(kernels), len(labels), class_count))
    intercepts = np.empty((len(kernels), class_count))
    for index, (kernel, C) in enumerate(zip(kernels, Cs, strict=True)):
        expert = OneVsRest(labels, class_count).machine(kernel, C, tol)
        coefficients[index], intercepts[index] = expert.coefficients, expert.intercepts
        for fold in np.unique(folds):
            held_out = folds == fold
            (outputs[index, held_out],) = held_out_scores(
                kernel, labels, class_count, held_out, [C], tol, start=expert.coefficients
            )
    return Experts(coefficients, intercepts, outputs)


def held_out_scores(
    kernel: np.ndarray,
    labels: np.ndarray,
    class_count: int,
    held_out: np.ndarray,
    Cs: list[float],
    tol: float,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """For each C, the scores of the items in the mask ``held_out`` from SVMs on the others."""
    svms = OneVsRest(labels[~held_out], class_count)
    if start is not None:
        svms.coefficients = start[~held_out]
    columns = kernel.compress(~held_out, axis=1)
    training, scored = columns[~held_out], columns[held_out]
    return np.array([svms.machine(training, C, tol).scores([scored]) for C in Cs])


def scores_for_each_nu(
    outputs: np.ndarray, labels: np.ndarray, held_out: np.ndarray, nus: list[float]
) -> np.ndarray:
    """For each ν, the scores of the items in ``held_out`` under a mixture learnt without them."""
    programme = MarginProgramme(outputs[:, ~held_out], labels[~held_out])
    weights = [programme.solve(nu)[0] for nu in nus]
    return np.tensordot(weights, outputs[:, held_out], axes=1)
