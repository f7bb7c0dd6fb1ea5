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


def paired_test(differences: ArrayLike, test_to_train: float) -> PairedTest:
    """Test whether one method's score minus another's, one value a split, has mean zero.

    Random splits of one data set share most of their samples, so the plain test is too sure of
    itself. Nadeau and Bengio's correction widens the variance of the mean from s²/n to
    s²(1/n + ``test_to_train``), the ratio of test samples to training samples.
    """
    differences = np.asarray(differences, dtype=float)
    n_splits, mean = len(differences), float(differences.mean())
    won = int((differences > ROUNDING_NOISE).sum())
    if n_splits < 2:
        return PairedTest(n_splits, won, mean, note="one split allows no test")
    spread = float(differences.std(ddof=1))
    if spread < ROUNDING_NOISE:
        return PairedTest(n_splits, won, mean, note="the difference is the same in every split")

    t = mean / (spread * (1 / n_splits) ** 0.5)
    t_corrected = mean / (spread * (1 / n_splits + test_to_train) ** 0.5)
    p, p_corrected = (2 * float(stdtr(n_splits - 1, -abs(value))) for value in (t, t_corrected))
    return PairedTest(n_splits, won, mean, t, p, t_corrected, p_corrected)


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's adjustment, which bounds the probability that any test errs. NaN is no test."""
    p = np.asarray(p_values, dtype=float)
    tested = np.flatnonzero(~np.isnan(p))
    order = tested[np.argsort(p[tested])]
    adjusted = p.copy()
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
