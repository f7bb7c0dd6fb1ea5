"""What the lp-norm MKL estimators share: solving, and choosing C by cross-validation."""

import copy
import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv

from mtmkl.errors import InputError
from mtmkl.estimators.arguments import Folds, Scoring
from mtmkl.estimators.kernel_input import KernelEstimator
from mtmkl.methods.machine import Machine
from mtmkl.methods.mkl import MKL
from mtmkl.solvers.mkl import checked_sample_weight
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks


class BaseMKL(KernelEstimator):
    """Fits one model for each task: a class against the rest, or a regression target."""

    C: float | Sequence[float]
    p: float
    shared_weights: bool = False
    cv: Folds
    scoring: Scoring
    tol: float
    max_iter: int
    n_jobs: int | None

    def _fit_tasks(
        self,
        stack: KernelStack,
        tasks: Tasks,
        y: np.ndarray,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
    ) -> None:
        problem, Cs = self._problem(stack, tasks), self._grid()
        self.C_: Any = float(Cs[0])
        if np.ndim(self.C):
            weights, ratings = checked_sample_weight(sample_weight, len(y)), []
            for train, rows in check_cv(self.cv, y, classifier=is_classifier(self)).split(
                y, y, groups
            ):
                ratings.append(
                    [
                        self._rate(scores, y[rows], weights[rows])
                        if weights[rows].any()
                        else np.nan
                        for scores in problem.held_out_scores(train, rows, Cs)
                    ]
                )
            self.cv_scores_ = np.array(ratings)
            self.C_ = float(Cs[best_on_grid(self.cv_scores_, Cs)])
        self._keep(problem.solve([self.C_])[0], self.shared_weights or len(tasks) == 1)

    def _grid(self) -> np.ndarray:
        Cs = np.atleast_1d(self.C)
        if Cs.ndim != 1 or not Cs.size or Cs.dtype.kind not in "iuf":
            raise InputError(f"C is {self.C!r}; expected a number, or a list of them to search.")
        return Cs

    def _problem(self, stack: KernelStack, tasks: Tasks) -> MKL:
        solver = {"shared": self.shared_weights, "n_jobs": self.n_jobs, "max_iter": self.max_iter}
        return MKL(self._kernels, stack, tasks, self.p, self.tol, **solver)  # type: ignore[arg-type]

    def _stand_in(self, **changes: object) -> Any:
        """Scorers want an estimator and its input: this one's input is its scores."""
        stand_in = copy.copy(self)
        stand_in.__dict__.update(changes, _scores=lambda given: given)
        return stand_in

    def _rate(
        self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray, **changes: object
    ) -> float:
        stand_in = self._stand_in(**changes)
        scorer = check_scoring(stand_in, stand_in.scoring)
        if (weights == 1).all() or not _takes_weights(scorer):
            return scorer(stand_in, scores, y)
        return scorer(stand_in, scores, y, sample_weight=weights)

    def _keep(self, machine: Machine, one_set_of_weights: bool) -> None:
        self.weights_ = machine.weights[0] if one_set_of_weights else machine.weights
        self.dual_coef_, self.intercept_ = machine.coefficients, machine.intercepts
        self.gap_, self.n_iter_ = float(np.max(machine.gaps)), max(1, machine.rounds)  # type: ignore[arg-type]


def _takes_weights(scorer: Any) -> bool:
    """A user's own function may not, and is then called without them."""
    parameters = inspect.signature(getattr(scorer, "_score_func", scorer)).parameters.values()
    return any(each.name == "sample_weight" or each.kind == each.VAR_KEYWORD for each in parameters)


def best_on_grid(cv_scores: np.ndarray, Cs: np.ndarray) -> int:
    """The position of the best mean of scores (splits, C); the smallest C wins a tie."""
    rated = cv_scores[np.isfinite(cv_scores).all(axis=1)]
    if not len(rated):
        raise InputError("No split could be scored, so C cannot be chosen. Use fewer folds.")
    return int(np.lexsort((Cs, -rated.mean(axis=0)))[0])
