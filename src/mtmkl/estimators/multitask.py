"""Two-stage multi-task MKL: each class may use the scores of the others."""

from collections.abc import Iterator, Sequence
from itertools import chain
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state

from mtmkl.errors import InputError
from mtmkl.estimators.base import best_on_grid
from mtmkl.estimators.classifier import OneVsRestMKL
from mtmkl.evaluation import average_precision
from mtmkl.kernels.output import output_kernel
from mtmkl.solvers.mkl import MAX_ITER, solve_paths
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks
from mtmkl.solvers.two_stage import (
    combine_blocks,
    held_out_svm_scores,
    other_classes_only,
    with_output_kernels,
)


class MultiTaskMKL(OneVsRestMKL):
    """Multi-task classification in two stages, which also learns which class helps which.

    Stage 1 fits an SVM for each class on the average kernel. Its scores s give each class an
    output kernel, exp(−(s − s′)²); training rows get out-of-fold scores. Stage 2 fits lp-norm MKL
    for each class on the m feature kernels and the output kernels of the other k − 1 classes.

    Parameters
    ----------
    C : float or sequence of float
        The cost of the hinge loss in stage 2. From a sequence, each class takes the C with the
        best average precision across the folds.
    first_stage_C : float
        The cost in stage 1.
    cv : int or splitter
        The folds of the out-of-fold scores and of the search. Each row must be held out once.
    random_state : int, RandomState or None
        Shuffles the folds when `cv` is a number.
    p, views, kernel, kernel_names, normalize, class_weight, tol, max_iter, n_jobs
        As for `MKLClassifier`. Output kernels are never normalised.

    Attributes
    ----------
    relations_ : DataFrame of shape (k, k)
        The weight that the class of each row (`target`) gives to the output kernel of the class
        of each column (`source`). The diagonal is 0.
    weights_ : ndarray of shape (k, m + k)
        Each class's weights: the feature kernels, then the output kernels.
    train_scores_ : ndarray of shape (n, k)
        The out-of-fold scores of stage 1.
    dual_coef_, intercept_, C_ : ndarray of shape (k, n), (k,) and (k,)
        The stage-2 model of each class.
    cv_scores_ : ndarray of shape (folds, len(C), k)
        The average precisions of the search, if there was one; NaN where a fold had no positive.
    named_weights_, weight_shares_, kernel_names_, kernel_scales_, classes_, gap_, n_iter_
        As for `MKLClassifier`.
    """

    def __init__(
        self,
        C: float | Sequence[float] = 1.0,
        p: float = 2.0,
        *,
        first_stage_C: float = 1.0,
        views: Any = None,
        kernel: Any = "rbf",
        kernel_names: Sequence[str] | None = None,
        normalize: bool = True,
        class_weight: Any = None,
        cv: Any = 5,
        random_state: Any = 0,
        tol: float = 1e-3,
        max_iter: int = MAX_ITER,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.p = p
        self.first_stage_C = first_stage_C
        self.views = views
        self.kernel = kernel
        self.kernel_names = kernel_names
        self.normalize = normalize
        self.class_weight = class_weight
        self.cv = cv
        self.random_state = random_state
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Run both stages.

        y is multilabel (n, k), as 0 and 1 or as 1 and −1 with 0 for unknown; a DataFrame names
        the classes. (n,) labels work too. `groups` (n,) goes to the `cv` splitter.
        """
        features, y, tasks = self._fit_input(X, y, sample_weight)
        folds = self._folds(y, tasks.targets, groups)
        self._fit_first_stage(features, tasks, folds)

        stack = with_output_kernels(features, self.train_scores_)
        self.C_ = np.full(len(tasks), float(self._grid()[0]))
        if np.ndim(self.C):
            self.C_ = self._search(stack, tasks, folds)
        solutions = [path[0] for path in self._solve(stack, tasks, self.C_[:, None])]
        self._keep(solutions, one_set_of_weights=False)
        return self

    def _folds(self, y: np.ndarray, labels: np.ndarray, groups: Any) -> np.ndarray:
        folds, times_held_out = np.zeros((2, len(y)), dtype=int)
        if isinstance(self.cv, Integral):
            if self.cv < 2 or groups is not None:
                raise InputError(
                    "cv must be at least 2, or with groups a splitter like GroupKFold."
                )
            # Deal the rows out in the order of their labels, rarest class first, to spread each.
            shuffle = check_random_state(self.random_state).permutation(len(y))
            commonest_first = np.argsort(-(labels > 0).sum(axis=1), kind="stable")
            folds[np.lexsort([shuffle, *(labels[commonest_first] > 0)])] = np.arange(len(y))
            return folds % int(self.cv)
        for fold, (_, held_out) in enumerate(check_cv(self.cv).split(y, y, groups)):
            folds[held_out] = fold
            times_held_out[held_out] += 1
        if (times_held_out != 1).any():
            raise InputError("cv must hold out each row exactly once, as KFold does.")
        return folds

    def _fit_first_stage(self, features: KernelStack, tasks: Tasks, folds: np.ndarray) -> None:
        average = features.scaled(np.full(len(features), 1 / len(features))).merged(features.dense)
        settings = (float(self.first_stage_C), np.inf, self.tol)
        paths = solve_paths(average, tasks, *settings, n_jobs=self.n_jobs)
        self._first_coef = np.array([path[0].dual_coef for path in paths])
        self._first_intercept = np.array([path[0].intercept for path in paths])
        self.train_scores_ = held_out_svm_scores(
            average, tasks, self.first_stage_C, folds, self.tol, self.n_jobs
        )

    def _coupling(self) -> dict[str, Any]:
        return {"allowed": other_classes_only(len(self.kernel_names_), len(self.classes_))}

    def _search(self, stack: KernelStack, tasks: Tasks, folds: np.ndarray) -> np.ndarray:
        Cs, fold_names = self._grid(), np.unique(folds)
        splits = [(folds != fold, np.flatnonzero(folds == fold)) for fold in fold_names]
        self.cv_scores_ = np.full((len(splits), len(Cs), len(tasks)), np.nan)
        labels = np.sign(tasks.box.sum(axis=1))
        for fold, (rows, scores) in enumerate(self._held_out_scores(stack, tasks, splits)):
            for task in np.flatnonzero((labels[:, rows] > 0).any(axis=1)):
                self.cv_scores_[fold, :, task] = [
                    average_precision(labels[task, rows], each, "voc2010")
                    for each in scores[..., task]
                ]
        # A class with no positive at all scores the same at every C.
        by_class = [
            each if np.isfinite(each).any() else np.zeros_like(each) for each in self.cv_scores_.T
        ]
        return Cs[[best_on_grid(each.T, Cs) for each in by_class]].astype(np.float64)

    def _score_batch(self, X: Any) -> np.ndarray:
        first_scores = 0.0

        def feature_blocks() -> Iterator[np.ndarray]:
            # Both stages read each block while it is there, so none is computed twice.
            nonlocal first_scores
            for block in blocks:
                first_scores += (block @ self._first_coef.T.astype(block.dtype)).astype(np.float64)
                yield block

        def output_blocks() -> Iterator[np.ndarray]:
            scores = first_scores / len(self.kernel_names_) + self._first_intercept
            for new, train in zip(scores.T, self.train_scores_.T, strict=True):
                yield output_kernel(new, train, dtype=np.float64)

        blocks = self._kernel_blocks(X)
        every_block = chain(feature_blocks(), output_blocks())
        return combine_blocks(self.weights_, self.dual_coef_, self.intercept_, every_block)

    def _weight_names(self) -> list[str]:
        return [*self.kernel_names_, *(f"output:{label}" for label in self.classes_)]

    @property
    def relations_(self) -> pd.DataFrame:
        """How much the class of each row uses the output of the class of each column."""
        return pd.DataFrame(
            self.named_weights_.to_numpy()[:, len(self.kernel_names_) :],
            index=pd.Index(self.classes_, name="target"),
            columns=pd.Index(self.classes_, name="source"),
        )
