"""The automatic method as scikit-learn estimators, and the importance of their views."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin, clone
from sklearn.metrics import r2_score
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.validation import check_is_fitted

from mtmkl.errors import InputError
from mtmkl.estimators.arguments import Data, Views
from mtmkl.estimators.copies import without_copies
from mtmkl.estimators.inputs import ViewEstimator
from mtmkl.estimators.kernel_gaps import KernelGaps
from mtmkl.estimators.targets import checked_targets, known_signs, read_classes
from mtmkl.kernels.checks import as_float_matrix
from mtmkl.kernels.views import View
from mtmkl.methods.auto import fit_auto
from mtmkl.methods.experiment import score_in_batches
from mtmkl.methods.importance import importance
from mtmkl.methods.landmarks import landmark_count
from mtmkl.methods.ridge import Fitted
from mtmkl.methods.training import Settings, Training
from mtmkl.methods.weighing import weights_of
from mtmkl.solvers.mkl import checked_sample_weight
from mtmkl.tasks import Multiclass, Multilabel, Regression, Task


class BaseAutoMKL(ViewEstimator):
    second_stage: bool
    landmarks: int | str | None

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the kernels, their weights and the model. NaN in X or y is a missing value.

        Only the ratios of `sample_weight` (n,) count. Samples of one of the `groups` (n,) are held
        out together: give them whenever samples are not independent.
        """
        training = self._training(X, y, sample_weight, groups)
        self.landmarks_ = count = landmark_count(self.landmarks, training)
        training = (
            replace(training, settings=Settings(landmarks=count))
            if count
            else without_copies(training)
        )
        fitted = fit_auto(training, self.second_stage and not isinstance(training.task, Multiclass))
        self._machine = machine = fitted.machine
        shares = machine.kernels.named_weights(machine.weights)
        self.view_shares_ = pd.Series(
            shares, pd.Index(machine.kernels.names, name="view"), name="share"
        )
        self._calibrate(training, fitted)
        return self

    def _training(
        self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None, groups: ArrayLike | None
    ) -> Training:
        """Without the samples that have no weight, or no target."""
        y, sample_weight, groups = self._in_order(X, y, sample_weight, groups)
        views = self._training_views(X)
        n = len(views[0])
        targets, task = self._targets(y, n)
        weights = checked_sample_weight(sample_weight, n)
        numbers = None
        if groups is not None:
            if np.shape(groups) != (n,) or pd.isna(np.asarray(groups)).any():
                raise InputError(f"groups must name a group for each of the {n} rows of X.")
            numbers = pd.factorize(np.asarray(groups))[0]
        known = ~np.isnan(targets) if isinstance(task, Regression) else targets != 0
        counts = known.any(axis=1) & (weights > 0)
        if counts.sum() < 2:
            raise InputError(
                f"Only {counts.sum()} sample(s) have a target and a weight; at least 2 must."
            )
        if (empty := np.flatnonzero(~known[counts].any(axis=0))).size:
            raise InputError(
                f"Column {empty[0]} of y is unknown for every sample that has any weight, so there "
                "is nothing to learn it from."
            )
        training = Training(
            views, targets, task, numbers, weights=None if sample_weight is None else weights
        )
        if isinstance(task, Multiclass) and (targets[counts] > 0).any(axis=0).sum() < 2:
            raise InputError("Only one class has any weight; a classifier needs at least two.")
        return training if counts.all() else training.only(np.flatnonzero(counts))

    def _targets(self, y: ArrayLike, n: int) -> tuple[np.ndarray, Task]:
        raise NotImplementedError

    def _calibrate(self, training: Training, fitted: Fitted) -> None:
        pass

    def _scores(self, X: Data) -> np.ndarray:
        check_is_fitted(self, "view_shares_")
        views: Sequence[View] = self._new_views(X)
        seen = self._machine.coefficients.shape[-1]
        return score_in_batches(self._machine, views, np.arange(len(views[0])), seen)

    def _training_parts(self, X: Data) -> dict[str, Any]:
        parts, gaps = super()._training_parts(X), []
        for name in parts if self._view_columns is None else ():
            kernel = as_float_matrix(parts[name], title := f"Kernel {name!r}")
            if kernel.shape[0] != kernel.shape[1]:
                raise InputError(
                    f"{title} has shape {kernel.shape}, and is not square. If X holds features, "
                    "put them side by side in one table, and name their columns with `views`."
                )
            found, parts[name] = KernelGaps.learn(kernel, title)
            gaps.append(found)
        self._gaps = gaps
        return parts

    def _views_in(self, X: Data) -> Views:
        if self.views is None:
            return None if _holds_kernels(X) else {"X": slice(None)}
        return None if self._takes_kernels else self.views

    @property
    def _takes_kernels(self) -> bool:
        return isinstance(self.views, str) and self.views == "precomputed"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._takes_kernels
        tags.input_tags.sparse = tags.input_tags.allow_nan = not self._takes_kernels
        return tags


class AutoMKLClassifier(ClassifierMixin, BaseAutoMKL):
    """A classifier with nothing to tune or scale, for binary, multiclass and multilabel targets.

    Each view gets a small bank of kernels, weighed by the exact held-out loss of kernel ridge
    regression. X may hold counts, sparse matrices, categorical columns and gaps.

    Parameters
    ----------
    views : dict, list, "columns", "groups" or "precomputed", optional
        The columns of each view, as for `MKLClassifier`. By default a table is one view, and a
        list, dict or 3-D array holds kernels. Say "precomputed" to have scikit-learn's
        cross-validation cut an (n, n, m) array of kernels both ways.
    landmarks : "auto", int or None
        Measure the samples against only this many of them, so that time grows as their number.
        None is exact. "auto" is exact up to 10,000 samples, if the memory holds their kernel.
    balanced : bool
        With one label a sample, `predict` treats all classes as equally common, which gives the
        best balanced accuracy. If False it gives the likeliest class. It changes no probability.
    second_stage : bool
        Let the labels of a multilabel y help each other, where that lowers the held-out loss.

    Attributes
    ----------
    view_shares_ : Series
        Each view's share of the weight. `view_importance` tells which views matter.
    landmarks_ : int or None
        How many there were; None if the kernels were exact.
    classes_ : ndarray
        The classes, or the columns of a multilabel y.
    """

    def __init__(
        self,
        views: Views = None,
        landmarks: int | str | None = "auto",
        *,
        balanced: bool = True,
        second_stage: bool = True,
    ) -> None:
        self.views = views
        self.landmarks = landmarks
        self.balanced = balanced
        self.second_stage = second_stage

    def _targets(self, y: ArrayLike, n: int) -> tuple[np.ndarray, Task]:
        self.classes_, signs, self._codes, _ = read_classes(self, y, n, allow_gaps=True)
        return signs, Multiclass() if self._codes is None else Multilabel()

    def _calibrate(self, training: Training, fitted: Fitted) -> None:
        if self._codes is not None:
            self._calibration = training.task.calibrate(training.y, fitted.held_out)
        else:
            # The scores are calibrated already, but as if all classes were equally common.
            counts = weights_of(training) @ (training.y > 0) + 1
            self._calibration = np.array([np.ones(len(counts)), np.log(counts / counts.mean())])

    def _logits(self, X: Data) -> np.ndarray:
        return self._scores(X) * self._calibration[0] + self._calibration[1]

    def predict_proba(self, X: Data) -> np.ndarray:
        """Calibrated probabilities (rows, k); they add up to 1 unless y was multilabel."""
        logits = self._logits(X)
        return softmax(logits, axis=1) if self._codes is None else expit(logits)

    def decision_function(self, X: Data) -> np.ndarray:
        """Log odds (rows, k), or (rows,) in favour of `classes_[1]` if y was binary."""
        check_is_fitted(self, "view_shares_")
        if self._codes is not None:
            return self._logits(X)
        scores = self._scores(X) if self.balanced else self._logits(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Data) -> np.ndarray:
        """A class for each row; or (rows, k), written as the multilabel y was."""
        scores = self.decision_function(X)
        if self._codes is not None:
            return self._codes[(scores > 0).astype(int)]
        return self.classes_[
            (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        ]

    def score(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the rows with a known label in which every known label is right."""
        y, sample_weight = self._in_order(X, y, sample_weight)
        n = len(predicted := self.predict(X))
        truth = checked_targets(self, y, n, allow_gaps=True)
        if self._codes is None:
            known = ~pd.isna(truth := column_or_1d(truth))
            right = np.zeros(n, bool)
            right[known] = truth[known] == predicted[known]
        else:
            signs = known_signs(y, self.classes_, self._codes)
            known, right = signs.any(axis=1), (signs * np.where(predicted > 0, 1, -1) >= 0).all(1)
        return float(np.average(right, weights=known * checked_sample_weight(sample_weight, n)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class AutoMKLRegressor(MultiOutputMixin, RegressorMixin, BaseAutoMKL):
    """A regressor with nothing to tune or scale, for one target or many, which may have gaps.

    Parameters
    ----------
    views, landmarks
        As for `AutoMKLClassifier`.
    second_stage : bool
        Let related targets help each other, where that lowers the held-out loss.

    Attributes
    ----------
    view_shares_ : Series
        Each view's share of the weight. `view_importance` tells which views matter.
    landmarks_ : int or None
        How many there were; None if the kernels were exact.
    """

    def __init__(
        self,
        views: Views = None,
        landmarks: int | str | None = "auto",
        *,
        second_stage: bool = True,
    ) -> None:
        self.views = views
        self.landmarks = landmarks
        self.second_stage = second_stage

    def _targets(self, y: ArrayLike, n: int) -> tuple[np.ndarray, Task]:
        targets = self._numbers(y, n)
        self._one_dimensional = targets.ndim == 1
        return targets.reshape(n, -1), Regression()

    def _numbers(self, y: ArrayLike, n: int) -> np.ndarray:
        given = checked_targets(self, y, n, allow_gaps=True)
        try:
            return np.where(pd.isna(given), np.nan, given).astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"A regressor's y must hold numbers: {error}.") from None

    def predict(self, X: Data) -> np.ndarray:
        """The targets of new rows, (rows,) or (rows, k)."""
        scores = self._scores(X)
        return scores[:, 0] if self._one_dimensional else scores

    def score(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The mean R² of the targets, each on the rows where it is known."""
        y, sample_weight = self._in_order(X, y, sample_weight)
        n = len(predicted := self._scores(X))
        truth, weights = self._numbers(y, n).reshape(n, -1), checked_sample_weight(sample_weight, n)
        if truth.shape != predicted.shape:
            raise InputError(f"y has {truth.shape[1]} targets; expected {predicted.shape[1]}.")
        each = [
            r2_score(truth[known, at], predicted[known, at], sample_weight=weights[known])
            for at, known in enumerate(~np.isnan(truth.T))
            if known.sum() > 1
        ]
        return float(np.mean(each))


def view_importance(
    estimator: BaseAutoMKL,
    X: Data,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    columns: bool = False,
) -> pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]:
    """How much each view matters, by cross-validation.

    The score is balanced accuracy, mean average precision for a multilabel y, or mean R².

    Parameters
    ----------
    estimator : AutoMKLClassifier or AutoMKLRegressor
        It gives the task and the views. It need not be fitted, and is not changed.
    X, y, groups
        As for its `fit`.
    columns : bool
        Also name the most important columns of each table that matters.

    Returns
    -------
    DataFrame
        A row for each `view`. `drop` is the score lost without it, between `drop_low` and
        `drop_high` with 95% confidence for all views together; `alone` is its own score. It
        `matters` if it is clearly missed, or clearly beats chance alone, as a repeated view does.
    DataFrame
        Only with `columns`: `view`, `column`, and the `share` of the view's signal that is lost
        without the column.
    """
    if not isinstance(estimator, BaseAutoMKL):
        raise InputError(
            f"view_importance takes an AutoMKLClassifier or an AutoMKLRegressor, not {estimator!r}."
        )
    found = importance(
        without_copies(clone(estimator)._training(X, y, None, groups)), columns=columns
    )
    views = found.views.set_index(found.views["view"].rename(None))
    return (views, found.columns) if columns else views


def _holds_kernels(X: Data) -> bool:
    """Several matrices do, and so does one that is square and symmetric."""
    if isinstance(X, list | tuple):
        return bool(X) and np.ndim(X[0]) == 2
    if isinstance(X, Mapping) or getattr(X, "ndim", None) == 3:
        return True
    if not isinstance(X, np.ndarray) or X.dtype.kind != "f" or X.shape != X.shape[:1] * 2:
        return False
    return len(X) > 1 and np.allclose(X, X.T, equal_nan=True)
