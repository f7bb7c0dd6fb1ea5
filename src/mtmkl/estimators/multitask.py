"""Two-stage multi-task MKL: each class may use the scores of the others."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import PredefinedSplit

from mtmkl.errors import InputError
from mtmkl.estimators.base import best_on_grid
from mtmkl.estimators.classifier import OneVsRestMKL
from mtmkl.estimators.inputs import Data, Seed
from mtmkl.estimators.targets import folds_of, with_near_duplicates
from mtmkl.evaluation import average_precision
from mtmkl.evaluation.relations import JOINT_KERNEL_NAME, output_kernel_name
from mtmkl.evaluation.tasks import Multilabel
from mtmkl.kernels.normalisation import unit_variance_scale
from mtmkl.methods.model import KernelModel
from mtmkl.methods.paper.exact import ExactMKL
from mtmkl.methods.paper.mkl import Stage, on_mean_kernel, ridge_stage, svm_stage
from mtmkl.solvers.held_out import RIDGE_C, fit_ridge
from mtmkl.solvers.mkl import check_settings


@dataclass(kw_only=True, repr=False, eq=False)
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

    outputs: str = "tuned"
    first_stage_C: float | None = None
    random_state: Seed = 0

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
        features, tasks, y, weights = self._fit_input(X, y, sample_weight)
        groups = with_near_duplicates(self.cv, features.kernels, tasks.signs, Multilabel(), groups)
        folds = folds_of(self.cv, tasks.targets.T, y, groups, self.random_state)
        problem = self._problem(features, tasks)
        stage = self._first_stage(problem, folds, weights, groups)
        self._first, self._outputs = stage
        self.train_scores_ = self._first.scores
        self._solve(problem.after(stage), tasks.signs, weights, PredefinedSplit(folds).split())
        self.C_ = np.full(len(tasks), self.C_)
        return self

    def _first_stage(
        self, problem: ExactMKL, folds: np.ndarray, weights: np.ndarray, groups: np.ndarray | None
    ) -> Stage:
        is_tuned, C = self.outputs == "tuned", self.first_stage_C
        C = (RIDGE_C if is_tuned else 1.0) if C is None else C
        if not (isinstance(C, Real) and 0 < C < np.inf):
            raise InputError(f"first_stage_C is {C!r}; it must be positive and finite.")
        if not is_tuned:
            return svm_stage(problem.svms_on_mean(C, folds))
        mean = problem.mean_kernel()
        variance = 1 / unit_variance_scale(mean)
        left_out_together = groups if isinstance(self.cv, Integral) else folds
        ridge = fit_ridge(mean, problem.tasks.signs, C / variance, left_out_together, weights)
        first, outputs = ridge_stage(ridge)
        # Under the p-norm, m like kernels weigh as much as one that is this much larger.
        return first, outputs.scaled(variance * len(problem.features) ** (1 - 1 / self.p))

    def _cv_score(self, scores: np.ndarray, y: np.ndarray, weights: np.ndarray) -> list[float]:
        """The average precision of each class that has both signs in the fold."""
        return [
            average_precision(signs, own, "voc2010", weights) if np.ptp(signs) == 2 else np.nan
            for signs, own in zip(y.T, scores.T, strict=True)
        ]

    def _best_C(self, Cs: np.ndarray) -> list[float]:
        # A class with no positive at all scores the same at every C.
        by_class = np.moveaxis(self.cv_scores_, -1, 0)
        return [Cs.min() if np.isnan(own).all() else best_on_grid(own, Cs) for own in by_class]

    def _model(self) -> KernelModel:
        first = on_mean_kernel(self._kernels, len(self.kernel_names_), self._first)
        return replace(super()._model(), first=first, outputs=self._outputs)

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
