"""Kernel ridge regression on a bank's mixture of kernels, for each task."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from mtmkl.kernels.bank import Bank, WeightedBank
from mtmkl.kernels.views import View
from mtmkl.methods import weighing
from mtmkl.methods.machine import Machine
from mtmkl.methods.training import Training
from mtmkl.registry import MULTICLASS, REGRESSION
from mtmkl.solvers.held_out import RidgeFit, fit_held_out
from mtmkl.solvers.held_out_losses import fit_link
from mtmkl.solvers.held_out_weights import Weights, with_products
from mtmkl.tasks.splitting import rows_for_a_link

_FLOAT32_CONDITION = 1e5
_LEAST_SLOPE = 0.1
_FINE_STEPS_UP_TO = 2000  # items; with more the penalty matters less, and each one costs more
_FINE_STEP, _COARSE_STEP = np.log(4), np.log(32)
_NOISY_PENALTY = 3  # suits a target that is mostly noise


class Fitted(NamedTuple):
    machine: Machine
    held_out: np.ndarray
    """The training items' scores, each from a ridge regression without its group. They chose the
    weights, so they may calibrate, but no figure of merit should come from them."""


@dataclass(frozen=True, eq=False)
class Mixture(WeightedBank):
    """Against all the training items."""

    def blocks(self, views: Sequence[View]) -> Iterator[np.ndarray]:
        yield with_products(mix(self.bank.blocks(views), self.shares), self.products)

    def training_block(self) -> np.ndarray:
        return with_products(mix(self.bank.training_blocks(), self.shares), self.products)

    def machine(self, fit: RidgeFit) -> Machine:
        return Machine(self, np.ones(1), fit.coefficients, fit.intercepts)


def fit_bank(bank: Bank, weights: Weights, training: Training) -> Fitted:
    mixture = Mixture(bank, weights.kernels, weights.products)
    fit = fit_task(mixture.training_block(), weights.penalty, training)
    return Fitted(mixture.machine(fit), fit.scores)


def mix(blocks: Iterable[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """The weighted sum of the blocks, which it overwrites."""
    total = None
    for block, weight in zip(blocks, weights.tolist(), strict=True):
        block *= weight
        total = block if total is None else np.add(total, block, out=total)
    assert total is not None
    return total


def fit_task(
    kernel: np.ndarray, penalty: float, training: Training, in_haste: bool = False
) -> RidgeFit:
    targets, task = weighing.targets_of(training), training.task.name
    if task == REGRESSION and targets.shape[1] > 1:
        # One target without noise pulls the shared penalty far below what the others need.
        rise = max(np.log(_NOISY_PENALTY / penalty), 0)
        if in_haste or len(kernel) > _FINE_STEPS_UP_TO:
            steps = _COARSE_STEP * np.arange(1 + np.ceil(rise / _COARSE_STEP))
        else:
            steps = _FINE_STEP * np.arange(-2, 1 + max(np.ceil(rise / _FINE_STEP), 3))
        return _with_own_penalties(kernel, penalty, steps, training, targets)
    fit = fit_ridge(kernel, penalty, training, targets)
    return balanced(fit, training, targets) if task == MULTICLASS else fit


def fit_ridge(
    kernel: np.ndarray, penalty: float, training: Training, targets: np.ndarray
) -> RidgeFit:
    weights = weighing.ridge_weights(targets, weighing.weights_of(training), training.task.name)
    if len(kernel) * weights.max() / penalty > _FLOAT32_CONDITION:
        kernel = kernel.astype(np.float64, copy=False)
    try:
        return fit_held_out(kernel, penalty / weights, targets, weighing.groups_of(training))
    except np.linalg.LinAlgError:  # a user's kernel may be indefinite
        return fit_ridge(kernel, 4 * penalty, training, targets)


def balanced(fit: RidgeFit, training: Training, targets: np.ndarray) -> RidgeFit:
    """Least squares shrinks a rare class most. These scores are the log odds that would hold if
    all classes were equally common, so the highest gives the best balanced accuracy."""
    rows = rows_for_a_link(training.y)
    costs = weighing.costs_of(targets[rows], weighing.weights_of(training)[rows], MULTICLASS)
    link = fit_link(fit.scores[rows].T[None], targets[rows].T[None] > 0, costs.T[:1])
    slope, offsets = link.slopes[0], link.biases[0]
    if slope < _LEAST_SLOPE:  # nothing held out was recognised, as when each class has one item
        slope, offsets = _LEAST_SLOPE, offsets - _LEAST_SLOPE * fit.scores.mean(axis=0)
    return RidgeFit(
        slope * fit.coefficients, slope * fit.intercepts + offsets, slope * fit.scores + offsets
    )


def _with_own_penalties(
    kernel: np.ndarray, penalty: float, steps: np.ndarray, training: Training, targets: np.ndarray
) -> RidgeFit:
    """Each target's mean over a few penalties, weighted by their held-out likelihood.

    How far a target may stray from the shared penalty is learnt from all of them together.
    """
    fits = [fit_ridge(kernel, penalty * np.exp(step), training, targets) for step in steps]
    costs = weighing.costs_of(targets, weighing.weights_of(training), REGRESSION)
    errors = np.array([np.nansum(costs * (each.scores - targets) ** 2, axis=0) for each in fits])
    likelihoods = -np.log(errors + 1e-300).T * costs.sum(axis=0)[:, None] / 2
    priors = [-((steps / spread) ** 2) / 2 for spread in (0.25, 0.5, 1, 2, 4, 8)]
    joint = [likelihoods + prior - logsumexp(prior) for prior in priors]
    shares = softmax(max(joint, key=lambda each: logsumexp(each, axis=1).sum()), axis=1).T
    coefficients, intercepts, scores = map(np.array, zip(*fits, strict=True))
    return RidgeFit(
        (shares[:, :, None] * coefficients).sum(axis=0),
        (shares * intercepts).sum(axis=0),
        (shares[:, None] * scores).sum(axis=0),
    )
