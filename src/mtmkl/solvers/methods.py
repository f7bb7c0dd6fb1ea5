"""The six methods of the multi-task paper's Table 1, on one set of training kernels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mtmkl.solvers.mkl import mkl_paths
from mtmkl.solvers.path import MKLSolution
from mtmkl.solvers.two_stage import out_of_fold_scores, second_stage_paths


@dataclass(frozen=True)
class Method:
    uses_outputs: bool
    p: float
    """Infinite for the SVM on the average kernel."""

    @classmethod
    def named(cls, name: str) -> Self:
        """B (baseline) or M (multi-task), an underscore, then "ave" or, for example, "2mkl"."""
        family, combination = name.split("_")
        p = np.inf if combination == "ave" else float(combination.removesuffix("mkl"))
        return cls(family == "M", p)

    def fit(
        self,
        kernels: Sequence[np.ndarray],
        labels: np.ndarray,
        Cs: np.ndarray,
        tol: float,
        train_scores: np.ndarray | None = None,
    ) -> list[list[MKLSolution]]:
        """Solutions by class and C. With output kernels, their weights follow the others'."""
        in_use = len(kernels) + (labels.shape[1] - 1 if self.uses_outputs else 0)
        # The solver's p = ∞ is the sum of the kernels, and the mean at C is the sum at C / m.
        divisor = in_use if self.p == np.inf else 1
        if self.uses_outputs:
            assert train_scores is not None
            paths = second_stage_paths(kernels, train_scores, labels, Cs / divisor, self.p, tol)
        else:
            paths = mkl_paths(kernels, labels, Cs / divisor, self.p, tol)
        return [[_rescaled(solution, divisor) for solution in path] for path in paths]


def _rescaled(solution: MKLSolution, divisor: int) -> MKLSolution:
    return replace(
        solution,
        weights=solution.weights / divisor,
        dual_coef=solution.dual_coef * divisor,
        objective=solution.objective * divisor,
        C=solution.C * divisor,
    )


class FirstStage(NamedTuple):
    """One SVM a class on the average kernel, in the units that equation 1 is applied to."""

    coefficients: np.ndarray
    """(classes, n)"""
    intercepts: np.ndarray
    scores: np.ndarray
    """(n, classes), cross-validated."""


def fit_first_stage(
    kernels: Sequence[np.ndarray],
    labels: np.ndarray,
    Cs: np.ndarray,
    folds: np.ndarray,
    tol: float,
    *,
    width: float = 1,
    standardise: bool = False,
) -> FirstStage:
    """Scores are scaled so that equation 1 gives exp(−(s − s′)² / width) on the SVMs' own."""
    kernel = _mean(kernels)
    solutions = [path[0] for path in mkl_paths([kernel], labels, Cs[:, None], np.inf, tol)]
    scores = out_of_fold_scores(kernel, labels, Cs, folds, tol)
    spread = scores.std(axis=0) if standardise else np.ones(len(solutions))
    unit = np.sqrt(width) * np.where(spread > 0, spread, 1)
    return FirstStage(
        np.array([solution.dual_coef for solution in solutions]) / unit[:, None],
        np.array([solution.intercept for solution in solutions]) / unit,
        scores / unit,
    )


def _mean(kernels: Sequence[np.ndarray]) -> np.ndarray:
    total = kernels[0].copy()
    for kernel in kernels[1:]:
        total += kernel
    total /= len(kernels)
    return total
