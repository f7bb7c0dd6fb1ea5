"""lp-norm MKL with the ε-insensitive loss."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mtmkl.errors import InputError
from mtmkl.estimators.base import BaseMKL
from mtmkl.estimators.inputs import Data, Scoring
from mtmkl.estimators.outputs import ViewRegressor
from mtmkl.solvers.mkl import checked_sample_weight
from mtmkl.solvers.svm import Tasks


@dataclass(kw_only=True, repr=False, eq=False)
class MKLRegressor(ViewRegressor, BaseMKL):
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

    epsilon: float = 0.1
    shared_weights: bool = False
    scoring: Scoring = None

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the kernel weights and the regressors.

        y is (n,) or (n, k). `sample_weight` (n,) multiplies C, and no fold cuts one of the
        `groups` (n,).
        """
        if not 0 <= self.epsilon < np.inf:
            raise InputError(f"epsilon is {self.epsilon}; it must be finite and not negative.")
        y, sample_weight, groups = self._in_order(X, y, sample_weight, groups)
        stack = self._fit_kernels(X, sample_weight)
        y = self._training_targets(y, stack.n_samples)
        costs = checked_sample_weight(sample_weight, len(y))
        tasks = Tasks.regression(y.reshape(len(y), -1).T, self.epsilon, costs)
        self._solve(self._problem(stack, tasks), y, costs, self._splits(stack, y, groups))
        return self
