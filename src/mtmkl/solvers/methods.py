"""The methods of the multi-task paper's Table 1, on one set of training kernels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mtmkl.kernels.output import OutputKernels
from mtmkl.solvers.mkl import mkl_paths, solve_paths
from mtmkl.solvers.path import MKLSolution
from mtmkl.solvers.ridge import FirstStage
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks
from mtmkl.solvers.two_stage import other_classes_only, out_of_fold_scores, with_output_kernels


@dataclass(frozen=True)
class Method:
    p: float
    """Infinite for the SVM on the average kernel."""

    @classmethod
    def named(cls, name: str) -> Self:
        """From a name such as B_ave, M_2mkl or M_tuned. The tuned second stage is 2-norm MKL."""
        combination = name.split("_")[1]
        special = {"ave": np.inf, "tuned": 2.0}
        return cls(special.get(combination) or float(combination.removesuffix("mkl")))

    def fit(
        self,
        kernels: Sequence[np.ndarray] | KernelStack,
        labels: np.ndarray,
        Cs: np.ndarray,
        tol: float,
        outputs: OutputKernels | None = None,
        *,
        output_scale: float = 1,
        targets: slice | list[int] = slice(None),
    ) -> list[list[MKLSolution]]:
        """Solutions by class and C, for the classes `targets`.

        The weights of `outputs` follow those of the feature kernels. They include `output_scale`,
        a factor on all output kernels, so solutions at any scale can be scored together.
        """
        stack = KernelStack.of(kernels)
        allowed = np.ones((labels.shape[1], len(stack)), bool)
        factors = np.ones(len(stack))
        if outputs is not None:
            allowed = other_classes_only(len(stack), outputs)
            stack = with_output_kernels(stack, outputs.scaled(output_scale))
            factors = np.append(factors, np.full(len(outputs), output_scale))
        # The solver's p = ∞ is the sum of the kernels, and the mean at C is the sum at C / m.
        divisor = int(allowed[0].sum()) if self.p == np.inf else 1
        tasks = Tasks.classification(labels.T[targets])
        paths = solve_paths(stack, tasks, Cs / divisor, self.p, tol, allowed=allowed[targets])
        return [[_rescaled(solution, factors, divisor) for solution in path] for path in paths]


def _rescaled(solution: MKLSolution, factors: np.ndarray, divisor: int) -> MKLSolution:
    return replace(
        solution,
        weights=solution.weights * factors / divisor,
        dual_coef=solution.dual_coef * divisor,
        objective=solution.objective * divisor,
        C=solution.C * divisor,
    )


def shared_weights(kernels: KernelStack, labels: np.ndarray, p: float, tol: float) -> np.ndarray:
    """One mixture of the kernels for all classes, by lp-norm MKL at C = 1; it adds up to 1."""
    tasks = Tasks.classification(labels.T)
    weights = solve_paths(kernels, tasks, [1.0], p, tol, shared=True)[0][0].weights
    return weights / weights.sum()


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
    """One SVM a class on the average kernel.

    Scores are scaled so that equation 1 gives exp(−(s − s′)² / width) on the SVMs' own.
    """
    kernel = _mean(kernels)
    solutions = [path[0] for path in mkl_paths([kernel], labels, Cs[:, None], np.inf, tol)]
    scores = out_of_fold_scores(kernel, labels, Cs, folds, tol)
    spread = scores.std(axis=0) if standardise else np.ones(len(solutions))
    return FirstStage(
        np.array([solution.dual_coef for solution in solutions]),
        np.array([solution.intercept for solution in solutions]),
        scores,
    ).divided_by(np.sqrt(width) * np.where(spread > 0, spread, 1))


def _mean(kernels: Sequence[np.ndarray]) -> np.ndarray:
    total = kernels[0].copy()
    for kernel in kernels[1:]:
        total += kernel
    total /= len(kernels)
    return total
