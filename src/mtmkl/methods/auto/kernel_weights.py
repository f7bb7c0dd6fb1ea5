"""From a task's targets to the held-out problem by which kernels are weighted, and its prior."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from mtmkl.datasets.leaks import known_in_one_class
from mtmkl.evaluation.tasks.base import Task, varies
from mtmkl.kernels.views import Rows, Table, View
from mtmkl.methods.auto.bank import FEW_SHAPES, LEARNT, LINEAR_SHAPES, SHAPES, Bank
from mtmkl.methods.auto.embeddings import Values
from mtmkl.methods.auto.learnt_kernels import with_learnt_kernels
from mtmkl.methods.auto.objective import (
    HeldOutProblem,
    Prior,
    Weights,
    alignment_z_scores,
    independent_share,
    learn_weights,
    pack,
    weighted_deviations,
)
from mtmkl.methods.auto.selection import relevance
from mtmkl.methods.registry import WEIGHTS_SAMPLES
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.held_out import patterns

SUBSAMPLE_SIZE = 1000  # a few dozen weights gain little from more, and the time is cubic
SUBSAMPLE_BYTES = 400e6
_SAMPLES_A_CLASS, _FEWEST_SAMPLES = 15, 100
_MOST_PATTERNS = 32
_MANY_TABLES = 32  # beyond it each gets fewer kernels, which leaves room for more samples

# Deviations of the log weights: of a kernel, of a view's, and of one kind of kernel in all views.
OWN, OF_VIEW, OF_KIND = 0.5, 0.5, 1.0
PENALTY, OF_PENALTY = 0.2, 2.0
PRODUCTS, OF_PRODUCTS = 0.05, 2.0
# A view whose alignment z-score is no more than chance starts far lower, but with a wider prior,
# so that it can still earn its place beside the others.
_Z_OF_CHANCE, _Z_OF_SIGNAL = 2.0, 5.0
UNALIGNED, OF_UNALIGNED = 5.0, 1.0
# Columns look their best on the samples that selected them, so their kernels start lower too.
SELECTION_BIAS, OF_SELECTION_BIAS = 3.0, 1.0
# Where the targets are mostly noise, a few hundred samples can tell little but linear effects.
LINEAR_LEAD, NOISY_PENALTY, OF_NOISY_PENALTY, NOISY_PRODUCTS = 3.0, 10.0, 1.0, 0.01


def subsample_of(training: TrainingSet, kernels: int, most: int = SUBSAMPLE_SIZE) -> np.ndarray:
    """The samples on which weights are learnt, within bounds on time and memory."""
    targets = training.targets
    if training.task.is_exclusive:
        wanted = np.clip(_SAMPLES_A_CLASS * targets.shape[1], SUBSAMPLE_SIZE, WEIGHTS_SAMPLES)
        most = min(most * wanted // SUBSAMPLE_SIZE, WEIGHTS_SAMPLES)
    costs = training.costs.max(axis=1)
    useful = np.flatnonzero(costs)
    # Each pattern of missing targets needs an inverse of its own.
    inverses = sum(known.mean() ** 3 for known, _ in patterns(targets[useful])[:_MOST_PATTERNS])
    size = min(most / np.cbrt(max(inverses, 0.25)), np.sqrt(SUBSAMPLE_BYTES / (2 * kernels)))
    # Drawn in proportion to their costs, so that rare classes are kept.
    keys = np.random.default_rng(0).exponential(size=len(useful)) / costs[useful]
    return np.sort(useful[np.argsort(keys)[: max(int(size), _FEWEST_SAMPLES)]])


def problem_of(
    training: TrainingSet, rows: Rows = slice(None), offsets: np.ndarray | None = None
) -> HeldOutProblem | None:
    """On these samples. None if no column can be held out and varies."""
    targets, task = training.targets[rows], training.task
    groups, weights = training.group_numbers[rows], training.sample_weights[rows]
    if not len(targets):
        return None
    usable = varies(np.where(np.isnan(targets), np.nan, groups[:, None])) & varies(targets)
    if not usable.any():
        return None
    commonest = patterns(targets[:, usable])[:_MOST_PATTERNS]
    columns = np.flatnonzero(usable)[np.concatenate([members for _, members in commonest])]
    targets, first = targets[:, columns], 0.0 if offsets is None else offsets[rows][:, columns]
    costs = task.costs(targets, weights)
    means, units = np.nanmean(targets, axis=0), np.nanstd(targets, axis=0)
    standard = (targets - means) / units
    if not task.is_exclusive:
        costs *= independent_share(np.nan_to_num(standard))
    if not task.has_classes:
        targets, first = standard, 0.0 if offsets is None else (first - means) / units
    ridge_weights = task.ridge_weights(targets, weights)
    return HeldOutProblem(targets, costs, task.loss(), groups, ridge_weights, first)


def deviations_of(training: TrainingSet) -> np.ndarray:
    """The targets, centred, in their own deviations and times their costs; 0 if missing."""
    targets = training.unexplained
    found = weighted_deviations(targets, training.costs)
    found *= varies(targets)
    return found / np.maximum(found.std(axis=0), 1e-300)


def bank_of(training: TrainingSet, is_linear: bool = False) -> Bank:
    """With kernels on the columns that clearly agree with the targets, where a table has any."""
    targets, groups = deviations_of(training), training.group_numbers
    widths = [view.values.shape[1] for view in training.views if isinstance(view, Table)]
    shapes = LINEAR_SHAPES if is_linear else SHAPES if len(widths) <= _MANY_TABLES else FEW_SHAPES

    def select(points: Values) -> np.ndarray:
        return relevance(points, targets, groups, sum(widths))

    bank = Bank.learn([_without_leaks(view, training) for view in training.views], shapes, select)
    return with_learnt_kernels(bank, training)


def _without_leaks(view: View, training: TrainingSet) -> View:
    """A column that only one class has a value for counts as missing throughout."""
    is_dense = isinstance(view, Table) and isinstance(view.values, np.ndarray)
    if not (isinstance(view, Table) and is_dense and training.task.has_classes):
        return view
    leaks = known_in_one_class(view.values, training.y)
    return replace(view, values=np.where(leaks, np.nan, view.values)) if leaks.any() else view


def prior_of(
    bank: Bank, packed: np.ndarray, problem: HeldOutProblem, task: Task, overlap: float = 1
) -> Prior:
    """Aligned views start level, and all views learn from each other which kernels suit.

    ``overlap`` is the fraction of the samples that selected columns which are in the problem too.
    """
    _, view_of = np.unique([bank.views[at].group for at in bank.view_of], return_inverse=True)
    z_scores = np.zeros(view_of.max() + 1)
    np.maximum.at(z_scores, view_of, alignment_z_scores(packed, problem))
    unaligned = np.clip((_Z_OF_SIGNAL - z_scores) / (_Z_OF_SIGNAL - _Z_OF_CHANCE), 0, 1)
    # However many views are unaligned, together they start as low as a few.
    depth = UNALIGNED + np.log(max(unaligned.sum() / 3, 1))
    selected = np.char.startswith(bank.kinds, "selected")
    weights = np.exp(-SELECTION_BIAS * selected) * bank.varies
    weights /= np.bincount(bank.view_of, weights).clip(1)[bank.view_of]
    weights = weights * np.exp(-depth * unaligned[view_of]) + 1e-20
    weights *= np.exp(SELECTION_BIAS * (1 - overlap) * selected)
    spreads = [
        OWN * sparse.eye_array(len(view_of)),
        indicators(view_of) * (OF_VIEW + OF_UNALIGNED * unaligned),
        indicators(bank.kinds) * OF_KIND,
        sparse.csr_array(selected[:, None] * OF_SELECTION_BIAS),
    ]
    penalty, of_penalty, products = PENALTY, OF_PENALTY, PRODUCTS
    if task.is_mostly_noise:
        weights *= np.exp(LINEAR_LEAD * np.isin(bank.kinds, ("standard linear", "robust linear")))
        penalty, of_penalty, products = NOISY_PENALTY, OF_NOISY_PENALTY, NOISY_PRODUCTS
    centre = Weights(weights / weights.sum(), penalty, products)
    optimism = np.array([family.optimism for family in bank.families for _ in family.shapes])
    return Prior(
        centre, sparse.hstack(spreads), of_penalty, OF_PRODUCTS, optimism * len(problem.targets)
    )


def rows_for_weights(bank: Bank, training: TrainingSet) -> np.ndarray:
    """The narrow kernels of a learnt metric show their worth only among more samples."""
    is_learnt = any(family.kind.startswith(LEARNT) for family in bank.families)
    return subsample_of(training, len(bank.kinds), WEIGHTS_SAMPLES if is_learnt else SUBSAMPLE_SIZE)


def learn_bank_weights(
    bank: Bank, training: TrainingSet, is_linear: bool, overlap: float = 1
) -> Weights:
    """On a subsample. A linear model has no products of kernels, nor has one with covariates."""
    count = len(bank.view_of)
    rows = rows_for_weights(bank, training)
    problem = problem_of(training, rows, training.offsets)
    if problem is None:
        return Weights(np.full(count, 1 / count), PENALTY)
    subsample = bank if len(rows) == len(training.y) else bank.on(rows)
    packed = pack(subsample.training_blocks(), count)
    prior = prior_of(subsample, packed, problem, training.task, 1 if is_linear else overlap)
    if is_linear or training.covariates:
        prior = prior._replace(centre=prior.centre._replace(products=0), of_products=0)
    return learn_weights(packed, problem, prior)


def indicators(labels: np.ndarray | list[str]) -> sparse.csr_array:
    """(labels, distinct labels), with a 1 in each row."""
    codes = np.unique(labels, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))
