"""What estimators take as y, and the folds that `cv` makes of it."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from mtmkl.datasets.join.frames import aligned
from mtmkl.errors import InputError
from mtmkl.evaluation.near_duplicates import groups_with_near_duplicates
from mtmkl.evaluation.tasks import Multilabel, Task
from mtmkl.kernels.views import Matrix


def checked_targets(
    estimator: BaseEstimator, y: Any, n_samples: int | None = None, allow_missing: bool = False
) -> np.ndarray:
    """y as an array with a row for each training sample."""
    if y is None:
        raise InputError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    y = _as_array(y)
    if y.ndim not in (1, 2) or n_samples not in (None, len(y)) or not y.size:
        raise InputError(
            f"y has shape {y.shape}; expected ({n_samples},) or ({n_samples}, k), with a row for "
            "each row of X."
        )
    if y.dtype.kind == "c":
        raise InputError("Complex data not supported: y must be real.")
    if (pd.isna(y).any() and not allow_missing) or (y.dtype.kind == "f" and np.isinf(y).any()):
        raise InputError("y holds NaN, None or infinity. Leave those samples out.")
    return y


def single_labels(estimator: BaseEstimator, y: Any, n_samples: int | None = None) -> np.ndarray:
    y = checked_targets(estimator, y, n_samples)
    if y.ndim == 2 and y.shape[1] > 1:
        raise InputError(
            f"y has shape {y.shape}, but {type(estimator).__name__} takes one label a sample. "
            "For several, use MKLClassifier or MultiTaskMKL."
        )
    y = column_or_1d(y, warn=True)
    y = np.array(y.tolist()) if y.dtype == object and not isinstance(y[0], str) else y
    check_classification_targets(y)
    return y


def read_classes(
    estimator: BaseEstimator, y: Any, n_samples: int | None = None, allow_missing: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The classes, the signs (n, classes), and how a multilabel y wrote absent and present.

    y is labels (n,) of any type, or (n, k) as 0 and 1, or as 1 and −1 with 0 for unknown. With
    ``allow_missing``, NaN and None are unknown too.
    """
    names = getattr(y, "columns", None)
    y = checked_targets(estimator, y, n_samples, allow_missing)
    if y.ndim == 2 and y.shape[1] > 1:
        absent = -1 if (y[~pd.isna(y)] == -1).any() else 0
        codes = np.array([absent, 1]).astype(y.dtype)
        classes = np.arange(y.shape[1]) if names is None else np.array(names)
        return classes, known_signs(y, classes, codes), codes
    known = ~pd.isna(y).reshape(len(y))
    labels = single_labels(estimator, y[known])
    classes, numbers = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"y holds one class, {labels[0]}; a classifier needs at least two.")
    signs = np.zeros((len(y), len(classes)), np.int8)
    signs[known] = np.where(numbers[:, None] == np.arange(len(classes)), 1, -1)
    return classes, signs, None


def known_signs(y: Any, classes: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A multilabel y in {1, −1, 0}, with its columns in the order of ``classes``."""
    y = _as_array(aligned(y, "y", columns=pd.Index(classes)))
    known = ~pd.isna(y)
    y = np.where(known, y, 0)
    if y.shape[1:] != classes.shape or not np.isin(y, (1, 0, -1)).all():
        raise InputError(
            "A 2-D y must hold 0 and 1, or 1 and -1 with 0 for unknown: one column a class."
        )
    absent = -1 if (y == -1).any() else codes[0]
    return (np.select([y == 1, y == absent], [1, -1], 0) * known).astype(np.int8)


def with_near_duplicates(
    cv: Any, kernels: Iterable[Any], y: np.ndarray, task: Task, groups: Any
) -> Any:
    """The groups for a number of folds. A splitter of the user's gets the user's own."""
    if not isinstance(cv, Integral):
        return groups
    views = [Matrix.of(str(at), np.asarray(kernel)) for at, kernel in enumerate(kernels)]
    return groups_with_near_duplicates(views, y, task, groups)


def folds_of(
    cv: Any, labels: np.ndarray, y: np.ndarray, groups: Any, random_state: Any
) -> np.ndarray:
    """The fold of each row. ``labels`` are class numbers (n,), or signs (n, k)."""
    folds, times_held_out = np.zeros((2, len(y)), dtype=int)
    if not isinstance(cv, Integral):
        for fold, (_, held_out) in enumerate(check_cv(cv).split(y, y, groups)):
            folds[held_out] = fold
            times_held_out[held_out] += 1
    elif int(cv) >= 2:
        times_held_out += 1
        folds = _assign_folds(int(cv), labels, groups, check_random_state(random_state))
    if (times_held_out != 1).any() or not folds.any():
        raise InputError("cv must give at least 2 folds and hold out each row exactly once.")
    return folds


def _as_array(y: Any) -> np.ndarray:
    return y.toarray() if hasattr(y, "toarray") else np.asarray(y)


def _assign_folds(
    count: int, labels: np.ndarray, groups: Any, state: np.random.RandomState
) -> np.ndarray:
    if groups is not None:
        signs = labels
        if labels.ndim == 1:
            signs = np.where(labels[:, None] == np.unique(labels), 1, -1)
        rng = np.random.default_rng(state.randint(2**31))
        return Multilabel().folds(signs, count, rng, np.asarray(groups))
    # Rows go to the folds in turn, sorted by their labels and rarest class first, to spread each.
    present = np.atleast_2d(labels.T) > 0
    by_frequency = np.argsort(-present.sum(axis=1), kind="stable")
    keys = [labels] if labels.ndim == 1 else present[by_frequency]
    return np.lexsort([state.permutation(len(labels)), *keys]).argsort() % count
