"""The methods' scores on the splits' test items, and how far they can be trusted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from mtmkl.evaluation import bootstrap
from mtmkl.results.chance import chance_aps, p_of_chance
from mtmkl.results.measures import rate_classes, resampled_scores, targets_of
from mtmkl.tasks import Multilabel, Task

FEWEST_RESAMPLES = 300
MOST_DRAWS = 30_000_000  # of an item, over all resamples
LEVEL = (1 - bootstrap.COVERAGE) / 2  # of a one-sided test, which then agrees with the interval


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, and the one-sided p-value of its being no more than 0."""

    value: float
    low: float
    high: float
    p: float


@dataclass(frozen=True, eq=False)
class Scoreboard:
    task: Task
    truth: np.ndarray
    """(items, classes), as in `Labels`."""
    units: np.ndarray
    """(items,): the group of each; items of one group count as one piece of evidence."""
    tests: Sequence[np.ndarray]
    """The test items of each split."""
    scores: Mapping[str, Sequence[np.ndarray]]
    """For each method and split, (test items, classes)."""
    is_cross_validated: bool = False
    """Whether the one list of test items was scored fold by fold, each by a fit on the rest."""
    resamples: int = 0
    seed: int = 0
    _rated: dict[str, np.ndarray] = field(default_factory=dict, init=False)
    _resampled: dict[str, np.ndarray] = field(default_factory=dict, init=False)

    def by_class(self, method: str) -> np.ndarray:
        """(splits, classes): AP or R², or NaN; for multiclass one column, of balanced accuracy."""
        if method not in self._rated:
            pairs = zip(self.tests, self.scores[method], strict=True)
            rated = [rate_classes(self.task, self.truth[test], each) for test, each in pairs]
            self._rated[method] = np.array(rated)
        return self._rated[method]

    def by_split(self, method: str) -> np.ndarray:
        return bootstrap.mean_of_splits(self.by_class(method).T)

    def resampled(self, method: str) -> np.ndarray:
        """(classes, resamples), as a mean over the splits."""
        if method not in self._resampled:
            self._resampled[method] = bootstrap.mean_of_splits(
                [
                    resampled_scores(self.task, self.truth[at], each, self._counts[at])
                    for at, each in zip(self.tests, self.scores[method], strict=True)
                ]
            )
        return self._resampled[method]

    def resampled_mean(self, method: str) -> np.ndarray:
        """A class that a resample lost counts with its usual score, so as not to move the mean."""
        scores = self.resampled(method)
        usual = bootstrap.mean_of_splits(scores.T)[:, None]
        return bootstrap.mean_of_splits(np.where(np.isnan(scores), usual, scores))

    def score(self, method: str) -> Estimate:
        found = self._estimate(self.by_split(method), self.resampled_mean(method))
        low = found.low
        if self.task.name != "regression":  # no error among a few items is no proof of perfection
            low = float(np.clip(low, 0, LEVEL ** (1 / self.tested_units)))
        return Estimate(found.value, low, min(found.high, 1), found.p)

    def gain(self, method: str, other: str) -> Estimate:
        return self._estimate(
            self.by_split(method) - self.by_split(other),
            self.resampled_mean(method) - self.resampled_mean(other),
        )

    @cached_property
    def chance(self) -> float:
        """The score of random guesses; for a regression, of always saying the mean."""
        if not isinstance(self.task, Multilabel):
            return 0.0 if self.task.name == "regression" else 1 / self.truth.shape[1]
        by_split = [
            chance_aps(self.truth[test], self.task.average_precision) for test in self.tests
        ]
        return float(bootstrap.mean_of_splits(np.transpose(by_split)).mean())

    def beats_chance(self, method: str) -> bool:
        return bool(self.by_split(method).mean() > self.chance and self.p_of_chance(method) < LEVEL)

    def beats(self, method: str, other: str) -> bool:
        return self.gain(method, other).p < LEVEL

    def p_of_chance(self, method: str) -> float:
        targets = [targets_of(self.task.name, self.truth[test]) for test in self.tests]
        units = [self.units[test] for test in self.tests]
        return p_of_chance(targets, self.scores[method], units, self.overlap)

    @cached_property
    def tested_units(self) -> int:
        return len(np.unique(self.units[np.concatenate(self.tests)]))

    @cached_property
    def overlap(self) -> float:
        """The factor, from 1 to 2, by which resampling the test items understates a variance.

        If item i is tested on a model that learnt from j, and in another split j on one that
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
    def _counts(self) -> np.ndarray:
        resamples = max(min(self.resamples, MOST_DRAWS // len(self.units)), FEWEST_RESAMPLES)
        return bootstrap.draw_counts(self.units, resamples, np.random.default_rng(self.seed))

    def _estimate(self, by_split: np.ndarray, resampled: np.ndarray) -> Estimate:
        """The error is that of the test items, or the spread between the splits if it is more."""
        value, freedom = float(by_split.mean()), self.tested_units - 1
        if freedom < 1:
            return Estimate(value, -np.inf, np.inf, 1.0)
        of_items = resampled.var() * self.overlap * self.tested_units / freedom
        of_splits = by_split.var() / max(len(by_split) - 1, 1)
        error = max(float(np.sqrt(max(of_items, of_splits))), 1e-9)
        reach = error * float(stdtrit(freedom, 1 - LEVEL))
        return Estimate(value, value - reach, value + reach, float(stdtr(freedom, -value / error)))
