"""Censored times: Cox's partial likelihood with Breslow's ties, and the measures of a risk.

A sample's outcome is one number, its signed time: negative if it was censored.
"""

import numpy as np

from mtmkl.jit import compiled

_HORIZONS = np.linspace(0.1, 0.8, 15)  # quantiles of the times; later, too few are left to judge


def cumulative_hazard(y: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Breslow's estimate at a risk of 0: (2, distinct times), the times and its values."""
    times, at = np.unique(abs(y), return_inverse=True)
    exposed = np.bincount(at, weights * np.exp(risks))[::-1].cumsum()[::-1]
    return np.array([times, (np.bincount(at, weights * (y >= 0)) / exposed).cumsum()])


def at_times(steps: np.ndarray, times: np.ndarray, start: float = 0.0) -> np.ndarray:
    """The values of a right-continuous step function."""
    return np.r_[start, steps[1]][np.searchsorted(steps[0], times, "right")]


def expected_events(y: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A sample's event less this is its martingale residual: the slope of the log likelihood."""
    return at_times(cumulative_hazard(y, risks, weights), abs(y)) * np.exp(risks)


def survival_at(hazard: np.ndarray, risks: np.ndarray, times: np.ndarray) -> np.ndarray:
    """(samples, times): the probability of no event up to each."""
    return np.exp(-np.outer(np.exp(risks), at_times(hazard, times)))


def kaplan_meier(y: np.ndarray, of_censoring: bool = False) -> np.ndarray:
    """(3, distinct times): the times, the estimate, and Greenwood's variance of its logarithm."""
    times, at = np.unique(abs(y), return_inverse=True)
    left, events = np.bincount(at)[::-1].cumsum()[::-1], np.bincount(at, y >= 0)
    if of_censoring:  # at one time, the events come first
        left, events = np.maximum(left - events, 1), np.bincount(at, y < 0)
    variances = (events / (left * np.maximum(left - events, 1))).cumsum()
    return np.array([times, np.cumprod(1 - events / left), variances])


def horizons(y: np.ndarray) -> np.ndarray:
    """The times at which survival curves are judged. The middle one is for their calibration."""
    times = abs(y)
    earlier = times[times < times.max()]
    # Where most samples are followed to one last day, the quantiles of all would be that day.
    return np.unique(np.quantile(earlier if len(earlier) else times, _HORIZONS, method="lower"))


def integrated_brier_score(y: np.ndarray, curves: np.ndarray, times: np.ndarray) -> float:
    """Graf's, in which a sample counts by the inverse of its chance of not being censored."""
    censoring = kaplan_meier(y, of_censoring=True)
    own, then = (at_times(censoring, when, 1.0).clip(1e-12) for when in (abs(y), times))
    is_later = abs(y)[:, None] > times
    errors = np.where(is_later, (1 - curves) ** 2 / then, curves**2 * ((y >= 0) / own)[:, None])
    scores = errors.mean(axis=0)
    return float(np.trapezoid(scores, times) / np.ptp(times) if len(times) > 1 else scores[0])


def concordant_pairs(y: np.ndarray, risks: np.ndarray) -> np.ndarray:
    """(2, samples): of the pairs with each sample, the concordant ones and all comparable ones.

    A pair is comparable if one had its event while the other was still followed. Equal risks count
    as a half. The ratio of the two sums is Harrell's C.
    """
    places, had_event = 2 * np.unique(abs(y), return_inverse=True)[1] + (y < 0), 1.0 * (y >= 0)

    def pairs(ranks: np.ndarray) -> np.ndarray:
        as_earlier = had_event * _later_and_lower(places, ranks, np.ones(len(y)))
        return as_earlier + _later_and_lower(-places, ranks.max() - ranks, had_event)

    ranks = np.unique(risks, return_inverse=True)[1]
    return np.array([pairs(ranks), 2 * pairs(0 * ranks)])


@compiled
def _later_and_lower(places: np.ndarray, ranks: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each sample, the count of those with a later place and a lower rank; half if equal."""
    order, found, added = np.argsort(-places), np.zeros(len(places)), 0
    tree, equal = np.zeros(ranks.max() + 2), np.zeros(ranks.max() + 1)  # Fenwick's, of the counts
    for sample in order:
        while places[order[added]] > places[sample]:
            later = order[added]
            equal[ranks[later]] += counts[later]
            node = ranks[later] + 1
            while node < len(tree):
                tree[node] += counts[later]
                node += node & -node
            added += 1
        found[sample], node = equal[ranks[sample]] / 2, ranks[sample]
        while node:
            found[sample] += tree[node]
            node -= node & -node
    return found
