"""A fit on landmarks, averaged with an exact fit on a subsample.

Landmarks see every row, but blur what is finer than their spacing, and more rows do not mend that.
An exact fit has the detail. With both, a model keeps it beyond the switch.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mtmkl.kernels.blocks import row_slices, some_rows
from mtmkl.kernels.views import View, eligible
from mtmkl.methods.auto.bank import Bank
from mtmkl.methods.auto.exact import ridge_fit
from mtmkl.methods.auto.fused import FusedBank
from mtmkl.methods.auto.on_device import on_device
from mtmkl.methods.auto.reweighting import reweighted
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.held_out import RidgeFit
from mtmkl.solvers.scoring import float32_units

LEAST_GAIN = 0.005  # of the held-out squared error; less is not worth the slower predictions
_CLEAR_Z = 2  # standard errors; a target that few of the subsample have keeps its own fit
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class StackedKernels:
    """After the landmarks, a block has a column for each sample of the exact fit."""

    on_landmarks: FusedBank
    on_subsample: FusedBank

    @property
    def bank(self) -> Bank:
        return self.on_landmarks.bank

    @property
    def names(self) -> list[str]:
        return self.bank.names

    def named_weights(self, weights: np.ndarray) -> np.ndarray:
        return self.on_landmarks.named_weights(weights)

    def blocks(self, views: Sequence[View]) -> Iterator[np.ndarray]:
        yield np.hstack([*self.on_landmarks.blocks(views), *self.on_subsample.blocks(views)])


def with_exact_fit(
    kernels: FusedBank, fit: RidgeFit, penalty: float | None, training: TrainingSet
) -> tuple[FusedBank | StackedKernels, RidgeFit]:
    """Stacking: the held-out scores of both fits decide the exact one's weight."""
    rows = some_rows(np.flatnonzero(eligible(training.views)), training.settings.exact_samples)
    if penalty is None or len(rows) <= len(kernels.bank.views[0]):
        return kernels, fit
    subsample = replace(training.only(rows), groups=training.group_numbers[rows], order=None)
    bank = kernels.bank.among([view.compacted() for view in subsample.views])
    own = FusedBank(bank, kernels.weights, kernels.products)
    with (device := training.device).in_use():
        kernel = on_device(own, device)
        exact = ridge_fit(kernel.training_block(), penalty, subsample)
    mix = partial(_least_squares_mix, fit.scores[rows], exact.scores, training.task.is_exclusive)
    weights, gain = reweighted(subsample, mix)
    if gain < LEAST_GAIN:
        return kernels, fit

    scores = fit.scores.copy()
    scores[rows] = exact.scores
    # The exact fit has no held-out score for a row whose group it has seen in other rows.
    groups, units = training.group_numbers, float32_units(exact.coefficients.T)
    unseen = np.flatnonzero(~np.isin(groups, groups[rows]))
    with device.in_use():
        coefficients = device.put((exact.coefficients.T / units).astype(np.float32))
        for part in row_slices(range(len(unseen))):
            some = unseen[part]
            (block,) = kernel.blocks(training.samples(some).views)
            scores[some] = device.get(block @ coefficients) * units + exact.intercepts
    parts = fit.times(1 - weights), exact._replace(scores=scores).times(weights)
    coefficients, intercepts, both = zip(*parts, strict=True)
    stacked = RidgeFit(np.hstack(coefficients), np.add(*intercepts), np.add(*both))
    return StackedKernels(kernels, own), stacked


def _least_squares_mix(
    first: np.ndarray, second: np.ndarray, is_shared: bool, targets: np.ndarray, costs: np.ndarray
) -> tuple[tuple[np.ndarray, float], np.ndarray]:
    """Each column's weight for the second scores, the fraction of error saved, and the mixture.

    The targets are regressed on both, so that neither wins just by being better calibrated.
    """
    # Otherwise one row with a wild value would decide.
    first, second = np.clip([first, second], np.fmin.reduce(targets), np.fmax.reduce(targets))
    costs = costs[:, None] * ~np.isnan(targets)
    values = np.nan_to_num([first, second, targets]) / float32_units(targets)
    values -= (costs * values).sum(axis=1, keepdims=True) / (costs.sum(axis=0) + _TINY)
    values *= np.sqrt(costs)
    values = values.reshape(3, -1, 1) if is_shared else values

    # By Frisch and Waugh: what the first scores leave of the targets, on what they leave of these.
    slopes = (values[0] * values[1:]).sum(axis=1) / ((values[0] ** 2).sum(axis=0) + _TINY)
    news, errors = values[1:] - slopes[:, None] * values[0]
    agreements = (news * errors).sum(axis=0)
    is_clear = agreements > _CLEAR_Z * np.linalg.norm(news * errors, axis=0)
    of_second = is_clear * agreements / ((news**2).sum(axis=0) + _TINY)
    of_first = np.maximum(slopes[1] - of_second * slopes[0], 0)
    weights = np.broadcast_to(of_second / (of_first + of_second + _TINY), first.shape[1])
    gains = of_second * agreements / ((errors**2).sum(axis=0) + _TINY)
    return (weights, gains.mean()), first + weights * (second - first)
