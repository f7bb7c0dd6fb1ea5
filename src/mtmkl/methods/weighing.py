"""From a task's targets to the held-out problem by which kernels are weighed, and its prior."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from mtmkl.kernels.bank import FEW_SHAPES, SHAPES, Bank, Shapes
from mtmkl.kernels.embeddings import Matrix
from mtmkl.kernels.relevance import relevance
from mtmkl.kernels.views import Rows, Table
from mtmkl.methods.training import Training
from mtmkl.registry import MULTICLASS, REGRESSION
from mtmkl.solvers.held_out import patterns
from mtmkl.solvers.held_out_losses import LogLoss, squared
from mtmkl.solvers.held_out_weights import (
    Prior,
    Problem,
    Weights,
    dependence,
    learn_weights,
    pack,
    weighted_deviations,
)

SAMPLE_ITEMS = 1000  # a few dozen weights gain little from more, and the time is cubic
SAMPLE_BYTES = 400e6
_ITEMS_A_CLASS, _MOST_ITEMS, _FEWEST_ITEMS = 15, 1600, 100
_MOST_PATTERNS = 32
_MANY_TABLES = 32  # beyond it each gets fewer kernels, which leaves room for more items

# Deviations of the log weights: of a kernel, of a view's, and of one kind of kernel in all views.
OWN, OF_VIEW, OF_KIND = 0.5, 0.5, 1.0
PENALTY, OF_PENALTY = 0.2, 2.0
PRODUCTS, OF_PRODUCTS = 0.05, 2.0
# A view that by itself agrees with the targets no more than by chance starts far lower, but with
# a wider prior, so that it can still earn its place beside the others.
_CHANCE, _SURE, _DOUBT, _OF_DOUBT = 2.0, 5.0, 5.0, 1.0
# Columns look their best on the items that chose them, so their kernels start lower too.
FLATTERY, _OF_FLATTERY = 3.0, 1.0


def targets_of(training: Training) -> np.ndarray:
    """(n, columns), with NaN where a target is unknown or its item has no weight."""
    targets = training.y.astype(np.float64)
    if training.task.name != REGRESSION:
        targets[training.y == 0] = np.nan
    if training.weights is not None:
        targets[training.weights == 0] = np.nan
    return targets


def groups_of(training: Training) -> np.ndarray:
    """A number for each item. One group cannot be left out, so then each item is its own."""
    if training.groups is None or (training.groups == training.groups[0]).all():
        return np.arange(len(training.y))
    return np.unique(training.groups, return_inverse=True)[1]


def weights_of(training: Training) -> np.ndarray:
    """Positive, with mean 1 over the items that count."""
    if training.weights is None:
        return np.ones(len(training.y))
    counts = training.weights > 0
    return np.where(counts, training.weights / training.weights[counts].mean(), 1)


def costs_of(targets: np.ndarray, weights: np.ndarray, task: str) -> np.ndarray:
    """Each class counts the same. A column's costs add up to the items that they are worth."""
    costs = weights[:, None] * ~np.isnan(targets)
    if task != REGRESSION:
        sides = (costs * (targets == sign) for sign in (1, -1))
        # The extra item keeps a class of one or two from deciding everything.
        positive, negative = (side / (side.sum(axis=0) + 1) for side in sides)
        costs = positive + negative
        if task == MULTICLASS:
            costs[:] = positive.sum(axis=1, keepdims=True)
    return costs * costs.sum(axis=0) / np.maximum((costs**2).sum(axis=0), 1e-300)


def ridge_weights(targets: np.ndarray, weights: np.ndarray, task: str) -> np.ndarray:
    """The items' weights in the least squares. Exclusive classes count the same there too."""
    if task != MULTICLASS:
        return weights
    costs = costs_of(targets, weights, task)[:, 0]
    return np.where(costs > 0, costs / costs[costs > 0].mean(), 1)


def sample_of(training: Training, kernels: int, most: int = SAMPLE_ITEMS) -> np.ndarray:
    """The items on which weights are learnt, within bounds on time and memory."""
    targets, task = targets_of(training), training.task.name
    if task == MULTICLASS:
        most = int(most * np.clip(_ITEMS_A_CLASS * targets.shape[1], SAMPLE_ITEMS, _MOST_ITEMS))
        most //= SAMPLE_ITEMS
    costs = costs_of(targets, weights_of(training), task).max(axis=1)
    useful = np.flatnonzero(costs)
    # Each pattern of gaps needs an inverse of its own.
    inverses = sum(known.mean() ** 3 for known, _ in patterns(targets[useful])[:_MOST_PATTERNS])
    size = min(most / np.cbrt(max(inverses, 0.25)), np.sqrt(SAMPLE_BYTES / (2 * kernels)))
    # Drawn in proportion to their costs, so that rare classes are kept.
    keys = np.random.default_rng(0).exponential(size=len(useful)) / costs[useful]
    return np.sort(useful[np.argsort(keys)[: max(int(size), _FEWEST_ITEMS)]])


def problem_of(
    training: Training, rows: Rows = slice(None), offsets: np.ndarray | None = None
) -> Problem | None:
    """On these items. None if no column can be held out and varies."""
    targets, task = targets_of(training)[rows], training.task.name
    groups, weights = groups_of(training)[rows], weights_of(training)[rows]
    if not len(targets):
        return None
    usable = _varies(np.where(np.isnan(targets), np.nan, groups[:, None])) & _varies(targets)
    if not usable.any():
        return None
    commonest = patterns(targets[:, usable])[:_MOST_PATTERNS]
    columns = np.flatnonzero(usable)[np.concatenate([each for _, each in commonest])]
    targets, first = targets[:, columns], 0.0 if offsets is None else offsets[rows][:, columns]
    costs = costs_of(targets, weights, task)
    means, units = np.nanmean(targets, axis=0), np.nanstd(targets, axis=0)
    standard = (targets - means) / units
    if task != MULTICLASS:
        costs *= _independent_share(np.nan_to_num(standard))
    if task == REGRESSION:
        targets, first = standard, 0.0 if offsets is None else (first - means) / units
    loss = squared if task == REGRESSION else LogLoss(exclusive=task == MULTICLASS)
    return Problem(targets, costs, loss, groups, ridge_weights(targets, weights, task), first)


def deviations_of(training: Training) -> np.ndarray:
    """The targets, centred, in their own deviations and times their costs; 0 in a gap."""
    targets = targets_of(training)
    found = weighted_deviations(
        targets, costs_of(targets, weights_of(training), training.task.name)
    )
    found *= _varies(targets)
    return found / np.maximum(found.std(axis=0), 1e-300)


def bank_of(training: Training, shapes: Shapes | None = None) -> Bank:
    """With kernels on the columns that clearly agree with the targets, where a table has any."""
    targets, groups = deviations_of(training), groups_of(training)
    widths = [view.values.shape[1] for view in training.views if isinstance(view, Table)]
    shapes = shapes or (SHAPES if len(widths) <= _MANY_TABLES else FEW_SHAPES)

    def choose(points: Matrix) -> np.ndarray:
        return relevance(points, targets, groups, sum(widths))

    return Bank.learn(training.views, shapes, choose)


def prior_of(bank: Bank, packed: np.ndarray, problem: Problem) -> Prior:
    """Views start level, but for those in doubt, and learn from each other which kernels suit."""
    _, view_of = np.unique([bank.views[at].group for at in bank.view_of], return_inverse=True)
    agreement = np.zeros(view_of.max() + 1)
    np.maximum.at(agreement, view_of, dependence(packed, problem))
    doubt = np.clip((_SURE - agreement) / (_SURE - _CHANCE), 0, 1)
    # However many views are in doubt, together they start as low as a few.
    depth = _DOUBT + np.log(max(doubt.sum() / 3, 1))
    chosen = np.char.startswith(bank.kinds, "chosen")
    shares = np.exp(-FLATTERY * chosen) * bank.varies
    shares /= np.bincount(bank.view_of, shares).clip(1)[bank.view_of]
    shares = shares * np.exp(-depth * doubt[view_of]) + 1e-20
    spreads = [
        OWN * sparse.eye_array(len(view_of)),
        indicators(view_of) * (OF_VIEW + _OF_DOUBT * doubt),
        indicators(bank.kinds) * OF_KIND,
        sparse.csr_array(chosen[:, None] * _OF_FLATTERY),
    ]
    centre = Weights(shares / shares.sum(), PENALTY, PRODUCTS)
    return Prior(centre, sparse.hstack(spreads), OF_PENALTY, OF_PRODUCTS)


def weigh(
    bank: Bank, training: Training, prior: Callable[[Bank, np.ndarray, Problem], Prior] = prior_of
) -> Weights:
    """The bank's weights, learnt on a sample of the items."""
    count = len(bank.view_of)
    rows = sample_of(training, count)
    problem = problem_of(training, rows)
    if problem is None:
        return Weights(np.full(count, 1 / count), PENALTY)
    sample = bank if len(rows) == len(training.y) else bank.on(rows)
    packed = pack(sample.training_blocks(), count)
    return learn_weights(packed, problem, prior(sample, packed, problem))


def indicators(labels: np.ndarray | list[str]) -> sparse.csr_array:
    """(labels, distinct labels), with a 1 in each row."""
    codes = np.unique(labels, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))


def _varies(columns: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(columns, axis=0) > np.fmin.reduce(columns, axis=0)


def _independent_share(columns: np.ndarray) -> float:
    """Columns that repeat each other are no more evidence than one: 1/k for k copies."""
    units = columns / np.linalg.norm(columns, axis=0)
    products = units.T @ units if len(units) > units.shape[1] else units @ units.T
    return float(units.shape[1] / (products**2).sum())
