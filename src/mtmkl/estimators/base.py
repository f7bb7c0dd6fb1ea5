"""What the lp-norm MKL estimators share: solving, choosing C, and scoring new rows."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils.validation import check_is_fitted

from mtmkl.errors import InputError
from mtmkl.estimators.kernel_input import KernelEstimator
from mtmkl.solvers.mkl import solve_paths
from mtmkl.solvers.path import MKLSolution
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks
from mtmkl.solvers.two_stage import combine_blocks, decision_values

_ENTRIES_PER_BLOCK = 2**24


class BaseMKL(KernelEstimator):
    """Fits one model for each task: a class against the rest, or a regression target."""

    C: Any
    p: float
    shared_weights: bool
    cv: Any
    scoring: Any
    tol: float
    max_iter: int
    n_jobs: int | None

    def _fit_tasks(self, stack: KernelStack, tasks: Tasks, y: np.ndarray, groups: Any) -> None:
        Cs = self._grid()
        self.C_: Any = float(Cs[0])
        if np.ndim(self.C):
            splits = check_cv(self.cv, y, classifier=is_classifier(self)).split(y, y, groups)
            self.cv_scores_ = np.array(
                [
                    [self._rate(scores, y[rows]) for scores in path]
                    for rows, path in self._held_out_scores(stack, tasks, splits)
                ]
            )
            self.C_ = float(Cs[best_on_grid(self.cv_scores_, Cs)])
        solutions = [path[0] for path in self._solve(stack, tasks, [self.C_])]
        self._keep(solutions, one_set_of_weights=self.shared_weights or len(tasks) == 1)

    def _grid(self) -> np.ndarray:
        Cs = np.atleast_1d(self.C)
        if Cs.ndim != 1 or not Cs.size or Cs.dtype.kind not in "iuf":
            raise InputError(f"C is {self.C!r}; expected a number, or a list of them to search.")
        return Cs

    def _solve(self, stack: KernelStack, tasks: Tasks, Cs: Any) -> list[list[MKLSolution]]:
        settings = {"n_jobs": self.n_jobs, "max_iter": self.max_iter, **self._coupling()}
        return solve_paths(stack, tasks, Cs, self.p, self.tol, **settings)

    def _coupling(self) -> dict[str, Any]:
        """The arguments of `solve_paths` that tie the tasks to each other."""
        return {"shared": self.shared_weights}

    def _held_out_scores(
        self, stack: KernelStack, tasks: Tasks, splits: Any
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each split, its held-out rows and their scores (C, rows, tasks). No kernel is cut."""
        for train, held_out in splits:
            left_out = np.ones(stack.n_samples, dtype=bool)
            left_out[train] = False
            paths = self._solve(stack, tasks.without(left_out), self._grid())
            scores = decision_values(
                [each for path in paths for each in path], stack.rows(held_out)
            )
            yield held_out, scores.reshape(len(scores), len(tasks), -1).transpose(2, 0, 1)

    def _rate(self, scores: np.ndarray, y: np.ndarray) -> float:
        # Scorers want an estimator and its input: hand them one whose input is its scores.
        stand_in: Any = copy.copy(self)
        stand_in._scores = lambda given: given
        return check_scoring(stand_in, self.scoring)(stand_in, scores, y)

    def _keep(self, solutions: list[MKLSolution], one_set_of_weights: bool) -> None:
        weights = np.array([each.weights for each in solutions])
        self.weights_ = weights[0] if one_set_of_weights else weights
        self.dual_coef_ = np.array([each.dual_coef for each in solutions])
        self.intercept_ = np.array([each.intercept for each in solutions])
        self.gap_ = max(each.gap for each in solutions)
        self.n_iter_ = max(1, *(each.n_iter for each in solutions))

    def _scores(self, X: Any) -> np.ndarray:
        """(rows, tasks). Many rows of features go in batches, to keep their kernel blocks small."""
        check_is_fitted(self, "weights_")
        batch = max(1, _ENTRIES_PER_BLOCK // self.dual_coef_.shape[1])
        if self.views is None or getattr(X, "shape", (0,))[:1] <= (batch,):
            return self._score_batch(X)
        return np.vstack(
            [self._score_batch(X[at : at + batch]) for at in range(0, X.shape[0], batch)]
        )

    def _score_batch(self, X: Any) -> np.ndarray:
        blocks = self._kernel_blocks(X)
        weights = np.broadcast_to(self.weights_, (len(self.dual_coef_), len(self.kernel_names_)))
        return combine_blocks(weights, self.dual_coef_, self.intercept_, blocks)


def best_on_grid(cv_scores: np.ndarray, Cs: np.ndarray) -> int:
    """The position of the best mean of scores (splits, C); the smallest C wins a tie."""
    rated = cv_scores[np.isfinite(cv_scores).all(axis=1)]
    if not len(rated):
        raise InputError("No split could be scored, so C cannot be chosen. Use fewer folds.")
    return int(np.lexsort((Cs, -rated.mean(axis=0)))[0])


def checked_targets(estimator: KernelEstimator, y: Any, n_samples: int) -> np.ndarray:
    """y as an array with a row for each training sample."""
    if y is None:
        raise InputError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    y = y.toarray() if hasattr(y, "toarray") else np.asarray(y)
    if y.ndim not in (1, 2) or len(y) != n_samples or not y.size:
        raise InputError(
            f"y has shape {y.shape}; expected ({n_samples},) or ({n_samples}, k), with a row for "
            "each row of X."
        )
    if y.dtype.kind == "c":
        raise InputError("Complex data not supported: y must be real.")
    if pd.isna(y).any() or (y.dtype.kind == "f" and np.isinf(y).any()):
        raise InputError("y holds NaN, None or infinity. Leave those samples out.")
    return y
