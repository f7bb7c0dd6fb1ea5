"""What a task owns: its encoding, folds, metric, chance level, loss, link and wording.

Targets are always (samples, columns): labels in {1, −1, 0}, where 0 is unknown, or a regression's
values with NaN for unknown, or the signed times of `mtmkl.evaluation.survival`.
"""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from mtmkl.datasets.wording import some
from mtmkl.errors import InputError
from mtmkl.evaluation.bootstrap import COVERAGE
from mtmkl.evaluation.formatting import Headings
from mtmkl.evaluation.metrics import Metric
from mtmkl.evaluation.splits import assign_folds
from mtmkl.io.records import Labels
from mtmkl.solvers.losses import Loss
from mtmkl.task_specs import TASKS

# With 20 samples, a recall is known to about ±0.2.
FEWEST_SAMPLES, FEWEST_GROUPS = 20, 4
BELOW_CHANCE, NEAR_CHANCE = "below chance", "near chance"


@dataclass(frozen=True)
class HeldOutPredictions:
    """For every sample, from a fit that never saw it. Arrays are (samples, columns)."""

    method: str
    predictions: np.ndarray
    scores: np.ndarray
    """Before calibration."""
    thresholds: np.ndarray | None = None
    calibration: np.ndarray | None = None
    """If one leads from all these scores to their predictions."""
    curves: np.ndarray | None = None
    """(samples, horizons), as `Task.curves` gives them."""
    horizons: np.ndarray | None = None


@dataclass(frozen=True)
class SampledScore:
    """A score on some test samples, and how it varies when they are resampled."""

    value: float
    variance: float
    y: np.ndarray
    scores: np.ndarray
    units: np.ndarray
    resampled: np.ndarray
    """(columns, resamples)"""

    def margin(self, variance: float, freedom: float = np.inf) -> float:
        freedom = min(freedom, len(np.unique(self.units)) - 1)
        return float(stdtrit(freedom, (1 + COVERAGE) / 2) * np.sqrt(variance))


@dataclass(frozen=True)
class Task(ABC):
    name: ClassVar[str]
    metric: ClassVar[Metric]
    unknown: ClassVar[float]
    """The target in a column of the model's that new data does not mention."""

    clear_z: ClassVar[float]
    """So many standard errors above chance, the overlap of training sets starts to matter less."""

    is_least_squares: ClassVar[bool] = True
    """Whether one `least_squares_step` is the whole fit."""
    is_mostly_noise: ClassVar[bool] = False
    """Whether even the true model explains little of the `targets`."""

    column_noun: ClassVar[str]
    entry_noun: ClassVar[str]
    """What sentences call a column of the targets, and one sample's entry in it."""
    too_rare: ClassVar[str]
    """Why the column {name} cannot be split. {reason} is that of the `RareClassError`."""
    scores_caption: ClassVar[str]
    score_headings: ClassVar[Headings]
    """How the page shows `column_scores`."""
    case_headings: ClassVar[Headings]
    """How it shows the ``class, truth, prediction`` of a sample, and its ``predicted`` class."""
    figures: ClassVar[tuple[str, ...]]
    """Those that show how good the model is."""

    average_precision: str = "voc2009"
    """How a ranking of one class is scored, in the tasks that have classes."""

    @property
    def has_classes(self) -> bool:
        return TASKS[self.name].has_classes

    @property
    def is_exclusive(self) -> bool:
        return TASKS[self.name].is_exclusive

    @abstractmethod
    def targets(self, y: np.ndarray) -> np.ndarray:
        """What least squares fits: a float64 copy, with NaN where it is unknown."""

    @abstractmethod
    def outcomes(self, y: np.ndarray) -> np.ndarray:
        """What `predictions` estimate, with NaN where it is unknown."""

    @abstractmethod
    def signs(self, y: np.ndarray) -> np.ndarray:
        """Labels in {1, −1, 0}, of which every part and fold should have both signs."""

    def folds(
        self, y: np.ndarray, count: int, rng: np.random.Generator, groups: np.ndarray | None = None
    ) -> np.ndarray:
        """The fold of each sample. No group is cut, and each class that can be spread is."""
        signs, units = self.signs(y), np.arange(len(y)) if groups is None else groups
        spreads = [all(len(set(units[own == sign])) > 1 for sign in (1, -1)) for own in signs.T]
        return assign_folds(signs[:, spreads], count, rng, groups)

    @abstractmethod
    def score(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The metric of each column, or a single one for all; higher is better."""

    def score_candidates(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """From scores (candidates, samples, columns) to the metric (columns, candidates)."""
        return np.column_stack([self.score(y, candidate) for candidate in scores])

    def score_where_defined(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """As `score`, with NaN for a column whose known values are all the same."""
        defined = varies(self.outcomes(y))
        found = np.full(len(defined), np.nan)
        found[defined] = self.score(y[:, defined], scores[:, defined])
        return found

    @abstractmethod
    def resampled_scores(self, y: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """(columns, resamples), with each sample repeated as ``counts`` says."""

    @abstractmethod
    def chance(self, y: np.ndarray) -> np.ndarray:
        """For each column, the metric of scores that know nothing."""

    def ranked(self, scores: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Which of the two `score` takes, when they come from several fits."""
        return predictions

    @abstractmethod
    def interval(self, sampled: SampledScore) -> tuple[float, float]:
        """The 95% confidence interval of the score."""

    def scores_within(
        self, y: np.ndarray, scores: np.ndarray, levels: np.ndarray
    ) -> dict[str, float]:
        """``score_within``, which owes nothing to differences between levels; NaN if none varies.

        It is the mean skill within the levels, on the scale of the whole.
        """
        skills, weights = [0.0], [0.0]
        for rows in pd.Series(levels).groupby(levels).indices.values():
            outcomes = self.outcomes(y[rows])
            if (defined := varies(outcomes)).any():
                own = np.ix_(rows, defined | self.is_exclusive)
                score, chance = self.score(y[own], scores[own]).mean(), self.chance(y[own]).mean()
                skills.append((score - chance) / max(1 - chance, 1e-9))
                weights.append(len(rows) * np.nanvar(outcomes[:, defined], axis=0).sum())
        skill = np.average(skills, weights=weights) if any(weights) else np.nan
        chance = np.nanmean(self.chance(y))
        return {"score_within": float(chance + skill * (1 - chance))}

    def two_classes(self, data: Labels, held_out: HeldOutPredictions) -> dict[str, Any] | None:
        """If there are just two: which is positive, the AUC, the sensitivity and specificity."""
        return None

    @abstractmethod
    def loss(self) -> Loss:
        """What the automatic method minimises on held-out scores."""

    def costs(self, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each entry's weight in the `loss`. A column's add up to its effective sample size."""
        costs = self._balanced(targets, weights[:, None] * ~np.isnan(targets))
        return costs * costs.sum(axis=0) / np.maximum((costs**2).sum(axis=0), 1e-300)

    def _balanced(self, targets: np.ndarray, costs: np.ndarray) -> np.ndarray:
        return costs

    def ridge_weights(self, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The samples' weights in the least squares."""
        return weights

    def least_squares_step(
        self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The targets and the samples' weights of the ridge regression that improves on scores."""
        return (targets := self.targets(y)), self.ridge_weights(targets, weights)

    def residuals(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """What is left of the `targets`."""
        return self.targets(y) - scores

    def calibrate(self, y: np.ndarray, held_out_scores: np.ndarray) -> np.ndarray:
        """The (2, columns) slopes and offsets that `predictions` needs."""
        return np.array([np.ones(y.shape[1]), np.zeros(y.shape[1])])

    def calibrate_ridge(
        self, y: np.ndarray, held_out_scores: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """As `calibrate`, for the automatic method's scores."""
        return self.calibrate(y, held_out_scores)

    def predictions(self, scores: np.ndarray, calibration: np.ndarray) -> np.ndarray:
        """Probabilities, or a regression's values."""
        return scores * calibration[0] + calibration[1]

    def horizons(self, y: np.ndarray) -> np.ndarray:
        """The times at which `curves` are judged, if the task predicts any."""
        return np.zeros(0)

    def curves(self, scores: np.ndarray, calibration: np.ndarray, times: np.ndarray) -> np.ndarray:
        """(samples, times)"""
        return np.zeros((len(scores), 0))

    def thresholds(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray | None:
        """For each class, the probability from which to predict it, if the task has a choice."""
        return None

    def predicted_labels(
        self, scores: np.ndarray, predictions: np.ndarray, thresholds: np.ndarray | float = 0.5
    ) -> np.ndarray:
        """The mask (samples, classes) of the labels that are predicted."""
        raise InputError(f"The model is a {self.name}, which gives values and no labels.")

    @abstractmethod
    def errors(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """(samples, columns): how far the prediction is from each target; NaN without one."""

    @abstractmethod
    def suspects(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """The mask of the targets that held-out predictions clearly contradict."""

    def mistakes(self, y: np.ndarray, held_out: HeldOutPredictions) -> np.ndarray:
        """The mask of the targets whose `errors` count as mistakes."""
        return ~np.isnan(self.outcomes(y))

    def checked_for_calibration(self, y: np.ndarray, held_out: HeldOutPredictions) -> np.ndarray:
        """The mask of the predictions that a reliability diagram counts."""
        return ~np.isnan(self.outcomes(y))

    def separate_columns(self, names: list[str]) -> list[str]:
        """Those that are problems of their own, with their own weights and column in a table."""
        return names

    def truth_columns(self, y: np.ndarray) -> dict[str, Any]:
        """Some targets as a table shows them, blank where they are unknown."""
        return {"truth": pd.array(self.outcomes(y))}

    @abstractmethod
    def column_scores(self, data: Labels, held_out: HeldOutPredictions) -> pd.DataFrame:
        """A row for each column: ``class``, the task's measures, ``too_few`` and ``note``."""

    @abstractmethod
    def commonest_error(self, data: Labels, held_out: HeldOutPredictions) -> dict[str, Any] | None:
        """For ``findings.json``; None if there is no error."""

    @abstractmethod
    def describe_error(self, error: dict[str, Any], column_count: int) -> str:
        """The `commonest_error` as a sentence."""

    @abstractmethod
    def describe_case(self, case: pd.Series) -> tuple[str, str]:
        """A few words each on the target and the prediction, from the `case_headings` columns."""

    @property
    def read_as(self) -> str | None:
        """The task that new data is read as; None to detect it."""
        return self.name

    def aligned(self, given: pd.DataFrame, names: list[str]) -> np.ndarray:
        """New data's targets in a model's columns, which are matched by name."""
        if others := [name for name in given if name not in names]:
            message = f"The model knows {some(names)}, and not {some(others)}"
            if len(others) == given.shape[1]:
                raise InputError(f"{message}.")
            warnings.warn(f"{message}, which are left out.", stacklevel=1)
        return given.reindex(columns=names, fill_value=self.unknown).to_numpy()

    def can_be_scored(self, y: np.ndarray) -> np.ndarray:
        """The mask of the samples that `score` can take."""
        return np.ones(len(y), bool)


def too_few(data: Labels, mask: np.ndarray) -> np.ndarray:
    """For each column, whether the samples in the mask are too few to judge a model by."""
    groups = np.array([len(np.unique(data.units[column])) for column in mask.T])
    return (mask.sum(axis=0) < FEWEST_SAMPLES) | (groups < FEWEST_GROUPS)


def chance_notes(is_below: pd.Series, is_near: pd.Series) -> np.ndarray:
    return np.select([is_below, is_near], [BELOW_CHANCE, NEAR_CHANCE], "")


def varies(columns: np.ndarray) -> np.ndarray:
    """The mask of the columns whose known values are not all the same."""
    return np.fmax.reduce(columns, axis=0) > np.fmin.reduce(columns, axis=0)
