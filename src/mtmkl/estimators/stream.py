"""Adding training rows to a fitted estimator, with its kernels' constants left as they are."""

import copy
from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from mtmkl.errors import InputError
from mtmkl.estimators.kernel_input import KernelEstimator


def admit_rows(estimator: KernelEstimator, X: Any, row_count: int, may_repeat: bool) -> np.ndarray:
    """The kernels (m, rows, seen + rows) of the rows of X, which become training rows.

    With `may_repeat`, an X that is all the rows so far adds none, and gives (m, seen, seen).
    An error leaves the estimator as it was.
    """
    grown = copy.copy(estimator)
    if estimator._view_kernels is None:
        if not (may_repeat and _column_count(X) == estimator.n_features_in_):
            grown.n_features_in_ += row_count
    else:
        features = validate_data(estimator, X, ensure_all_finite=False, reset=False)
        grown._view_kernels = [(copy.copy(view), own) for view, own in estimator._view_kernels]
        views = list(grown._features_by_view(features))
        if not (may_repeat and all(np.array_equal(view.train, rows) for view, rows in views)):
            for view, rows in views:
                view.train = np.vstack([view.train, rows], dtype=view.train.dtype)
    blocks = np.array(list(grown._kernel_blocks(X)), order="C")
    if blocks.shape[1] != row_count:
        raise InputError(f"X has {blocks.shape[1]} rows, but y has {row_count}.")
    estimator.__dict__.update(vars(grown))
    return blocks


def _column_count(X: Any) -> int:
    if isinstance(X, dict | list | tuple):
        return np.shape(next(iter(X.values() if isinstance(X, dict) else X)))[-1]
    return np.shape(X)[1]
