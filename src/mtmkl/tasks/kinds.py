"""How each kind of target is dealt into folds, rated and calibrated.

Targets are always (items, classes): labels in {1, −1, 0}, where 0 is unknown, or a regression's
values with NaN for unknown.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mtmkl.evaluation.accuracy import mean_class_accuracy
from mtmkl.evaluation.precision import average_precision
from mtmkl.evaluation.splits import assign_folds
from mtmkl.registry import MULTICLASS, MULTILABEL, REGRESSION


@dataclass(frozen=True)
class Task(ABC):
    name: ClassVar[str]

    @abstractmethod
    def rate(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """A figure for each class, or a single one for all; higher is better."""

    def rate_each(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """From scores (candidates, items, classes) to ratings (classes, candidates)."""
        return np.column_stack([self.rate(y, each) for each in scores])

    def signs(self, y: np.ndarray) -> np.ndarray:
        """Labels in {1, −1, 0}, of which every part and fold should have both signs."""
        return y

    def folds(
        self, y: np.ndarray, count: int, rng: np.random.Generator, groups: np.ndarray | None = None
    ) -> np.ndarray:
        """The fold of each item. No group is cut, and each class that can be spread is."""
        signs, units = self.signs(y), np.arange(len(y)) if groups is None else groups
        spreads = [all(len(set(units[each == sign])) > 1 for sign in (1, -1)) for each in signs.T]
        return assign_folds(signs[:, spreads], count, rng, groups)

    def calibrate(self, y: np.ndarray, held_out_scores: np.ndarray) -> np.ndarray:
        """The (2, classes) slopes and offsets that `predictions` needs."""
        from mtmkl.tasks.calibration import fit_calibration  # slow to import

        return fit_calibration(held_out_scores, y, self.name == MULTICLASS)

    def predictions(self, scores: np.ndarray, calibration: np.ndarray) -> np.ndarray:
        """Probabilities, or a regression's values."""
        from mtmkl.tasks.calibration import probabilities

        return probabilities(scores, calibration, self.name == MULTICLASS)


@dataclass(frozen=True)
class Multilabel(Task):
    """Rated by each class's average precision."""

    name = MULTILABEL
    average_precision: str = "voc2009"

    def rate(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        columns = zip(y.T, scores.T, strict=True)
        return np.array([average_precision(*each, self.average_precision) for each in columns])


@dataclass(frozen=True)
class Multiclass(Task):
    """Rated by the mean of the classes' accuracies."""

    name = MULTICLASS

    def rate(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return np.array([mean_class_accuracy(y.argmax(axis=1), scores.argmax(axis=1))])


@dataclass(frozen=True)
class Regression(Task):
    """Rated by each target's R², which is 0 where the known values are all the same."""

    name = REGRESSION

    def rate(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        mean = np.nansum(y, axis=0) / np.maximum((~np.isnan(y)).sum(axis=0), 1)
        errors, spread = (np.nansum((y - guess) ** 2, axis=0) for guess in (scores, mean))
        varies = np.fmax.reduce(y, axis=0) > np.fmin.reduce(y, axis=0)
        return 1 - np.divide(errors, spread, out=np.ones(len(mean)), where=varies)

    def signs(self, y: np.ndarray) -> np.ndarray:
        """The upper and the lower half of each target's known values."""
        ranks, known = np.argsort(y, axis=0, kind="stable").argsort(axis=0), ~np.isnan(y)
        return (np.where(2 * ranks >= known.sum(axis=0), 1, -1) * known).astype(np.int8)

    def calibrate(self, y: np.ndarray, held_out_scores: np.ndarray) -> np.ndarray:
        return np.array([np.ones(y.shape[1]), np.zeros(y.shape[1])])

    def predictions(self, scores: np.ndarray, calibration: np.ndarray) -> np.ndarray:
        return scores


def task_named(name: str, average_precision: str = "voc2009") -> Task:
    tasks = (Multilabel(average_precision), Multiclass(), Regression())
    return next(task for task in tasks if task.name == name)
