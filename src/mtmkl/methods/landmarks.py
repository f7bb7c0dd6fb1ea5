"""The automatic methods at any size: weights from a sample, and ridge regression on landmarks."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mtmkl import registry
from mtmkl.errors import InputError
from mtmkl.kernels.bank import Bank
from mtmkl.kernels.blocks import Make, made_anew, made_once
from mtmkl.kernels.landmarks import Landmarks, eligible
from mtmkl.memory import memory_bytes
from mtmkl.methods import weighing
from mtmkl.methods.correction import Correction, score_kernels
from mtmkl.methods.machine import Machine
from mtmkl.methods.ridge import Fitted, Mixture, balanced, fit_bank, mix
from mtmkl.methods.training import Training
from mtmkl.registry import (
    EXACT_ITEMS,
    LANDMARKS,
    MULTICLASS,
    MULTILABEL,
    REGRESSION,
    usual_landmarks,
)
from mtmkl.solvers.held_out import RidgeFit
from mtmkl.solvers.held_out_weights import Prior, Problem
from mtmkl.solvers.landmark_ridge import TOL, Moments, Targets, Whitening, fit_ridge
from mtmkl.tasks.splitting import sample_rows

_SAMPLE_ITEMS = 10_000  # from which the columns' scales and relevance are learnt
_SCORE_LANDMARKS = 400
_PENALTY_STEP = 4
_ROUGH_TOL = 0.08
_MOST_DROPPED = 0.03  # of the weight
_WORTH_ERRORS = 2  # a correction must gain this many standard errors
_JUDGING_BLOCKS = 30
_REPETITION = 0.75


class Recipe(NamedTuple):
    """How a method makes its bank, and what it expects of the weights."""

    bank_of: Callable[[Training], Bank]
    prior: Callable[[Bank, np.ndarray, Problem], Prior]


@dataclass(frozen=True, eq=False)
class Basis:
    """All that is settled before the rows are read in blocks."""

    kernels: Landmarks
    rows: np.ndarray
    """Which training items are the landmarks."""
    among: np.ndarray
    """Their own kernel, in which a missing view counts as noise."""
    whitening: Whitening
    penalties: list[float]

    @classmethod
    def learn(cls, training: Training, recipe: Recipe) -> "Basis":
        count = training.settings.landmarks or 0
        order = landmark_order(training)
        sampled, rows = np.sort(order[: max(count, _SAMPLE_ITEMS)]), np.sort(order[:count])
        sample = training.only(sampled)
        bank = recipe.bank_of(sample)
        weighed = len(weighing.sample_of(sample, len(bank.kinds)))
        prior = partial(_less_flattered, recipe.prior, 1 - weighed / len(sampled))
        weights = weighing.weigh(bank, sample, prior)
        bank = bank.on(np.searchsorted(sampled, rows))
        slack = min(weights.penalty / 10, _MOST_DROPPED) * (1 - len(rows) / len(training.y))
        shares = _without_lightest(bank, weights.kernels, slack)
        among = Mixture(bank, shares, weights.products).training_block()
        # If a group's items say the same, the best penalty grows with their number.
        growth = len(training.y) / weighed
        penalties = _falling(weights.penalty / growth**0.25, weights.penalty * growth**1.25)
        kernels = Landmarks(bank, shares, weights.products)
        return cls(kernels, rows, among, Whitening.of(among), penalties)

    def block(self, training: Training, rows: slice) -> np.ndarray:
        (block,) = self.kernels.blocks([view[rows] for view in training.views])
        own = slice(*np.searchsorted(self.rows, [rows.start, rows.stop]))
        block[self.rows[own] - rows.start] = self.among[own]
        return block

    def solve(
        self,
        training: Training,
        targets: Targets,
        moments: Moments | None = None,
        make: Make | None = None,
    ) -> RidgeFit:
        """Other jobs may have found the ``moments``, and left the blocks for ``make`` to read."""
        is_shared, make = training.task.name == MULTICLASS, make or partial(self.block, training)
        # No solve need be more exact than its features are, and labels are noisier than values.
        roughness = (1 - len(self.rows) / len(training.y)) * (training.task.name != REGRESSION)
        tol = TOL + roughness * (_ROUGH_TOL - TOL)
        return _ridge(make, self.whitening, targets, self.penalties, moments, is_shared, tol)

    def fitted(self, fit: RidgeFit, training: Training) -> Fitted:
        if training.task.name == MULTICLASS:
            fit = balanced(fit, training, weighing.targets_of(training))
        return Fitted(
            Machine(self.kernels, np.ones(1), fit.coefficients, fit.intercepts), fit.scores
        )


def landmark_count(wanted: object, training: Training) -> int | None:
    """What an estimator's ``landmarks`` mean for these items."""
    items = len(training.y)
    if wanted is None:
        return None
    if isinstance(wanted, str) and wanted == "auto":
        exact = registry.row("auto").needs(registry.Size(items, 0, 1, 1, 1))
        is_small = items <= LANDMARKS or (items <= EXACT_ITEMS and exact.bytes < memory_bytes())
        return None if is_small else usual_landmarks(np.isnan(weighing.targets_of(training)).any())
    if not isinstance(wanted, int | np.integer) or wanted < 2:
        raise InputError(
            f'landmarks must be "auto", None or a whole number from 2 up, not {wanted!r}.'
        )
    return min(int(wanted), items)


def fit_weighed(training: Training, recipe: Recipe) -> Fitted:
    """Learn a bank and its weights, and fit them: exactly, unless the settings give landmarks."""

    def fit() -> Fitted:
        if training.settings.landmarks:
            basis = Basis.learn(training, recipe)
            return basis.fitted(basis.solve(training, ridge_targets(training)), training)
        bank = recipe.bank_of(training)
        return fit_bank(bank, weighing.weigh(bank, training, recipe.prior), training)

    return training.memo.get(recipe, fit)


def correct_on_landmarks(
    scores: np.ndarray, training: Training
) -> tuple[Correction, np.ndarray] | None:
    """As `learn_correction`, but all items judge it, and each class keeps it only if it gains."""
    if scores.shape[1] < 2:
        return None
    landmarks = scores[landmark_order(training)[:_SCORE_LANDMARKS]]
    kernels, weights = (
        replace(score_kernels(scores, training), train_scores=landmarks),
        np.full(2, 0.5),
    )
    whitening, targets = (
        Whitening.of(mix(kernels.blocks(landmarks), weights)),
        ridge_targets(training, scores),
    )
    penalties = _falling(0.3, len(scores) / 4)
    fit = _ridge(
        lambda rows: mix(kernels.blocks(scores[rows]), weights), whitening, targets, penalties
    )
    gains = _clearly_gains(targets, fit.scores, weighing.groups_of(training))
    if not gains.any():
        return None
    correction = Correction(
        kernels, weights, fit.coefficients * gains[:, None], fit.intercepts * gains
    )
    return correction, scores + fit.scores * gains


def landmark_order(training: Training) -> np.ndarray:
    """The items that can be landmarks, in a random order that favours those of rare classes."""
    rows = np.flatnonzero(eligible(training.views))
    if len(rows) < 2:
        raise InputError("Fewer than two training items are landmarks. Raise `landmarks`.")
    chances = np.ones(len(rows))
    if training.task.name != REGRESSION:
        for positive in (training.y[rows] > 0).T:
            chances[positive] += len(rows) / (training.y.shape[1] * positive.sum() + 1)
    return rows[np.argsort(np.random.default_rng(0).exponential(size=len(rows)) / chances)]


def sample_with_landmarks(training: Training, most: int) -> np.ndarray:
    """Some rows, in which each class keeps both signs, and among which a fit finds landmarks."""
    rows, can_be = sample_rows(training.task.signs(training.y), most, 0), eligible(training.views)
    return rows if can_be.all() else np.union1d(rows, np.flatnonzero(can_be))


def ridge_targets(training: Training, first_scores: np.ndarray | float = 0) -> Targets:
    targets = weighing.targets_of(training)
    weights = weighing.ridge_weights(targets, weighing.weights_of(training), training.task.name)
    targets -= first_scores
    groups = weighing.groups_of(training)
    found = Targets.of(targets, weights, groups)
    # Labels without gaps share one direct solve, which weights of their own would forfeit.
    if training.task.name != MULTILABEL or found.is_complete or groups.max() + 1 == len(groups):
        return found
    power = _REPETITION * (1 - min((training.settings.landmarks or 0) / len(groups), 1))
    return replace(found, emphasis=_against_repetition(training.y, groups, power))


def _against_repetition(signs: np.ndarray, groups: np.ndarray, power: float) -> np.ndarray:
    """A group's c items with the same label mostly repeat each other: each weighs c^−power."""
    emphasis = np.ones(signs.shape, np.float32)
    for own, factors in zip(signs.T, emphasis.T, strict=True):
        known = np.flatnonzero(own)
        cells = 2 * groups[known] + (own[known] > 0)
        found = np.bincount(cells)[cells] ** -power
        factors[known] = found * len(found) / max(found.sum(), 1e-300)
    return emphasis


def _ridge(
    make: Make,
    whitening: Whitening,
    targets: Targets,
    penalties: list[float],
    moments: Moments | None = None,
    shared: bool = False,
    tol: float = _ROUGH_TOL,
) -> RidgeFit:
    """Targets without gaps take two passes, so their blocks are not worth the disk."""
    rows = range(len(targets.values))
    with (
        nullcontext(made_anew(make, rows))
        if targets.is_complete
        else made_once(make, rows) as blocks
    ):
        moments = moments or Moments.of(blocks, whitening, targets)
        return fit_ridge(blocks, whitening, targets, moments, penalties, shared, tol)


def _less_flattered(
    prior_of: Callable[[Bank, np.ndarray, Problem], Prior], share: float, bank: Bank, *data: Any
) -> Prior:
    """Chosen columns start low, as the items that chose them flatter them. But this ``share`` of
    those items takes no part in the weighing."""
    prior, chosen = prior_of(bank, *data), np.char.startswith(bank.kinds, "chosen")
    if prior_of is not weighing.prior_of:
        return prior
    shares = prior.centre.kernels * np.exp(weighing.FLATTERY * share * chosen)
    return prior._replace(centre=prior.centre._replace(kernels=shares / shares.sum()))


def _without_lightest(bank: Bank, shares: np.ndarray, slack: float) -> np.ndarray:
    """A family costs the same at any weight, so the lightest go, up to ``slack`` in all."""
    family_of = np.repeat(range(len(bank.families)), [len(each.shapes) for each in bank.families])
    totals = np.bincount(family_of, shares)
    order = totals.argsort()
    kept = shares * np.isin(family_of, order[totals[order].cumsum() >= slack])
    return kept / kept.sum()


def _falling(least: float, most: float) -> list[float]:
    count = 1 + round(max(np.log(most / least), 0) / np.log(_PENALTY_STEP))
    return np.geomspace(most, least, count).tolist()


def _clearly_gains(targets: Targets, corrections: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each column, whether the squared error falls by more than it varies among groups."""
    parts, gains = groups % _JUDGING_BLOCKS, []
    for column, own in enumerate(corrections.T):
        wanted = targets.values[:, column] + targets.means[column]
        saved = np.nan_to_num(own * (2 * wanted - own)) * targets.costs(columns=column)
        gains.append(np.bincount(parts, saved))
    return np.sum(gains, axis=1) > _WORTH_ERRORS * np.std(gains, axis=1) * np.sqrt(len(gains[0]))
