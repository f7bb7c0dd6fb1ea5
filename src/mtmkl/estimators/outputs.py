"""From an estimator's scores to its predictions, and to how good those are."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, column_or_1d

from mtmkl.datasets.join.frames import aligned
from mtmkl.errors import InputError
from mtmkl.estimators.inputs import Data, ViewEstimator
from mtmkl.estimators.targets import checked_targets, known_signs, read_classes
from mtmkl.evaluation.tasks import Multiclass, Multilabel, Regression, Task
from mtmkl.solvers.mkl import checked_sample_weight


class ViewClassifier(ClassifierMixin, ViewEstimator):
    classes_: np.ndarray
    _label_codes: np.ndarray | None = None
    """How a multilabel y wrote absent and present; None for one label a sample."""
    _takes_multilabel = False

    def _training_targets(self, y: Any, n_samples: int) -> np.ndarray:
        found = read_classes(self, y, n_samples, self._takes_missing)
        self.classes_, signs, self._label_codes = found
        return signs

    @property
    def _task(self) -> Task:
        return Multiclass() if self._label_codes is None else Multilabel()

    @property
    def _is_binary(self) -> bool:
        return self._label_codes is None and len(self.classes_) == 2

    def _binary_score(self, scores: np.ndarray) -> np.ndarray:
        """The higher of the two scores wins, whatever their signs."""
        return scores[:, 1] - scores[:, 0]

    def decision_function(self, X: Data) -> np.ndarray:
        """Score new rows: (rows, k), or (rows,) in favour of `classes_[1]` if y was binary.

        X is features (rows, d), or the kernels between the new rows and the n training rows:
        m arrays (rows, n) or one array (rows, n, m).
        """
        scores = self._scores(X)
        return self._binary_score(scores) if self._is_binary else scores

    def predict(self, X: Data) -> np.ndarray:
        """The class of each row, (rows,); or (rows, k), coded as y was, if y was multilabel."""
        scores = self.decision_function(X)
        if self._label_codes is not None:
            return self._label_codes[(scores > 0).astype(int)]
        return self.classes_[(scores > 0).astype(int) if self._is_binary else scores.argmax(axis=1)]

    def score(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy on the rows with a known label. With several, all known must be right."""
        y, sample_weight = self._in_order(X, y, sample_weight)
        predicted = self.predict(X)
        is_multilabel = self._label_codes is not None
        truth = checked_targets(self, y, len(predicted), self._takes_missing or is_multilabel)
        weights = checked_sample_weight(sample_weight, len(predicted))
        if self._label_codes is not None:
            signs = known_signs(y, self.classes_, self._label_codes)
            is_wrong = (signs == np.where(predicted > 0, -1, 1)).any(axis=1)
            return float(np.average(~is_wrong, weights=weights * signs.any(axis=1)))
        known = ~pd.isna(column_or_1d(truth))
        return accuracy_score(truth[known].tolist(), predicted[known], sample_weight=weights[known])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = self._takes_multilabel
        return tags


class ViewRegressor(MultiOutputMixin, RegressorMixin, ViewEstimator):
    _task = Regression()

    def _training_targets(self, y: Any, n_samples: int) -> np.ndarray:
        targets = self._numbers(y, n_samples)
        self._target_names = getattr(y, "columns", None)
        self._one_dimensional = targets.ndim == 1
        return targets

    def _numbers(self, y: ArrayLike, n_samples: int) -> np.ndarray:
        given = checked_targets(self, y, n_samples, self._takes_missing)
        try:
            return np.where(pd.isna(given), np.nan, given).astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"A regressor's y must hold numbers: {error}.") from None

    def predict(self, X: Data) -> np.ndarray:
        """The targets of new rows, (rows,) or (rows, k).

        X is features (rows, d), or the kernels between the new rows and the n training rows:
        m arrays (rows, n) or one array (rows, n, m).
        """
        scores = self._scores(X)
        return scores[:, 0] if self._one_dimensional else scores

    def score(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The mean R² of the targets, each on the rows where it is known."""
        y, sample_weight = self._in_order(X, y, sample_weight)
        predicted = self._scores(X)
        n = len(predicted)
        truth = self._numbers(aligned(y, "y", columns=self._target_names), n).reshape(n, -1)
        weights = checked_sample_weight(sample_weight, n)
        if truth.shape != predicted.shape:
            raise InputError(f"y has {truth.shape[1]} targets; expected {predicted.shape[1]}.")
        scores = [
            r2_score(truth[known, at], predicted[known, at], sample_weight=weights[known])
            for at, known in enumerate(~np.isnan(truth.T))
            if known.sum() > 1
        ]
        return float(np.mean(scores))
