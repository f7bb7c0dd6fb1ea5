"""lp-norm MKL with the ε-insensitive loss."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin

from mtmkl.errors import InputError
from mtmkl.estimators.arguments import Data, Folds, Metrics, Scoring, Views
from mtmkl.estimators.base import BaseMKL
from mtmkl.estimators.inputs import ScoreInOrder
from mtmkl.estimators.targets import checked_targets
from mtmkl.solvers.mkl import MAX_ITER, checked_sample_weight
from mtmkl.solvers.svm import Tasks


class MKLRegressor(MultiOutputMixin, ScoreInOrder, RegressorMixin, BaseMKL):
    """A support vector regressor that learns a weight for each of m kernels.

    Parameters
    ----------
    epsilon : float
        Errors up to this size, in the units of y, cost nothing.
    shared_weights : bool
        Learn one set of kernel weights for all columns of y instead of one for each.
    scoring : str or callable, optional
        What the search for C maximises; R² by default.
    C, p, views, kernel, kernel_names, normalize, cv, tol, max_iter, n_jobs
        As for `MKLClassifier`.

    Attributes
    ----------
    weights_ : ndarray of shape (m,) or (k, m)
        The weights of the normalised kernels; (m,) for one target or if they are shared.
    dual_coef_ : ndarray of shape (k, n)
        The coefficient of each training sample, for each of the k targets.
    intercept_ : ndarray of shape (k,)
        The biases.
    named_weights_, weight_shares_, kernel_names_, kernel_scales_, gap_, n_iter_, C_, cv_scores_
        As for `MKLClassifier`.
    """

    def __init__(
        self,
        C: float | Sequence[float] = 1.0,
        p: float = 2.0,
        *,
        epsilon: float = 0.1,
        views: Views = None,
        kernel: Metrics = "rbf",
        kernel_names: Sequence[str] | None = None,
        normalize: bool = True,
        shared_weights: bool = False,
        cv: Folds = 5,
        scoring: Scoring = None,
        tol: float = 1e-3,
        max_iter: int = MAX_ITER,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.p = p
        self.epsilon = epsilon
        self.views = views
        self.kernel = kernel
        self.kernel_names = kernel_names
        self.normalize = normalize
        self.shared_weights = shared_weights
        self.cv = cv
        self.scoring = scoring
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
        """Learn the kernel weights and the regressors.

        y is (n,) or (n, k). `sample_weight` (n,) multiplies C, and `groups` (n,) goes to the `cv`
        splitter.
        """
        if not 0 <= self.epsilon < np.inf:
            raise InputError(f"epsilon is {self.epsilon}; it must be finite and not negative.")
        y, sample_weight, groups = self._in_order(X, y, sample_weight, groups)
        stack = self._fit_kernels(X, sample_weight)
        self._target_names = getattr(y, "columns", None)
        y = checked_targets(self, y, stack.n_samples).astype(np.float64)
        self._one_dimensional = y.ndim == 1
        costs = checked_sample_weight(sample_weight, len(y))
        tasks = Tasks.regression(y.reshape(len(y), -1).T, self.epsilon, costs)
        self._fit_tasks(stack, tasks, y, sample_weight, groups)
        return self

    def predict(self, X: Data) -> np.ndarray:
        """The targets of new rows, (rows,) or (rows, k).

        X is features (rows, d), or the kernels between the new rows and the n training rows:
        m arrays (rows, n) or one array (rows, n, m).
        """
        scores = self._scores(X)
        return scores[:, 0] if self._one_dimensional else scores

    def _weight_labels(self) -> Any:
        return self._target_names
