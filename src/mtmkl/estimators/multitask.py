"""Two-stage multi-task MKL: each class may use the scores of the others."""

from collections.abc import Iterator, Sequence
from itertools import chain
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state

from mtmkl.errors import InputError
from mtmkl.estimators.base import best_on_grid
from mtmkl.estimators.classifier import OneVsRestMKL
from mtmkl.evaluation import average_precision
from mtmkl.evaluation.relations import JOINT_KERNEL_NAME, output_kernel_name
from mtmkl.kernels.normalisation import unit_variance_scale
from mtmkl.kernels.output import OutputKernels, tuned_units
from mtmkl.solvers.mkl import MAX_ITER, check_settings, checked_sample_weight, solve_paths
from mtmkl.solvers.ridge import RIDGE_C, FirstStage, fit_ridge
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

    Stage 1 fits a classifier for each class on the average kernel. Its scores, held out for the
    training rows, give each class an output kernel. Stage 2 fits lp-norm MKL for each class on the
    m feature kernels and the output kernels of the other k − 1 classes.

    Parameters
    ----------
    C : float or sequence of float
        The cost of the hinge loss in stage 2. From a sequence, each class takes the C with the
        best average precision across the folds.
    outputs : "tuned" or "paper"
        "tuned" is the workflow's M_tuned without its search: ridge regression in stage 1, output
        kernels on standardised scores, and a joint kernel on all the scores together. "paper" is
        the published method: SVMs in stage 1, and exp(−(s − s′)²) on their raw scores.
    first_stage_C : float, optional
        The cost in stage 1; by default 5 for "tuned" and 1 for "paper".
    cv : int or splitter
        The folds of the held-out scores and of the search. Each row must be held out once. Given
        a number, "tuned" holds out one row at a time for its scores, which costs it no more.
    random_state : int, RandomState or None
        Shuffles the folds when `cv` is a number.
    p, views, kernel, kernel_names, normalize, class_weight, tol, max_iter, n_jobs
        As for `MKLClassifier`. `normalize` is for the feature kernels only.

    Attributes
    ----------
    relations_ : DataFrame of shape (k, k)
        The weight that the class of each row (`target`) gives to the output kernel of the class
        of each column (`source`). The diagonal is 0.
    weights_ : ndarray of shape (k, m + k + 1)
        Each class's weights: the feature kernels, the output kernels, and the joint kernel, which
        "paper" lacks.
    train_scores_ : ndarray of shape (n, k)
        The held-out scores of stage 1; for "tuned", in the units of its output kernels.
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
        outputs: str = "tuned",
        first_stage_C: float | None = None,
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
        self.outputs = outputs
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
        if self.outputs not in ("tuned", "paper"):
            raise InputError(f'outputs is {self.outputs!r}; expected "tuned" or "paper".')
        check_settings(self.p, self.tol, self.max_iter)
        features, y, tasks = self._fit_input(X, y, sample_weight)
        folds = self._folds(y, tasks.targets, groups)
        average = features.weighted_sum(np.full(len(features), 1 / len(features)))
        if self.outputs == "tuned":
            self._fit_ridge(average, len(features), tasks, folds, sample_weight)
        else:
            self._fit_svms(KernelStack.of([average], check=False), tasks, folds)
        del average
        self.train_scores_ = self._first.scores

        stack = with_output_kernels(features, self._outputs)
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

    def _first_cost(self, default: float) -> float:
        C = default if self.first_stage_C is None else self.first_stage_C
        if not (isinstance(C, Real) and 0 < C < np.inf):
            raise InputError(f"first_stage_C is {C!r}; it must be positive and finite.")
        return float(C)

    def _fit_svms(self, average: KernelStack, tasks: Tasks, folds: np.ndarray) -> None:
        C = self._first_cost(1.0)
        paths = solve_paths(average, tasks, C, np.inf, self.tol, n_jobs=self.n_jobs)
        self._first = FirstStage(
            np.array([path[0].dual_coef for path in paths]),
            np.array([path[0].intercept for path in paths]),
            held_out_svm_scores(average, tasks, C, folds, self.tol, self.n_jobs),
        )
        self._outputs = OutputKernels.literal(self._first.scores)

    def _fit_ridge(
        self, average: np.ndarray, count: int, tasks: Tasks, folds: np.ndarray, sample_weight: Any
    ) -> None:
        variance = 1 / unit_variance_scale(average)
        first = fit_ridge(
            average,
            np.sign(tasks.box.sum(axis=1)).T,
            self._first_cost(RIDGE_C) / variance,
            None if isinstance(self.cv, Integral) else folds,
            checked_sample_weight(sample_weight, len(average)),
        )
        self._first = first.divided_by(tuned_units(first.scores))
        # Under the p-norm, `count` like kernels weigh as much as one that is this much larger.
        features_together = variance * count ** (1 - 1 / self.p)
        self._outputs = OutputKernels.tuned(self._first.scores).scaled(features_together)

    def _coupling(self) -> dict[str, Any]:
        return {"allowed": other_classes_only(len(self.kernel_names_), self._outputs)}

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
        first_scores: Any = 0.0

        def feature_blocks() -> Iterator[np.ndarray]:
            # Both stages read each block while it is there, so none is computed twice.
            nonlocal first_scores
            for block in blocks:
                first_scores += self._first.score(block)
                yield block

        def output_blocks() -> Iterator[np.ndarray]:
            yield from self._outputs.blocks(first_scores / len(self.kernel_names_), np.float64)

        blocks = self._kernel_blocks(X)
        every_block = chain(feature_blocks(), output_blocks())
        return combine_blocks(self.weights_, self.dual_coef_, self.intercept_, every_block)

    def _weight_names(self) -> list[str]:
        joint = [JOINT_KERNEL_NAME] if self._outputs.joint_width else []
        return [*self.kernel_names_, *map(output_kernel_name, self.classes_), *joint]

    @property
    def relations_(self) -> pd.DataFrame:
        """How much the class of each row uses the output of the class of each column."""
        return pd.DataFrame(
            self.named_weights_.to_numpy()[:, len(self.kernel_names_) :][:, : len(self.classes_)],
            index=pd.Index(self.classes_, name="target"),
            columns=pd.Index(self.classes_, name="source"),
        )
