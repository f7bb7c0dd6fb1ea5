"""Two-stage multi-task MKL: each class may use the scores of the others."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mtmkl.errors import InputError
from mtmkl.estimators.arguments import ClassWeight, Data, Folds, Metrics, Seed, Views
from mtmkl.estimators.base import best_on_grid
from mtmkl.estimators.classifier import OneVsRestMKL
from mtmkl.estimators.targets import folds_of
from mtmkl.evaluation import average_precision
from mtmkl.evaluation.relations import JOINT_KERNEL_NAME, output_kernel_name
from mtmkl.kernels.normalisation import unit_variance_scale
from mtmkl.methods.machine import Machine
from mtmkl.methods.mkl import MKL, Stage, on_mean_kernel, ridge_stage, svm_stage
from mtmkl.solvers.mkl import MAX_ITER, check_settings, checked_sample_weight
from mtmkl.solvers.ridge import RIDGE_C, fit_ridge
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks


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
        views: Views = None,
        kernel: Metrics = "rbf",
        kernel_names: Sequence[str] | None = None,
        normalize: bool = True,
        class_weight: ClassWeight = None,
        cv: Folds = 5,
        random_state: Seed = 0,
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

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Run both stages.

        y is multilabel (n, k), as 0 and 1 or as 1 and −1 with 0 for unknown; a DataFrame names
        the classes. (n,) labels work too. No fold cuts one of the `groups` (n,).
        """
        if self.outputs not in ("tuned", "paper"):
            raise InputError(f'outputs is {self.outputs!r}; expected "tuned" or "paper".')
        check_settings(self.p, self.tol, self.max_iter)
        y, sample_weight, groups = self._in_order(X, y, sample_weight, groups)
        features, y, tasks = self._fit_input(X, y, sample_weight)
        folds = folds_of(self.cv, tasks.targets.T, y, groups, self.random_state)
        self._first, self._outputs = self._first_stage(
            features, tasks, folds, sample_weight, groups
        )
        self.train_scores_ = self._first.scores

        problem = self._problem(features, tasks).after((self._first, self._outputs))
        self.C_ = np.full(len(tasks), float(self._grid()[0]))
        if np.ndim(self.C):
            self.C_ = self._search(problem, folds, sample_weight)
        self._keep(problem.solve(self.C_[:, None])[0], one_set_of_weights=False)
        return self

    def _first_stage(
        self,
        features: KernelStack,
        tasks: Tasks,
        folds: np.ndarray,
        weights: ArrayLike | None,
        groups: ArrayLike | None,
    ) -> Stage:
        is_tuned, C = self.outputs == "tuned", self.first_stage_C
        C = (RIDGE_C if is_tuned else 1.0) if C is None else C
        if not (isinstance(C, Real) and 0 < C < np.inf):
            raise InputError(f"first_stage_C is {C!r}; it must be positive and finite.")
        mean = features.weighted_sum(np.full(len(features), 1 / len(features)))
        if not is_tuned:
            return svm_stage(mean, tasks, C, folds, self.tol, n_jobs=self.n_jobs)
        variance, labels = 1 / unit_variance_scale(mean), np.sign(tasks.box.sum(axis=1)).T
        left_out_together = groups if isinstance(self.cv, Integral) else folds
        weights = checked_sample_weight(weights, len(mean))
        first, outputs = ridge_stage(
            fit_ridge(mean, labels, C / variance, left_out_together, weights)
        )
        # Under the p-norm, m like kernels weigh as much as one that is this much larger.
        return first, outputs.scaled(variance * len(features) ** (1 - 1 / self.p))

    def _search(
        self, problem: MKL, folds: np.ndarray, sample_weight: ArrayLike | None
    ) -> np.ndarray:
        Cs, labels = self._grid(), np.sign(problem.tasks.box.sum(axis=1))
        weights = checked_sample_weight(sample_weight, len(folds))
        self.cv_scores_ = np.full((len(np.unique(folds)), len(Cs), len(labels)), np.nan)
        for at, fold in enumerate(np.unique(folds)):
            rows = np.flatnonzero(folds == fold)
            scores = problem.held_out_scores(folds != fold, rows, Cs)
            for task, y in enumerate(labels[:, rows]):
                if y.min() < 0 < y.max():
                    self.cv_scores_[at, :, task] = [
                        average_precision(y, each, "voc2010", weights[rows])
                        for each in scores[..., task]
                    ]
        # A class with no positive at all scores the same at every C.
        by_class = [
            each if np.isfinite(each).any() else np.zeros_like(each) for each in self.cv_scores_.T
        ]
        return Cs[[best_on_grid(each.T, Cs) for each in by_class]].astype(np.float64)

    def _machine(self) -> Machine:
        first = on_mean_kernel(self._kernels, len(self.kernel_names_), self._first)
        return replace(super()._machine(), first=first, outputs=self._outputs)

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
