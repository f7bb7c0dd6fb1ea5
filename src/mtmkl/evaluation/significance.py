"""Paired t-tests between methods, and Holm's correction for many tests."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr

SIGNIFICANCE_LEVEL = 0.05
ROUNDING_NOISE = 1e-12


class PairedTest(NamedTuple):
    """Two-sided tests of a mean difference. Where there can be none, ``note`` says why."""

    splits: int
    splits_won: int
    difference: float
    t: float | None = None
    p: float | None = None
    t_corrected: float | None = None
    p_corrected: float | None = None
    note: str | None = None
    t_corrected_train_only: float | None = None
    p_corrected_train_only: float | None = None


def paired_test(differences: ArrayLike, train: float, validation: float, test: float) -> PairedTest:
    """Test whether one method's score minus another's, one value a split, has mean zero.

    Random splits of one data set, here with parts of these sizes, share most of their samples, so
    the plain test is too sure of itself. Nadeau and Bengio's correction widens the variance of the
    mean from s²/n to s²(1/n + n₂/n₁), for a method that is given n₁ samples and tested on n₂
    others. Ours choose their settings on the validation samples, so n₁ includes those. Leaving them
    out is the stricter reading, which is given beside it.
    """
    differences = np.asarray(differences, dtype=float)
    n_splits, mean = len(differences), float(differences.mean())
    won = int((differences > ROUNDING_NOISE).sum())
    if n_splits < 2:
        return PairedTest(n_splits, won, mean, note="one split allows no test")
    spread = float(differences.std(ddof=1))
    if spread < ROUNDING_NOISE:
        return PairedTest(n_splits, won, mean, note="the difference is the same in every split")

    def t_and_p(overlap: float) -> tuple[float, float]:
        t = mean / (spread * (1 / n_splits + overlap) ** 0.5)
        return t, 2 * float(stdtr(n_splits - 1, -abs(t)))

    corrected, train_only = t_and_p(test / (train + validation)), t_and_p(test / train)
    return PairedTest(n_splits, won, mean, *t_and_p(0), *corrected, None, *train_only)


def disagree(p: ArrayLike, other_p: ArrayLike) -> np.ndarray:
    """Where one p-value is significant and the other is not."""
    return np.less(p, SIGNIFICANCE_LEVEL) != np.less(other_p, SIGNIFICANCE_LEVEL)


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's adjustment, which bounds the probability that any test errs. NaN is no test."""
    p = np.asarray(p_values, dtype=float)
    tested = np.flatnonzero(~np.isnan(p))
    order = tested[np.argsort(p[tested])]
    adjusted = p.copy()
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
