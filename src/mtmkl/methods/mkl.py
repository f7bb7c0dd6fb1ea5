"""lp-norm MKL for each class, with or without a first stage whose scores give more kernels.

The paper's methods, the tuned ones and the estimators differ only in what they pass here.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mtmkl.kernels.kernels import Kernels
from mtmkl.kernels.output import OutputKernels, tuned_units
from mtmkl.methods.machine import Machine, side_by_side
from mtmkl.methods.method import Choice, Method
from mtmkl.methods.training import Training
from mtmkl.solvers.mkl import MAX_ITER, solve_paths
from mtmkl.solvers.path import MKLSolution
from mtmkl.solvers.ridge import FirstStage
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks
from mtmkl.solvers.two_stage import held_out_svm_scores, other_classes_only, with_output_kernels

Stage = tuple[FirstStage, OutputKernels]
"""Classifiers on the mean of the kernels, and the kernels on their held-out scores."""


def svm_stage(
    mean: np.ndarray,
    tasks: Tasks,
    Cs: ArrayLike,
    folds: np.ndarray,
    tol: float,
    *,
    width: float = 1,
    standardise: bool = False,
    n_jobs: int | None = 1,
) -> Stage:
    """The paper's: an SVM a class, and exp(−(s − s′)² / width) on its scores."""
    stack = KernelStack.of([mean], check=False)
    paths = solve_paths(stack, tasks, np.reshape(Cs, (-1, 1)), np.inf, tol, n_jobs=n_jobs)
    scores = held_out_svm_scores(stack, tasks, Cs, folds, tol, n_jobs)
    spread = scores.std(axis=0) if standardise else np.ones(len(tasks))
    first = FirstStage(
        np.array([path[0].dual_coef for path in paths]),
        np.array([path[0].intercept for path in paths]),
        scores,
    ).divided_by(np.sqrt(width) * np.where(spread > 0, spread, 1))
    return first, OutputKernels.literal(first.scores)


def ridge_stage(ridge: FirstStage) -> Stage:
    """The tuned one: kernels of set widths and variances on ridge regression's scores."""
    first = ridge.divided_by(tuned_units(ridge.scores))
    return first, OutputKernels.tuned(first.scores)


def on_mean_kernel(kernels: Kernels, count: int, fitted: FirstStage) -> Machine:
    weights = np.full((len(fitted.intercepts), count), 1 / count)
    return Machine(kernels, weights, fitted.coefficients, fitted.intercepts)


@dataclass(frozen=True, eq=False)
class MKL:
    kernels: Kernels
    features: KernelStack
    """The training blocks of ``kernels``."""
    tasks: Tasks
    p: float
    tol: float
    first: Machine | None = None
    outputs: OutputKernels | None = None
    averages: bool = False
    """Whether p = ∞ is the mean of the kernels, or else their sum."""
    shared: bool = False
    n_jobs: int | None = 1
    max_iter: int = MAX_ITER

    def after(self, stage: Stage) -> Self:
        """As the second stage: each class may also use the kernels on the others' scores."""
        first = on_mean_kernel(self.kernels, len(self.features), stage[0])
        return replace(self, first=first, outputs=stage[1])

    def with_scores(self, train_scores: np.ndarray) -> Self:
        """With output kernels of the same kind on other first-stage scores."""
        assert self.outputs is not None
        make = OutputKernels.tuned if self.outputs.joint_width else OutputKernels.literal
        return replace(self, outputs=make(train_scores))

    def stack(self) -> KernelStack:
        return with_output_kernels(self.features, self.outputs) if self.outputs else self.features

    def solve(
        self,
        Cs: ArrayLike,
        output_scales: Sequence[float] = (1,),
        targets: slice | list[int] = slice(None),
        scores_only: bool = False,
    ) -> list[Machine]:
        """A machine for each C, (c,) or (classes, c), at each factor on the output kernels in turn.

        Its weights include that factor. With ``scores_only`` they may be rough.
        """
        stack, count = self.stack(), len(self.features)
        allowed = np.ones((len(self.tasks), count), bool)
        allowed = other_classes_only(count, self.outputs) if self.outputs else allowed
        tasks = replace(
            self.tasks, targets=self.tasks.targets[targets], box=self.tasks.box[targets]
        )
        # The solver's p = ∞ is the sum of the kernels, and the mean at C is the sum at C / m.
        divisor = int(allowed[0].sum()) if self.averages and self.p == np.inf else 1
        machines = []
        for scale in output_scales:
            factors = np.where(np.arange(len(stack)) < count, 1.0, scale)
            paths = solve_paths(
                *(stack.scaled(factors), tasks, np.divide(Cs, divisor), self.p, self.tol),
                allowed=allowed[targets],
                shared=self.shared,
                n_jobs=self.n_jobs,
                max_iter=self.max_iter,
                scores_only=scores_only,
            )
            machines += [self._machine(each, factors, divisor) for each in zip(*paths, strict=True)]
        return machines

    def held_out_scores(self, train: np.ndarray, rows: np.ndarray, Cs: ArrayLike) -> np.ndarray:
        """The scores (C, rows, classes) of fits on the items ``train``. No kernel is cut."""
        left_out = np.ones(self.features.n_samples, bool)
        left_out[train] = False
        fits = replace(self, tasks=self.tasks.without(left_out)).solve(Cs, scores_only=True)
        together = replace(side_by_side(fits), first=None)
        return np.array(np.hsplit(together.score_blocks(self.stack().rows(rows)), len(fits)))

    def _machine(self, solved: Sequence[MKLSolution], factors: np.ndarray, divisor: int) -> Machine:
        return Machine(
            self.kernels,
            np.array([each.weights for each in solved]) * factors / divisor,
            np.array([each.dual_coef for each in solved]) * divisor,
            np.array([each.intercept for each in solved]),
            self.first,
            self.outputs,
            np.array([each.gap for each in solved]),
            max(each.n_iter for each in solved),
        )


class MKLMethod(Method):
    """Searches C, and perhaps a factor on the output kernels."""

    output_scales: Sequence[float] = (1,)

    @abstractmethod
    def problem(self, training: Training, learnt: Choice) -> MKL: ...

    def candidates(self, training: Training) -> list[Choice]:
        Cs = training.settings.Cs
        if len(self.output_scales) == 1:
            return [{"C": C} for C in Cs]
        return [{"output_scale": scale, "C": C} for scale in self.output_scales for C in Cs]

    def fit_each(self, training: Training, learnt: Choice) -> Sequence[Machine]:
        return self.problem(training, learnt).solve(training.settings.Cs, self.output_scales)

    def fit(self, training: Training, choice: Choice) -> Machine:
        Cs, scale = np.reshape(choice["C"], (-1, 1)), choice.get("output_scale", 1)
        return self.problem(training, choice).solve(Cs, [scale])[0]
