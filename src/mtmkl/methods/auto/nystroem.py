"""The Nyström back end, for any size: weights from a subsample, ridge regression on landmarks."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from mtmkl.errors import InputError
from mtmkl.evaluation.splitting import subsample_rows
from mtmkl.kernels.blocks import Blocks, Make, disk_cached, memory_cached, recomputed
from mtmkl.kernels.views import eligible
from mtmkl.methods.auto import kernel_weights
from mtmkl.methods.auto.bank import Bank
from mtmkl.methods.auto.covariates import with_fixed_effects, with_offsets
from mtmkl.methods.auto.exact import Fitted, balanced
from mtmkl.methods.auto.fused import FusedBank
from mtmkl.methods.auto.on_device import on_device
from mtmkl.methods.auto.primal import SparseFeatures, WithPrimal, side_by_side, sparse_features
from mtmkl.methods.auto.reweighting import reweighted
from mtmkl.methods.auto.stacking import LEAST_GAIN, with_exact_fit
from mtmkl.methods.model import KernelModel
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.devices import CPU, Array, Device
from mtmkl.solvers.held_out import RidgeFit
from mtmkl.solvers.landmark_ridge import TOL, Moments, Targets, Whitening, fit_on_landmarks

_SUBSAMPLE_SIZE = 10_000  # from which the columns' scales and relevance are learnt
_PENALTY_STEP = 4
_ROUGH_TOL = 0.08
_MOST_DROPPED = 0.03  # of the weight
_REPETITION = 0.75


def fit_nystroem(training: TrainingSet, is_linear: bool) -> Fitted:
    basis = Basis.learn(training, is_linear)
    if training.task.is_least_squares:
        return basis.fitted(basis.solve(training, ridge_targets(training)), training)

    def solve(targets: np.ndarray, weights: np.ndarray) -> tuple[RidgeFit, np.ndarray]:
        """With so many samples, the held-out scores are as good as the fitted ones."""
        fit = basis.solve(training, Targets.of(targets, weights, training.group_numbers))
        return fit, fit.scores

    return basis.fitted(reweighted(training, solve), training)


@dataclass(frozen=True, eq=False)
class Basis:
    """All that is settled before the rows are read in blocks."""

    kernels: FusedBank
    rows: np.ndarray
    """Which training samples are the landmarks."""
    own_kernel: np.ndarray
    """The landmarks' own rows of the kernel."""
    whitening: Whitening
    penalties: list[float]
    primal: Sequence[SparseFeatures] = ()
    exact_penalty: float | None = None
    """For an exact fit beside the landmarks; None if it has nothing to gain."""

    @classmethod
    def learn(cls, training: TrainingSet, is_linear: bool) -> "Basis":
        count = training.settings.landmarks or 0
        order = landmark_order(training)
        sampled, rows = np.sort(order[: max(count, _SUBSAMPLE_SIZE)]), np.sort(order[:count])
        subsample = with_offsets(training.only(sampled))
        bank = kernel_weights.bank_of(subsample, is_linear)
        learnt_on = len(kernel_weights.rows_for_weights(bank, subsample))
        overlap = learnt_on / len(sampled)
        weights = kernel_weights.learn_bank_weights(bank, subsample, is_linear, overlap)
        bank = bank.on(np.searchsorted(sampled, rows))
        slack = min(weights.penalty / 10, _MOST_DROPPED) * (1 - len(rows) / len(training.y))
        weights = weights._replace(kernels=_without_lightest(bank, weights.kernels, slack))
        weights = with_fixed_effects(bank, weights, training)
        kernels = FusedBank(bank, weights.kernels, weights.products)
        with (device := training.device).in_use():
            own_kernel = device.get(on_device(kernels, device).training_block())
        # If a group's samples say the same, the best penalty grows with their number.
        growth = len(training.y) / learnt_on
        least, most = weights.penalty / growth**0.25, weights.penalty * growth**1.25
        penalties = falling_penalties(least, most)
        is_exact = len(rows) == len(training.y)
        primal = [] if is_exact else sparse_features(kernels, training.views, training.y.shape[1])
        # No new sample is as near to a landmark as it is itself, so its row must not be either.
        whitening, others = Whitening.of(own_kernel), 1 - len(rows) / len(training.y)
        missed = whitening.private_variances(own_kernel)
        own_kernel[np.diag_indices(len(rows))] -= others * missed
        can_gain = missed.mean() > LEAST_GAIN * weights.penalty and not _repeats(training, count)
        exact_penalty = weights.penalty if can_gain else None
        return cls(kernels, rows, own_kernel, whitening, penalties, primal, exact_penalty)

    def block_maker(self, training: TrainingSet) -> Make:
        """From some training rows to their block, on the training set's device."""
        device = training.device
        kernels = on_device(self.kernels, device)

        def make(rows: slice) -> Array:
            (block,) = kernels.blocks([view[rows] for view in training.views])
            own = slice(*np.searchsorted(self.rows, [rows.start, rows.stop]))
            block[self.rows[own] - rows.start] = device.put(self.own_kernel[own], block.dtype)
            return block

        return make

    def solve(
        self,
        training: TrainingSet,
        targets: Targets,
        moments: Moments | None = None,
        make: Make | None = None,
    ) -> RidgeFit:
        """Other jobs may have found the ``moments``, and left the blocks for ``make`` to read."""
        is_shared, make = training.task.is_exclusive, make or self.block_maker(training)
        # No solve need be more exact than its features are, and labels are noisier than values.
        roughness = (1 - len(self.rows) / len(training.y)) * (training.task.has_classes)
        tol = TOL + roughness * (_ROUGH_TOL - TOL)
        solve = partial(
            solve_ridge, make, self.whitening, targets, self.penalties, moments, is_shared
        )
        if not self.primal:
            return solve(tol, device=training.device)
        primal = side_by_side(self.primal, self.kernels.bank, training.views)
        return solve(TOL, primal, rescaled=training.task.has_classes, device=training.device)

    def fitted(self, fit: RidgeFit, training: TrainingSet) -> Fitted:
        kernels = self.kernels
        if self.primal:
            kernels, fit = WithPrimal.of(kernels, self.primal, fit)
        stacked, fit = with_exact_fit(kernels, fit, self.exact_penalty, training)
        if training.task.is_exclusive:
            fit = balanced(fit, training)
        model = KernelModel(stacked, np.ones(1), fit.coefficients, fit.intercepts)
        return Fitted(model, fit.scores, training)


def landmark_order(training: TrainingSet) -> np.ndarray:
    """The samples that can be landmarks, in a random order that favours those of rare classes."""
    rows = np.flatnonzero(eligible(training.views))
    if len(rows) < 2:
        raise InputError("Fewer than two training samples are landmarks. Raise `landmarks`.")
    chances = np.ones(len(rows))
    if training.task.has_classes:
        for positive in (training.y[rows] > 0).T:
            chances[positive] += len(rows) / (training.y.shape[1] * positive.sum() + 1)
    return rows[np.argsort(np.random.default_rng(0).exponential(size=len(rows)) / chances)]


def subsample_with_landmarks(training: TrainingSet, most: int) -> np.ndarray:
    """Some rows, in which each class keeps both signs, and among which a fit finds landmarks."""
    rows = subsample_rows(training.task.signs(training.y), most, 0)
    can_be = eligible(training.views)
    return rows if can_be.all() else np.union1d(rows, np.flatnonzero(can_be))


def ridge_targets(training: TrainingSet, first_scores: np.ndarray | float = 0) -> Targets:
    targets = training.targets
    weights = training.task.ridge_weights(targets, training.sample_weights)
    targets -= first_scores
    groups = training.group_numbers
    found = Targets.of(targets, weights, groups)
    # Complete labels share one direct solve, which weights of their own would forfeit.
    if not training.task.has_classes or found.is_complete or groups.max() + 1 == len(groups):
        return found
    power = _REPETITION * (1 - min((training.settings.landmarks or np.inf) / len(groups), 1))
    return replace(found, emphasis=_against_repetition(training.y, groups, power))


def _repeats(training: TrainingSet, landmarks: int) -> bool:
    """Whether a few groups repeat their labels, which only the fit on landmarks weighs down."""
    has_few_groups = training.group_numbers.max() < landmarks
    return has_few_groups and ridge_targets(training).emphasis is not None


def _against_repetition(signs: np.ndarray, groups: np.ndarray, power: float) -> np.ndarray:
    """A group's c samples with the same label mostly repeat each other: each weighs c^−power."""
    emphasis = np.ones(signs.shape, np.float32)
    for own, factors in zip(signs.T, emphasis.T, strict=True):
        known = np.flatnonzero(own)
        cells = 2 * groups[known] + (own[known] > 0)
        found = np.bincount(cells)[cells] ** -power
        factors[known] = found * len(found) / max(found.sum(), 1e-300)
    return emphasis


def solve_ridge(
    make: Make,
    whitening: Whitening,
    targets: Targets,
    penalties: list[float],
    moments: Moments | None = None,
    shared: bool = False,
    tol: float = _ROUGH_TOL,
    primal: sparse.csr_array | None = None,
    rescaled: bool = False,
    device: Device = CPU,
) -> RidgeFit:
    rows, is_direct = range(len(targets.values)), targets.is_complete and primal is None
    with device.in_use(), _passes(make, rows, is_direct, device) as blocks:
        moments = moments or Moments.of(blocks, whitening, targets, device)
        return fit_on_landmarks(
            blocks, whitening, targets, moments, penalties, shared, tol, primal, rescaled, device
        )


def _passes(
    make: Make, rows: range, is_direct: bool, device: Device
) -> AbstractContextManager[Blocks]:
    """A GPU keeps blocks in half of its free memory. Two passes are not worth the host's disk."""
    if device is CPU:
        return nullcontext(recomputed(make, rows)) if is_direct else disk_cached(make, rows)
    room = device.free_bytes() / 2
    return nullcontext(memory_cached(lambda some: device.put(make(some)), rows, room))


def _without_lightest(bank: Bank, weights: np.ndarray, slack: float) -> np.ndarray:
    """A family costs the same at any weight, so the lightest go, up to ``slack`` in all."""
    family_of = np.repeat(range(len(bank.families)), [len(own.shapes) for own in bank.families])
    totals = np.bincount(family_of, weights)
    order = totals.argsort()
    kept = weights * np.isin(family_of, order[totals[order].cumsum() >= slack])
    return kept / kept.sum()


def falling_penalties(least: float, most: float) -> list[float]:
    count = 1 + round(max(np.log(most / least), 0) / np.log(_PENALTY_STEP))
    return np.geomspace(most, least, count).tolist()
