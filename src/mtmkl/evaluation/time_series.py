"""Samples that have an order in time: how long they stay alike, and the naive forecasts."""

import numpy as np

from mtmkl.evaluation.tasks import Task

FEWEST_PERIODS = 10
_SIGNIFICANT = 2.0  # standard errors of the autocorrelation, pooled over the first lags
_FIRST_LAGS, _MOST_COLUMNS = 5, 32
_RECENT = 0.1  # of the training samples
FORECASTS = ("the mean", "the last value", "the recent mean", "the trend")


def periods(order: np.ndarray, targets: np.ndarray) -> np.ndarray | None:
    """Runs of consecutive samples, long enough to count as independent of each other.

    None if the targets have no autocorrelation. Samples with one date stay together.
    """
    by_time, count = np.argsort(order, kind="stable"), len(order)
    series = _centred(targets[by_time, :_MOST_COLUMNS])
    spectrum = abs(np.fft.rfft(series / (series.std(axis=0) + 1e-300), 2 * count, axis=0)) ** 2
    covariances = np.fft.irfft(spectrum.sum(axis=1))[:count]
    correlations = covariances[1:] / (covariances[0] or 1)
    first = correlations[:_FIRST_LAGS]
    if count < 2 * FEWEST_PERIODS or first.sum() < _SIGNIFICANT * np.sqrt(len(first) / count):
        return None
    # The integrated autocorrelation time, up to the first pair of lags whose sum is not positive.
    memory = 1 + 2 * correlations[: np.argmax(correlations[:-1] + correlations[1:] <= 0)].sum()
    length = np.clip(3 * memory, 1, count / FEWEST_PERIODS)
    return (np.searchsorted(order[by_time], order) / length).astype(int)


def naive_forecasts(
    task: Task, y: np.ndarray, order: np.ndarray, train: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """(forecasts, test samples, classes). They know the model's targets, and no feature."""
    targets, times = task.targets(y[train]), order[train] - order[train].mean()
    deviations = _centred(targets)
    mean = np.nan_to_num(np.fmax.reduce(targets - deviations, axis=0))
    last, recent = (
        mean + deviations[times >= np.quantile(times, 1 - share)].mean(axis=0)
        for share in (0, _RECENT)
    )
    slopes = times @ deviations / ((times**2).sum() or 1)
    trend = recent + np.outer(order[test] - np.quantile(order[train], 1 - _RECENT / 2), slopes)
    return np.array(np.broadcast_arrays(mean, last, recent, trend))


def _centred(targets: np.ndarray) -> np.ndarray:
    """With 0 for a missing value."""
    known = np.maximum((~np.isnan(targets)).sum(axis=0), 1)
    return np.nan_to_num(targets - np.nansum(targets, axis=0) / known)
