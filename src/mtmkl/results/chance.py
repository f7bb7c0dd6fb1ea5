"""What guessing scores, and whether some scores know more than guessing does."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr

from mtmkl.evaluation.precision import average_precision


def chance_aps(truth: np.ndarray, method: str) -> list[float]:
    """Each class's mean AP by random rankings. Interpolation lifts it above the class's share."""
    return [_chance_ap((y == 1).sum(), (y == -1).sum(), method) for y in truth.T]


@cache
def _chance_ap(positives: int, negatives: int, method: str) -> float:
    if not (positives and negatives):
        return np.nan
    y, rng = np.repeat([1, -1], [positives, negatives]), np.random.default_rng(0)
    draws = int(np.clip(50_000 // len(y), 10, 200))  # long rankings vary little
    return float(np.mean([average_precision(y, rng.random(len(y)), method) for _ in range(draws)]))


def p_of_chance(
    targets: Sequence[np.ndarray],
    scores: Sequence[np.ndarray],
    units: Sequence[np.ndarray],
    overlap: float,
) -> float:
    """The one-sided p-value of 'the scores say nothing about the targets'.

    The lists have one entry a split: (test items, classes) with NaN for an unknown target, and
    each item's unit. A unit's evidence is added up over its classes and splits and counts once.
    ``overlap`` widens the variance, as `Scoreboard.overlap` explains.
    """
    across, within = [], []
    for target, score, unit in zip(targets, scores, units, strict=True):
        truth, ranks = pd.DataFrame(target, unit), pd.DataFrame(score, unit)
        ranks = ranks.where(truth.notna()).rank(pct=True)
        truth = (truth - truth.mean()) / truth.std()
        across.append((truth * (ranks - ranks.mean())).sum(axis=1))
        within.append((truth * (ranks - ranks.groupby(level=0).transform("mean"))).sum(axis=1))

    # Divided by its own size, the sum cannot be made large by a lucky item or two.
    evidence = pd.concat(across).groupby(level=0).sum()
    p = ndtr(-evidence.sum() / (np.sqrt(overlap * (evidence**2).sum()) or 1))
    # A few groups are too few for that test, but each may hold plenty of evidence within it.
    evidence = pd.concat(within).groupby(level=0).sum().round(9)
    evidence = evidence[evidence != 0]
    if len(evidence) < 2:
        return float(p)
    t = evidence.mean() / (max(evidence.sem(), 1e-9) * overlap**0.5)
    return float(min(2 * p, 2 * stdtr(len(evidence) - 1, -t), 1))
