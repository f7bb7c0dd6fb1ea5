"""The exact back end: kernel ridge regression against all the training samples."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from mtmkl.errors import InputError
from mtmkl.evaluation.splitting import rows_for_a_link
from mtmkl.methods.auto.bank import WeightedBank
from mtmkl.methods.auto.covariates import with_fixed_effects, with_offsets
from mtmkl.methods.auto.duplicates import without_duplicates
from mtmkl.methods.auto.fused import FusedBank
from mtmkl.methods.auto.kernel_weights import bank_of, learn_bank_weights
from mtmkl.methods.auto.on_device import on_device
from mtmkl.methods.auto.reweighting import reweighted
from mtmkl.methods.model import KernelModel
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.devices import CPU, Array, device_of
from mtmkl.solvers.held_out import RidgeFit, fit_held_out, held_out_bytes
from mtmkl.solvers.losses import fit_link

_LARGE = 2000  # samples, from which compiled kernels and a float32 inverse save seconds
# Samples over the penalty. At the second, float32 moves the scores by under 1% of their error.
_FLOAT32_CONDITION, _FLOAT32_CONDITION_IF_LARGE = 1e5, 2e6
_LEAST_SLOPE = 0.1
_FINE_STEPS_UP_TO = 2000  # samples; with more the penalty matters less, and each one costs more
_FINE_STEP, _COARSE_STEP = np.log(4), np.log(32)
_NOISY_PENALTY = 3  # suits a target that is mostly noise


class Fitted(NamedTuple):
    model: KernelModel
    held_out: np.ndarray
    """The training samples' scores, each from a ridge regression without its group. They chose the
    weights, so they may calibrate, but no figure of merit should come from them."""
    training: TrainingSet

    @property
    def is_low_rank(self) -> bool:
        """Whether some of the model rests on fewer samples than it was fitted to."""
        return len(self.model.kernels.bank.views[0]) < len(self.held_out)  # type: ignore[attr-defined]


def fit_exact(training: TrainingSet, is_linear: bool) -> Fitted:
    training = with_offsets(without_duplicates(training))
    bank = bank_of(training, is_linear)
    weights = with_fixed_effects(bank, learn_bank_weights(bank, training, is_linear), training)
    kind = FusedBank if len(training.y) > _LARGE else WeightedBank
    kernel = kind(bank, weights.kernels, weights.products)
    with (device := training.device).in_use():
        fit = fit_task(on_device(kernel, device).training_block(), weights.penalty, training)
    return Fitted(kernel.model(fit), fit.scores, training)


def check_device_memory(training: TrainingSet) -> None:
    """Refuses an exact fit that a GPU cannot hold. The host's memory is judged by the plan."""
    if (device := training.device) is CPU:
        return
    needed, free = held_out_bytes(training.targets, training.group_numbers), device.free_bytes()
    if needed > free:
        raise InputError(
            f"An exact fit on {len(training.y):,} samples needs {needed / 1e9:.1f} GB on the "
            f"device {device.name!r}, which has {free / 1e9:.1f} GB free. Set landmarks."
        )


def fit_task(
    kernel: Array, penalty: float, training: TrainingSet, coarse_grid: bool = False
) -> RidgeFit:
    fit = ridge_fit(kernel, penalty, training, coarse_grid)
    return balanced(fit, training) if training.task.is_exclusive else fit


def ridge_fit(
    kernel: Array, penalty: float, training: TrainingSet, coarse_grid: bool = False
) -> RidgeFit:
    targets, task = training.targets, training.task
    if not task.has_classes and targets.shape[1] > 1:
        # One target without noise pulls the shared penalty far below what the others need.
        rise = max(np.log(_NOISY_PENALTY / penalty), 0)
        if coarse_grid or len(kernel) > _FINE_STEPS_UP_TO:
            steps = _COARSE_STEP * np.arange(1 + np.ceil(rise / _COARSE_STEP))
        else:
            steps = _FINE_STEP * np.arange(-2, 1 + max(np.ceil(rise / _FINE_STEP), 3))
        return _with_own_penalties(kernel, penalty, steps, training)

    def solve(targets: np.ndarray, weights: np.ndarray) -> tuple[RidgeFit, np.ndarray]:
        fit = _ridge_on(kernel, penalty / weights, training, targets)
        return fit, targets - fit.coefficients.T * (penalty / weights)[:, None]

    return reweighted(training, solve)


def _ridge_on(
    kernel: Array, penalties: np.ndarray, training: TrainingSet, targets: np.ndarray
) -> RidgeFit:
    bound = _FLOAT32_CONDITION_IF_LARGE if len(kernel) > _LARGE else _FLOAT32_CONDITION
    float64 = device_of(kernel).xp.float64
    dtype = float64 if len(kernel) / penalties.min() > bound else kernel.dtype
    while np.isfinite(penalties).all():
        try:
            return fit_held_out(kernel, penalties, targets, training.group_numbers, dtype)
        except np.linalg.LinAlgError:  # by rounding, or since a user's kernel is indefinite
            dtype, penalties = float64, penalties * (4 if dtype == float64 else 1)
    raise np.linalg.LinAlgError("No penalty makes the kernel positive definite.")


def balanced(fit: RidgeFit, training: TrainingSet) -> RidgeFit:
    """Least squares shrinks a rare class most. These scores are the log odds that would hold if
    all classes were equally common, so the highest gives the best balanced accuracy."""
    rows = rows_for_a_link(training.y)
    targets = training.targets[rows]
    costs = training.task.costs(targets, training.sample_weights[rows])
    link = fit_link(fit.scores[rows].T[None], targets.T[None] > 0, costs.T[:1])
    slope, offsets = link.slopes[0], link.biases[0]
    if slope < _LEAST_SLOPE:  # nothing held out was recognised, as when each class has one sample
        slope, offsets = _LEAST_SLOPE, offsets - _LEAST_SLOPE * fit.scores.mean(axis=0)
    return RidgeFit(
        slope * fit.coefficients, slope * fit.intercepts + offsets, slope * fit.scores + offsets
    )


def _with_own_penalties(
    kernel: Array, penalty: float, steps: np.ndarray, training: TrainingSet
) -> RidgeFit:
    """Model averaging: each target's mean over a few penalties, by their held-out likelihood.

    How far a target may stray from the shared penalty is learnt from them all (empirical Bayes).
    """
    targets, costs = training.targets, training.costs
    penalties = penalty / training.sample_weights
    fits = [_ridge_on(kernel, penalties * np.exp(step), training, targets) for step in steps]
    errors = np.array([np.nansum(costs * (fit.scores - targets) ** 2, axis=0) for fit in fits])
    likelihoods = -np.log(errors + 1e-300).T * costs.sum(axis=0)[:, None] / 2
    priors = [-((steps / spread) ** 2) / 2 for spread in (0.25, 0.5, 1, 2, 4, 8)]
    joint = [likelihoods + prior - logsumexp(prior) for prior in priors]
    posterior = softmax(max(joint, key=lambda logs: logsumexp(logs, axis=1).sum()), axis=1).T
    coefficients, intercepts, scores = map(np.array, zip(*fits, strict=True))
    return RidgeFit(
        (posterior[:, :, None] * coefficients).sum(axis=0),
        (posterior * intercepts).sum(axis=0),
        (posterior[:, None] * scores).sum(axis=0),
    )
