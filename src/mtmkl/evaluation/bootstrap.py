"""Bootstrap confidence intervals, from resamples of the test samples."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

COVERAGE = 0.95


def draw_counts(groups: np.ndarray, resamples: int, rng: np.random.Generator) -> np.ndarray:
    """How often each sample is in each resample, (samples, resamples). A group is drawn whole.

    Splits share their samples, so all of them must use the same counts. Otherwise ten splits of
    one data set would pass for ten data sets.
    """
    names, group_of = np.unique(groups, return_inverse=True)
    counts = np.empty((len(names), resamples), np.uint8)
    for column in counts.T:
        column[:] = np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))
    return counts[group_of]


def resampled_ap(y: np.ndarray, scores: np.ndarray, counts: np.ndarray, method: str) -> np.ndarray:
    """`average_precision` with each sample repeated as a column of `counts` says.

    NaN where a resample has no positive.
    """
    order = np.flatnonzero(y)[np.argsort(-scores[y != 0], kind="stable")]
    ranked, positives = -scores[order], np.flatnonzero(y[order] == 1)
    # Precision peaks only where a run of equal scores with a positive in it ends.
    ends = np.unique(np.searchsorted(ranked, ranked[positives], side="right"))
    seen = _running_totals(counts[order], ends)
    hits = _running_totals(counts[order[positives]], np.searchsorted(positives, ends))
    precision = hits / np.maximum(seen, 1)
    interpolated = np.maximum.accumulate(precision[::-1])[::-1]

    total = hits[-1]
    if method == "voc2010":
        ap = (np.diff(hits, axis=0, prepend=0) * interpolated).sum(axis=0) / np.maximum(total, 1)
    else:
        firsts = np.array([(10 * hits < tenths * total).sum(axis=0) for tenths in range(11)])
        ap = np.take_along_axis(interpolated, firsts, axis=0).mean(axis=0)
    return np.where(total > 0, ap, np.nan)


def _running_totals(rows: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The sum of ``rows[:end]`` for each of the rising ``ends``."""
    pieces = np.split(rows, ends)[:-1]
    return np.cumsum([piece.sum(axis=0, dtype=np.int32) for piece in pieces], axis=0)


def mean_of_splits(resampled: ArrayLike) -> np.ndarray:
    """The mean along the first axis, over the splits in which a resample kept a positive."""
    with warnings.catch_warnings(action="ignore"):  # NaN if it kept one in none of them
        return np.nanmean(np.asarray(resampled), axis=0)


def interval(estimate: float, resampled: np.ndarray) -> tuple[float, float]:
    """The percentile interval, moved to the estimate: repeated samples bias interpolated AP up."""
    errors = resampled - np.nanmean(resampled)
    low, high = estimate + np.nanquantile(errors, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
    return float(low), float(high)


def p_value(estimate: float, resampled: np.ndarray) -> float:
    """The two-sided probability of an estimate this far from 0, were the truth 0."""
    errors = resampled[~np.isnan(resampled)] - np.nanmean(resampled)
    return float((1 + (abs(errors) >= abs(estimate)).sum()) / (1 + len(errors)))
