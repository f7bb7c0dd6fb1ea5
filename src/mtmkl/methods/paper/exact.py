"""The paper's MKL on exact kernels, solved in the dual."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mtmkl.methods.model import KernelModel, side_by_side
from mtmkl.methods.paper.mkl import MKL, Subset
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.held_out import RidgeFit
from mtmkl.solvers.mkl import solve_paths
from mtmkl.solvers.path import Options
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks


@dataclass(frozen=True, eq=False)
class ExactMKL(MKL):
    features: KernelStack
    tasks: Tasks

    @classmethod
    def of(cls, training: TrainingSet, p: float) -> Self:
        kernels, blocks = training.kernels()
        stack = training.memo.get("stack", lambda: KernelStack.of(list(blocks), kernels.names))
        tasks = Tasks.classification(training.y.T)
        return cls(kernels, stack, tasks, Options(p, training.settings.tol), averages=True)

    @cached_property
    def stack(self) -> KernelStack:
        """The feature kernels, then the output kernels."""
        features, outputs = self.features, self.outputs
        if outputs is None:
            return features
        return KernelStack(
            [*features.kernels, *outputs.unscaled(features.dtype)],
            [*features.names, *(f"Output kernel {at}" for at in range(len(outputs)))],
            np.append(features.scales, outputs.scales),
        )

    def mean_kernel(self) -> np.ndarray:
        return self.features.weighted_sum(1 / len(self.features))

    def held_out_scores(self, train: np.ndarray, rows: np.ndarray, Cs: ArrayLike) -> np.ndarray:
        """The scores (C, rows, classes) of fits on the samples ``train``. No kernel is cut."""
        left_out = np.ones(self.features.n_samples, bool)
        left_out[train] = False
        options = replace(self.options, scores_only=True)
        fold = replace(self, tasks=self.tasks.without(left_out), options=options)
        fits = fold.solve(Cs)
        together = replace(side_by_side(fits), first=None)
        return np.array(np.hsplit(together.score_blocks(fold.stack.rows(rows)), len(fits)))

    def svms_on_mean(self, Cs: ArrayLike, folds: np.ndarray) -> RidgeFit:
        Cs = np.broadcast_to(Cs, len(self.tasks))[:, None]
        mean = KernelStack.of([self.mean_kernel()], check=False)
        options = Options(np.inf, self.options.tol, n_jobs=self.options.n_jobs)
        svms = ExactMKL(self.kernels, mean, self.tasks, options)
        scores = np.empty((len(folds), len(self.tasks)))
        for fold in np.unique(folds):
            (scores[folds == fold],) = svms.held_out_scores(folds != fold, folds == fold, Cs)
        (model,) = svms.solve(Cs)
        return RidgeFit(model.coefficients, model.intercepts, scores)

    def _path(self, Cs: np.ndarray, classes: Subset, factors: np.ndarray) -> Iterator[KernelModel]:
        stack, tasks = self.stack.scaled(factors), self.tasks[classes]
        paths = solve_paths(stack, tasks, Cs, self.options, self.allowed[classes])
        for solutions in zip(*paths, strict=True):  # one for each class
            yield KernelModel(
                self.kernels,
                np.array([solution.weights for solution in solutions]),
                np.array([solution.dual_coef for solution in solutions]),
                np.array([solution.intercept for solution in solutions]),
                self.first,
                self.outputs,
                np.array([solution.gap for solution in solutions]),
                max(solution.n_iter for solution in solutions),
            )
