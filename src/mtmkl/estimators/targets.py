"""What estimators take as y, and the folds that `cv` makes of it."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from mtmkl.errors import InputError
from mtmkl.estimators.names import reordered
from mtmkl.tasks import Multilabel


class Classes(NamedTuple):
    classes: np.ndarray
    signs: np.ndarray
    """(n, classes) in {1, −1, 0}; 0 is unknown."""
    codes: np.ndarray | None
    """How a multilabel y wrote absent and present; None for one label a sample."""
    as_given: np.ndarray


def checked_targets(
    estimator: BaseEstimator, y: Any, n_samples: int | None = None, allow_gaps: bool = False
) -> np.ndarray:
    """y as an array with a row for each training sample."""
    if y is None:
        raise InputError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    y = y.toarray() if hasattr(y, "toarray") else np.asarray(y)
    if y.ndim not in (1, 2) or n_samples not in (None, len(y)) or not y.size:
        raise InputError(
            f"y has shape {y.shape}; expected ({n_samples},) or ({n_samples}, k), with a row for "
            "each row of X."
        )
    if y.dtype.kind == "c":
        raise InputError("Complex data not supported: y must be real.")
    if (pd.isna(y).any() and not allow_gaps) or (y.dtype.kind == "f" and np.isinf(y).any()):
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
    estimator: BaseEstimator, y: Any, n_samples: int | None = None, allow_gaps: bool = False
) -> Classes:
    """From labels (n,) of any type, or (n, k) as 0 and 1, or as 1 and −1 with 0 for unknown.

    With ``allow_gaps``, NaN and None are unknown too.
    """
    names = getattr(y, "columns", None)
    y = checked_targets(estimator, y, n_samples, allow_gaps)
    if y.ndim == 2 and y.shape[1] > 1:
        absent = -1 if (y[~pd.isna(y)] == -1).any() else 0
        codes = np.array([absent, 1]).astype(y.dtype)
        classes = np.arange(y.shape[1]) if names is None else np.array(names)
        return Classes(classes, known_signs(y, classes, codes), codes, y)
    known = ~pd.isna(y).reshape(len(y))
    labels = single_labels(estimator, y[known])
    classes, numbers = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"y holds one class, {labels[0]}; a classifier needs at least two.")
    signs = np.zeros((len(y), len(classes)), np.int8)
    signs[known] = np.where(numbers[:, None] == np.arange(len(classes)), 1, -1)
    return Classes(classes, signs, None, labels if known.all() else y.reshape(len(y)))


def known_signs(y: Any, classes: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A multilabel y in {1, −1, 0}, with its columns in the order of ``classes``."""
    if isinstance(y, pd.DataFrame):
        y = reordered(y, pd.Index(classes), "The columns of y", axis=1)
    y = y.toarray() if hasattr(y, "toarray") else np.asarray(y)
    known = ~pd.isna(y)
    y = np.where(known, y, 0)
    if y.shape[1:] != classes.shape or not np.isin(y, (1, 0, -1)).all():
        raise InputError(
            "A 2-D y must hold 0 and 1, or 1 and -1 with 0 for unknown: one column a class."
        )
    absent = -1 if (y == -1).any() else codes[0]
    return (np.select([y == 1, y == absent], [1, -1], 0) * known).astype(np.int8)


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
        folds = _deal(int(cv), labels, groups, check_random_state(random_state))
    if (times_held_out != 1).any() or not folds.any():
        raise InputError("cv must give at least 2 folds and hold out each row exactly once.")
    return folds


def _deal(count: int, labels: np.ndarray, groups: Any, state: np.random.RandomState) -> np.ndarray:
    if groups is not None:
        signs = (
            labels if labels.ndim == 2 else np.where(labels[:, None] == np.unique(labels), 1, -1)
        )
        rng = np.random.default_rng(state.randint(2**31))
        return Multilabel().folds(signs, count, rng, np.asarray(groups))
    # Rows are dealt out in the order of their labels, rarest class first, to spread each.
    present = labels.T > 0
    keys = (
        [labels] if labels.ndim == 1 else present[np.argsort(-present.sum(axis=1), kind="stable")]
    )
    return np.lexsort([state.permutation(len(labels)), *keys]).argsort() % count
