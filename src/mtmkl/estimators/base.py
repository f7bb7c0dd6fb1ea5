"""What the lp-norm MKL estimators share: solving, and choosing C by cross-validation."""

import copy
import inspect
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import PredefinedSplit, check_cv

from mtmkl.errors import InputError
from mtmkl.estimators.inputs import Folds
from mtmkl.estimators.kernel_input import KernelEstimator, checked_grid
from mtmkl.estimators.targets import read_classes, with_near_duplicates
from mtmkl.evaluation.tasks import Multilabel, Regression
from mtmkl.methods.paper.exact import ExactMKL
from mtmkl.solvers.path import MAX_ITER, Options
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks

Splits = Iterable[tuple[np.ndarray, np.ndarray]]


@dataclass(repr=False, eq=False)
class BaseMKL(KernelEstimator):
    """Fits one model for each task: a class against the rest, or a regression target."""

    C: float | Sequence[float] = 1.0
    p: float = 2.0
    _: KW_ONLY
    cv: Folds = 5
    tol: float = 1e-3
    max_iter: int = MAX_ITER
    n_jobs: int | None = None
    shared_weights = False  # a parameter of only some subclasses

    def _problem(self, stack: KernelStack, tasks: Tasks) -> ExactMKL:
        options = Options(self.p, self.tol, self.max_iter, self.n_jobs, self.shared_weights)
        return ExactMKL(self._kernels, stack, tasks, options)

    def _solve(self, problem: ExactMKL, y: np.ndarray, weights: np.ndarray, splits: Splits) -> None:
        """Search C, if there are several, and fit all the samples with the best."""
        Cs = checked_grid("C", self.C)
        if np.ndim(self.C):
            cv_scores = []
            for train, rows in splits:
                by_C = problem.held_out_scores(train, rows, Cs)
                cv_scores.append([self._cv_score(own, y[rows], weights[rows]) for own in by_C])
            self.cv_scores_ = np.array(cv_scores)
        self.C_ = self._best_C(Cs) if np.ndim(self.C) else float(Cs[0])
        (model,) = problem.solve(np.reshape(self.C_, (-1, 1)))
        self._keep(model)
        if self.shared_weights or len(problem.tasks) == 1:
            self.weights_ = model.weights[0]
        self.gap_, self.n_iter_ = float(np.max(model.gaps)), max(1, model.rounds)  # type: ignore[arg-type]

    def _best_C(self, Cs: np.ndarray) -> Any:
        return best_on_grid(self.cv_scores_, Cs)

    def _splits(self, stack: KernelStack, y: np.ndarray, groups: Any) -> Splits:
        """scikit-learn's folds; but a number of folds cuts no group and no near-duplicates."""
        task, targets = Regression(), y.reshape(len(y), -1)
        if is_classifier(self):
            task, targets = Multilabel(), read_classes(self, y)[1]  # type: ignore[assignment]
        groups = with_near_duplicates(self.cv, stack.kernels, targets, task, groups)
        if groups is None or not isinstance(self.cv, Integral):
            yield from check_cv(self.cv, y, classifier=is_classifier(self)).split(y, y, groups)
        else:
            folds = task.folds(targets, int(self.cv), np.random.default_rng(0), np.asarray(groups))
            yield from PredefinedSplit(folds).split()

    def _stand_in(self, **changes: object) -> Any:
        """Scorers want an estimator and its input: this one's input is its scores."""
        stand_in = copy.copy(self)
        stand_in.__dict__.update(changes, _scores=lambda given: given)
        return stand_in

    def _cv_score(self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
        """Of one C on one fold."""
        return self._call_scorer(scores, y, weights) if weights.any() else np.nan

    def _call_scorer(
        self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray, **changes: object
    ) -> float:
        stand_in = self._stand_in(**changes)
        scorer = check_scoring(stand_in, stand_in.scoring)
        if (weights == 1).all() or not _takes_weights(scorer):
            return scorer(stand_in, scores, y)
        return scorer(stand_in, scores, y, sample_weight=weights)


def _takes_weights(scorer: Any) -> bool:
    """A user's own function may not, and is then called without them."""
    parameters = inspect.signature(getattr(scorer, "_score_func", scorer)).parameters.values()
    return any(arg.name == "sample_weight" or arg.kind == arg.VAR_KEYWORD for arg in parameters)


def best_on_grid(cv_scores: np.ndarray, Cs: np.ndarray) -> float:
    """The C with the best mean of scores (splits, C); the smallest wins a tie."""
    scored = cv_scores[np.isfinite(cv_scores).all(axis=1)]
    if not len(scored):
        raise InputError("No split could be scored, so C cannot be chosen. Use fewer folds.")
    return float(Cs[np.lexsort((Cs, -scored.mean(axis=0)))[0]])
