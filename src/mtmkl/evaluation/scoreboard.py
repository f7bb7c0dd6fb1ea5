"""The methods' scores on the splits' test samples, and how far they can be trusted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr, stdtrit

from mtmkl.evaluation import bootstrap
from mtmkl.evaluation.tasks import Task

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

    @cached_property
    def by_class(self) -> dict[str, np.ndarray]:
        """By method, (splits, classes): the metric, or NaN. One column, if all classes share it."""
        truths = [self.truth[test] for test in self.tests]
        return {
            method: np.array(list(map(self.task.score_where_defined, truths, scores)))
            for method, scores in self.scores.items()
        }

    def by_split(self, method: str) -> np.ndarray:
        return bootstrap.mean_of_splits(self.by_class[method].T)

    @cached_property
    def resampled(self) -> dict[str, np.ndarray]:
        """By method, (classes, resamples), as a mean over the splits."""
        resamples = max(min(self.resamples, MOST_DRAWS // len(self.units)), FEWEST_RESAMPLES)
        counts = bootstrap.draw_counts(self.units, resamples, np.random.default_rng(self.seed))
        resample, found = self.task.resampled_scores, {}
        for method, by_split in self.scores.items():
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
        found = self._estimate(self.by_split(method), self.resampled_mean(method))
        low = found.low
        if self.task.has_classes:  # no error among a few samples is no proof of perfection
            low = float(np.clip(low, 0, LEVEL ** (1 / self.tested_units)))
        return replace(found, low=low, high=min(found.high, 1))

    def gain(self, method: str, other: str) -> ScoreEstimate:
        return self._estimate(
            self.by_split(method) - self.by_split(other),
            self.resampled_mean(method) - self.resampled_mean(other),
        )

    @cached_property
    def chance(self) -> float:
        """The score of a model that knows nothing."""
        by_split = [self.task.chance(self.truth[test]) for test in self.tests]
        return float(bootstrap.mean_of_splits(np.transpose(by_split)).mean())

    def beats_chance(self, method: str) -> bool:
        return bool(self.by_split(method).mean() > self.chance and self.p_of_chance(method) < LEVEL)

    def beats(self, method: str, other: str) -> bool:
        return self.gain(method, other).p < LEVEL

    def p_of_chance(self, method: str) -> float:
        """The one-sided p-value of 'the scores say nothing about the targets'.

        A unit's evidence is added up over its classes and splits, and counts once.
        """
        across, within = [], []
        for test, scores in zip(self.tests, self.scores[method], strict=True):
            truth = pd.DataFrame(self.task.outcomes(self.truth[test]), self.units[test])
            ranks = pd.DataFrame(scores, truth.index).where(truth.notna()).rank(pct=True)
            truth = (truth - truth.mean()) / truth.std()
            across.append((truth * (ranks - ranks.mean())).sum(axis=1))
            within.append((truth * (ranks - ranks.groupby(level=0).transform("mean"))).sum(axis=1))

        # Divided by its own size, the sum cannot be made large by one or two samples.
        evidence = pd.concat(across).groupby(level=0).sum()
        p = ndtr(-evidence.sum() / (np.sqrt(self.overlap * (evidence**2).sum()) or 1))
        # A few groups are too few for that test, but each may hold plenty of evidence within it.
        evidence = pd.concat(within).groupby(level=0).sum().round(9)
        evidence = evidence[evidence != 0]
        if len(evidence) < 2:
            return float(p)
        t = evidence.mean() / (max(evidence.sem(), 1e-9) * self.overlap**0.5)
        return float(min(2 * p, 2 * stdtr(len(evidence) - 1, -t), 1))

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

    def _estimate(self, by_split: np.ndarray, resampled: np.ndarray) -> ScoreEstimate:
        """The error is that of the test samples, or the spread between the splits if it is more."""
        value, freedom = float(by_split.mean()), self.tested_units - 1
        if freedom < 1:
            return ScoreEstimate(value, -np.inf, np.inf, 1.0)
        of_samples = resampled.var() * self.overlap * self.tested_units / freedom
        of_splits = by_split.var() / max(len(by_split) - 1, 1)
        error = max(float(np.sqrt(max(of_samples, of_splits))), 1e-9)
        margin = error * float(stdtrit(freedom, 1 - LEVEL))
        p = float(stdtr(freedom, -value / error))
        return ScoreEstimate(value, value - margin, value + margin, p)
