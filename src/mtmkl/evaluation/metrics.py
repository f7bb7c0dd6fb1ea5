"""Balanced accuracy, PASCAL VOC's average precision, and how a metric is named and shown."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mtmkl.errors import InputError

METHODS = ("voc2009", "voc2010")


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    meaning: str
    """It completes the sentence 'The score is …'."""

    @property
    def name_in_text(self) -> str:
        return self.title.lower() if self.title[1].islower() else self.title

    def show_interval(self, score: Mapping[str, Any]) -> str:
        """From ``score``, ``low`` and ``high``, which is None where there is no interval."""
        if score["low"] is None:
            return self.show(score["score"])
        value, low, high = (self.show(score[key]) for key in ("score", "low", "high"))
        return f"{value} (95% CI {low} to {high})"

    def show(self, value: float, digits: int = 2) -> str:
        if digits == 2 and 0.0005 < min(value, 1 - value) <= 0.005:  # neither nothing nor perfect
            digits = 3
        return f"{value:z.{digits}f}".replace("-", "−")

    def show_finely(self, value: float) -> str:
        return self.show(value, 3)


def mean_class_accuracy(labels: np.ndarray, predictions: np.ndarray) -> float:
    """The mean, over the classes that occur in ``labels``, of their recall."""
    totals = np.bincount(labels)
    hits = np.bincount(labels, weights=labels == predictions)
    return float(np.mean(hits[totals > 0] / totals[totals > 0]))


def roc_auc(y: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each column of labels in {1, −1, 0}; NaN for one that lacks a sign."""
    positives, negatives = (pd.Series((y == sign).sum(axis=0)) for sign in (1, -1))
    ranks = pd.DataFrame(scores).where(y != 0).rank()
    return ((ranks.where(y == 1).mean() - (positives + 1) / 2) / negatives).to_numpy()


def average_precision(
    y: ArrayLike, scores: ArrayLike, method: str = "voc2009", sample_weight: ArrayLike | None = None
) -> float:
    """Return the average precision of a ranking, between 0 and 1.

    Parameters
    ----------
    y : (n,) in {1, -1, 0}
        Positive, negative, or ignored (VOC's "difficult").
    scores : (n,)
        Higher means more likely positive. Equal scores enter the ranking together, so the
        result does not depend on the order of the rows.
    method : "voc2009" or "voc2010"
        The mean of the interpolated precision at the recalls 0, 0.1, ..., 1, or the whole area
        under it.
    sample_weight : (n,), optional
        Positive; a weight of 2 counts a row twice.
    """
    if method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}.")
    is_positive, scores = _judged_rows(np.asarray(y), np.asarray(scores, dtype=np.float64))

    order = np.argsort(-scores)
    weights = np.broadcast_to(1 if sample_weight is None else sample_weight, np.shape(y))
    weights = weights[np.asarray(y) != 0][order]
    ranked = scores[order]
    last_of_tie = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    hits = np.cumsum(is_positive[order] * weights)[last_of_tie]
    precision = hits / np.cumsum(weights)[last_of_tie]
    interpolated = np.maximum.accumulate(precision[::-1])[::-1]

    n_positives = hits[-1]
    if method == "voc2010":
        return float(np.diff(hits, prepend=0) @ interpolated / n_positives)
    # Compared as integers: in floating point a recall of 3/10 falls short of 3 * 0.1.
    first_at_recall = np.searchsorted(10 * hits, np.arange(11) * n_positives)
    return float(interpolated[first_at_recall].mean())


def chance_aps(y: np.ndarray, method: str) -> np.ndarray:
    """Each class's mean AP by random rankings. Interpolation lifts it above the prevalence."""
    return np.array([_chance_ap((signs == 1).sum(), (signs == -1).sum(), method) for signs in y.T])


@cache
def _chance_ap(positives: int, negatives: int, method: str) -> float:
    if not (positives and negatives):
        return np.nan
    y, rng = np.repeat([1, -1], [positives, negatives]), np.random.default_rng(0)
    draws = int(np.clip(50_000 // len(y), 10, 200))  # long rankings vary little
    return float(np.mean([average_precision(y, rng.random(len(y)), method) for _ in range(draws)]))


def _judged_rows(y: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Check the arguments and drop the ignored rows."""
    if y.ndim != 1 or y.shape != scores.shape:
        raise InputError(
            f"y and scores must both have shape (n,), not {y.shape} and {scores.shape}."
        )
    is_positive = y == 1
    is_judged = is_positive | (y == -1)
    if not (is_judged | (y == 0)).all():
        raise InputError("y may hold only 1 (positive), -1 (negative) and 0 (ignored).")
    if not is_positive.any():
        raise InputError("Average precision needs at least one positive, and y has none.")
    if np.array_equal(is_positive, is_judged) and not is_judged.all():
        raise InputError(
            "y has no negative: 0 means 'ignore this row'. For 0/1 labels pass 2 * y - 1."
        )
    scores = scores[is_judged]
    if np.isnan(scores).any():
        raise InputError("scores contain NaN, which has no place in a ranking.")
    return is_positive[is_judged], scores
