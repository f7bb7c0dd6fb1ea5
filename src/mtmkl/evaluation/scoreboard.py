"""The methods' scores on the splits' test samples, and how far they can be trusted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from mtmkl.evaluation import bootstrap
from mtmkl.evaluation.tasks import Task
from mtmkl.evaluation.tasks.base import SampledScore

FEWEST_RESAMPLES = 300
MOST_DRAWS = 30_000_000  # of a sample, over all resamples
LEVEL = (1 - bootstrap.COVERAGE) / 2  # of a one-sided test, which then agrees with the interval


@dataclass(frozen=True)
class ScoreEstimate:
    """A value with its 95% confidence interval, and a one-sided p-value against 0."""

    value: float
    low: float
    high: float
    p: float

    @property
    def with_interval(self) -> tuple[float, float, float]:
        return self.value, self.low, self.high


@dataclass(frozen=True, eq=False)
class Scoreboard:
    task: Task
    truth: np.ndarray
    """(samples, classes), as in `Labels`."""
    units: np.ndarray
    """(samples,): the group of each; samples of one group count as one piece of evidence."""
    tests: Sequence[np.ndarray]
    """The test samples of each split."""
    scores: Mapping[str, Sequence[np.ndarray]]
    """For each method and split, (test samples, classes)."""
    is_cross_validated: bool = False
    """Whether the one list of test samples was scored fold by fold, each by a fit on the rest."""
    resamples: int = 0
    seed: int = 0
    periods: np.ndarray | None = None
    """(samples,): a second grouping, in time. The one that gives the wider interval counts."""
    forecasts: Mapping[str, Sequence[np.ndarray]] = field(default_factory=dict)
    """Like `scores`, but naive. A method beats chance only if it beats each of them."""

    @cached_property
    def by_class(self) -> dict[str, np.ndarray]:
        """By method, (splits, classes): the metric, or NaN. One column, if all classes share it."""
        truths = [self.truth[test] for test in self.tests]
        return {
            method: np.array(list(map(self.task.score_where_defined, truths, scores)))
            for method, scores in {**self.forecasts, **self.scores}.items()
        }

    def by_split(self, method: str) -> np.ndarray:
        return bootstrap.mean_of_splits(self.by_class[method].T)

    @cached_property
    def resampled(self) -> dict[str, np.ndarray]:
        """By method, (classes, resamples), as a mean over the splits."""
        resamples = max(min(self.resamples, MOST_DRAWS // len(self.units)), FEWEST_RESAMPLES)
        counts = bootstrap.draw_counts(self.units, resamples, np.random.default_rng(self.seed))
        resample, found = self.task.resampled_scores, {}
        for method, by_split in {**self.forecasts, **self.scores}.items():
            pairs = zip(self.tests, by_split, strict=True)
            drawn = [resample(self.truth[test], scores, counts[test]) for test, scores in pairs]
            found[method] = bootstrap.mean_of_splits(drawn)
        return found

    def resampled_mean(self, method: str) -> np.ndarray:
        """A class that a resample lost counts with its usual score, so as not to move the mean."""
        scores = self.resampled[method]
        usual = bootstrap.mean_of_splits(scores.T)[:, None]
        return bootstrap.mean_of_splits(np.where(np.isnan(scores), usual, scores))

    def score(self, method: str) -> ScoreEstimate:
        """Its p-value is against `blind_chance`, and agrees with the interval."""
        value = float(self.by_split(method).mean())
        if self.tested_units < 2:
            return ScoreEstimate(value, -np.inf, 1.0, 1.0)
        low, high = max((own._interval(method) for own in self._groupings), key=np.ptp)
        error = max(value - low, 1e-9) / stdtrit(self.tested_units - 1, 1 - LEVEL)
        p = stdtr(self.tested_units - 1, (self.blind_chance - value) / error)
        return ScoreEstimate(value, low, high, float(p) if low > 0 else max(float(p), LEVEL))

    def gain(self, method: str, other: str) -> ScoreEstimate:
        return max((own._gain(method, other) for own in self._groupings), key=lambda own: own.high)

    @cached_property
    def blind_chance(self) -> float:
        """The score of a model that knows nothing."""
        by_split = [self.task.chance(self.truth[test]) for test in self.tests]
        return float(bootstrap.mean_of_splits(np.transpose(by_split)).mean())

    @cached_property
    def best_forecast(self) -> str | None:
        return max(self.forecasts, key=lambda name: self.by_split(name).mean(), default=None)

    @cached_property
    def chance(self) -> float:
        """What a model must beat: `blind_chance`, or the best naive forecast if that is higher."""
        naive = self.by_split(self.best_forecast).mean() if self.best_forecast else -np.inf
        return float(max(self.blind_chance, naive))

    def skill(self, method: str) -> float:
        """How far the score has come from chance towards 1."""
        return float((self.by_split(method).mean() - self.chance) / max(1 - self.chance, 1e-9))

    def p_of_chance(self, method: str) -> float:
        """The one-sided p-value of 'the method is no better than chance, or than some forecast'."""
        return max([self.score(method).p, *(self.gain(method, name).p for name in self.forecasts)])

    def beats_chance(self, method: str) -> bool:
        return self.p_of_chance(method) < LEVEL

    def beats(self, method: str, other: str) -> bool:
        return self.gain(method, other).p < LEVEL

    @cached_property
    def tested_units(self) -> int:
        return len(np.unique(self.units[np.concatenate(self.tests)]))

    @cached_property
    def overlap(self) -> float:
        """The factor, from 1 to 2, by which resampling the test samples understates a variance.

        If sample i is tested on a model that learnt from j, and in another split j on one that
        learnt from i, a chance likeness of the two is counted twice.
        """
        if self.is_cross_validated:
            return 2.0
        tested = np.zeros((len(self.tests), len(self.units)))
        for row, test in zip(tested, self.tests, strict=True):
            row[test] = 1
        learnt = 1 - tested
        swapped = tested @ learnt.T
        pairs = ((tested @ tested.T) * (learnt @ learnt.T)).sum()
        return float(1 + (swapped * swapped.T).sum() / max(pairs, 1))

    @cached_property
    def _groupings(self) -> list["Scoreboard"]:
        by_time = [] if self.periods is None else [replace(self, units=self.periods, periods=None)]
        return [self, *(board for board in by_time if board.tested_units > 1)]

    def _interval(self, method: str) -> tuple[float, float]:
        by_split, resampled = self.by_split(method), self.resampled_mean(method)
        # Chance likenesses shape a fit less, the more clearly it has something to learn.
        z = (by_split.mean() - self.blind_chance) / (resampled.std() or 1e-9)
        overlap = 1 + (self.overlap - 1) / np.fmax(z / self.task.clear_z, 1)
        rows = np.concatenate(self.tests)
        return self.task.interval(
            SampledScore(
                float(by_split.mean()),
                self._variance(by_split, resampled, overlap),
                self.truth[rows],
                np.concatenate(self.scores[method]),
                self.units[rows],
                self.resampled[method],
            )
        )

    def _gain(self, method: str, other: str) -> ScoreEstimate:
        by_split, freedom = self.by_split(method) - self.by_split(other), self.tested_units - 1
        value = float(by_split.mean())
        if freedom < 1:
            return ScoreEstimate(value, -np.inf, np.inf, 1.0)
        resampled = self.resampled_mean(method) - self.resampled_mean(other)
        error = max(np.sqrt(self._variance(by_split, resampled, self.overlap)), 1e-9)
        margin = float(error * stdtrit(freedom, 1 - LEVEL))
        p = float(stdtr(freedom, -value / error))
        return ScoreEstimate(value, value - margin, value + margin, p)

    def _variance(self, by_split: np.ndarray, resampled: np.ndarray, overlap: float) -> float:
        """That of the test samples, or the spread between the splits if it is more."""
        of_samples = resampled.var() * overlap * self.tested_units / (self.tested_units - 1)
        return float(max(of_samples, by_split.var() / max(len(by_split) - 1, 1)))
