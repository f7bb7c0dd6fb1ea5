"""The ``model.h5`` of a run, with the methods of a fitted estimator."""

from contextlib import suppress
from typing import Any

import numpy as np

from mtmkl.errors import InputError
from mtmkl.io.model.file import ModelFile
from mtmkl.io.model.model import Model
from mtmkl.io.model.prediction import batches_of


class RunModel:
    def __init__(self, file: ModelFile) -> None:
        self._model = Model(file.path, file)
        self.classes_ = names = np.array(self._model.classes)
        with suppress(ValueError, OverflowError):  # a run reads every label as text
            if (names.astype(int).astype(str) == names).all():
                self.classes_ = names.astype(int)

    def decision_function(self, X: Any) -> np.ndarray:
        """The scores (rows, k), or (rows,) in favour of `classes_[1]` for one of two classes."""
        scores = self._scores(X)
        is_binary = self._model.task.is_exclusive and len(self.classes_) == 2
        return scores[:, 1] - scores[:, 0] if is_binary else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        if not self._model.task.has_classes:
            raise AttributeError("The model is a regression, which has no probabilities.")
        return self._model.predictions(self._scores(X))

    def predict(self, X: Any) -> np.ndarray:
        """A class for each row; 0 or 1 for each of several labels; or a regression's values."""
        task, scores = self._model.task, self._scores(X)
        predictions = self._model.predictions(scores)
        if not task.has_classes:
            return predictions[:, 0] if len(self.classes_) == 1 else predictions
        labels = task.predicted_labels(scores, predictions)
        return self.classes_[labels.argmax(axis=1)] if task.is_exclusive else labels.astype(int)

    def _scores(self, X: Any) -> np.ndarray:
        images, tables = ((), X) if self._model.max_side is None else (X, None)
        batches = batches_of(self._model, images, tables)
        if errors := [error for batch in batches for error in batch.errors]:
            raise InputError(errors[0])
        return np.vstack([batch.scores for batch in batches])
