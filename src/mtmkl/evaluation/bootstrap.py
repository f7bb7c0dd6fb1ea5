"""Bootstrap confidence intervals, from resamples of the test samples."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from mtmkl.jit import compiled
from mtmkl.kernels.blocks import row_slices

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
    order = np.flatnonzero(y)[np.argsort(scores[y != 0])]
    return _resampled_ap(order, y == 1, scores.astype(float), counts, method != "voc2010")


@compiled
def _resampled_ap(
    order: np.ndarray,
    is_positive: np.ndarray,
    scores: np.ndarray,
    counts: np.ndarray,
    in_tenths: bool,
) -> np.ndarray:
    """From the lowest score up, since the interpolated precision is the best at any lower one."""
    seen, total = np.zeros(counts.shape[1], np.int32), np.zeros(counts.shape[1], np.int32)
    for sample in order:
        seen += counts[sample]
        if is_positive[sample]:
            total += counts[sample]
    hits, best, area = total.copy(), np.zeros(len(total)), np.zeros(len(total))
    tied_seen, tied_hits, tied_score = seen.copy(), total.copy(), np.nan
    for sample in order:
        if scores[sample] != tied_score:  # equal scores share one precision
            tied_score = scores[sample]
            for at in range(len(total)):
                tied_seen[at], tied_hits[at] = seen[at], hits[at]
        seen -= counts[sample]
        if is_positive[sample]:
            for at, count in enumerate(counts[sample]):
                best[at] = max(best[at], tied_hits[at] / max(tied_seen[at], 1))
                above, below = 10 * hits[at] / total[at], 10 * (hits[at] - count) / total[at]
                if in_tenths:
                    above, below = np.floor(above), np.floor(below)
                area[at] += best[at] * (above - below)
                hits[at] -= count
    return (area + best) / 11 if in_tenths else area / 10


def resampled_sums(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """From (samples, k) to (k, resamples). As floats, all the counts might not fit in memory."""
    parts = row_slices(range(len(counts)))
    total = np.zeros((values.shape[1], counts.shape[1]))
    return sum((values[rows].T @ counts[rows].astype(float) for rows in parts), total)


def mean_of_splits(resampled: ArrayLike) -> np.ndarray:
    """The mean along the first axis, over the splits in which a resample kept a positive."""
    with warnings.catch_warnings(action="ignore"):  # NaN if it kept one in none of them
        return np.nanmean(np.asarray(resampled), axis=0)


def interval(estimate: float, resampled: np.ndarray) -> tuple[float, float]:
    """The percentile interval, moved to the estimate: repeated samples bias interpolated AP up."""
    if np.isnan(estimate):
        return np.nan, np.nan
    errors = resampled - np.nanmean(resampled)
    low, high = estimate + np.nanquantile(errors, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
    return float(low), float(high)


def p_value(estimate: float, resampled: np.ndarray) -> float:
    """The two-sided probability of an estimate this far from 0, were the truth 0."""
    if np.isnan(estimate):
        return np.nan
    errors = resampled[~np.isnan(resampled)] - np.nanmean(resampled)
    return float((1 + (abs(errors) >= abs(estimate)).sum()) / (1 + len(errors)))
