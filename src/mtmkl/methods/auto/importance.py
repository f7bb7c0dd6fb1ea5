"""Which views matter: what the automatic method loses without each, and reaches with each alone.

Every score is of samples that took no part in the fit, nor in the choice of its kernels or weights.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from mtmkl.evaluation.folds import Fold, folds_of, forward_folds
from mtmkl.evaluation.time_series import naive_forecasts
from mtmkl.kernels.views import Table, View
from mtmkl.methods.auto import kernel_weights
from mtmkl.methods.auto.bank import WeightedBank
from mtmkl.methods.auto.column_importance import column_shares, top_columns
from mtmkl.methods.auto.exact import fit_task
from mtmkl.methods.auto.objective import (
    Prior,
    Weights,
    learn_weights,
    pack,
    unpack,
    with_products,
)
from mtmkl.methods.model import KernelModel
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.held_out import RidgeFit
from mtmkl.solvers.scoring import float32_units

FOLDS = 5
FALSE_ALARMS = 0.05  # for all views together
LEAST_DROP = 0.001
# A view is of no use only if its intervals rule out more than this: lost without it, and alone.
NEGLIGIBLE_DROP, NEGLIGIBLE_ALONE = 0.05, 0.15
_FITTED_SAMPLES = 700  # with up to 4 views; fewer with more, as each view needs two fits a fold
_SCORED_SAMPLES, _MOST_NUMBERS = 10_000, 5e7
_JACKKNIFE_BLOCKS, _SHUFFLES = 30, 10
_LIGHT = 0.02  # without a view of less weight, the others keep theirs


class Importances(NamedTuple):
    views: pd.DataFrame
    """view, drop, drop_low, drop_high, alone, matters, verdict"""
    columns: pd.DataFrame
    """view, column, share: for the tables that matter, the most important columns first."""


class _Fold(NamedTuple):
    scores: np.ndarray
    """(1 + 2 views, samples, classes): with all views, without each, and with each alone."""
    alone: list[KernelModel]


def importance(training: TrainingSet, seed: int = 0, columns: bool = True) -> Importances:
    """By cross-validation. Views of one group count as one."""
    views = [view.compacted() for view in training.views]
    training = replace(training, views=views, y=training.y / float32_units(training.y))
    names = list(dict.fromkeys(view.group for view in training.views))
    rng, groups = np.random.default_rng(seed), training.group_numbers
    most = int(_FITTED_SAMPLES * min(np.cbrt(4 / len(names)), 1))
    numbers_a_sample = len(names) * (2 * training.y.shape[1] + most / FOLDS)
    known = np.flatnonzero(~np.isnan(training.targets).all(axis=1))
    room = np.clip(int(_MOST_NUMBERS / numbers_a_sample), 500, _SCORED_SAMPLES)
    scored = np.sort(rng.permutation(known)[:room])
    if training.order is None:
        folds = folds_of(training.task.folds(training.y, FOLDS, rng, groups))
    else:
        folds = forward_folds(training.order, FOLDS, training.groups)
    folds = [Fold(train, own) for train, test in folds if len(own := np.intersect1d(test, scored))]
    scored = np.sort(np.concatenate([fold.test for fold in folds]))

    scores, fits = np.empty((1 + 2 * len(names), len(scored), training.y.shape[1]), np.float32), []
    for fold in folds:
        rest = training.only(fold.train)
        rest = rest.only(kernel_weights.subsample_of(rest, 10 * len(training.views), most))
        found, alone = _fit_fold(rest, training.samples(fold.test).views, names)
        scores[:, np.searchsorted(scored, fold.test)] = found
        fits.append((rest, fold.test, alone))

    table = _with_intervals(training.only(scored), scores, _best_forecast(training, folds), rng)
    table.insert(0, "view", names)
    members = [[view for view in training.views if view.group == name] for name in names]
    are_tables = np.array([len(own) == 1 and isinstance(own[0], Table) for own in members])
    shares = [
        column_shares(alone[at], rest, training, held_out)
        for at in np.flatnonzero(table["matters"] & are_tables & columns)
        for rest, held_out, alone in fits
        if alone
    ]
    return Importances(table, top_columns(shares))


def _fit_fold(training: TrainingSet, new: list[View], names: list[str]) -> _Fold:
    """Each view keeps its own mixture of kernels; the views' weights are learnt again."""
    bank, problem = kernel_weights.bank_of(training), kernel_weights.problem_of(training)
    if problem is None:  # as among the earliest samples, if they all have one class
        mean = np.nan_to_num(pd.DataFrame(training.targets).mean().to_numpy())
        return _Fold(np.tile(mean, (1 + 2 * len(names), len(new[0]), 1)), [])
    packed = pack(bank.training_blocks(), len(bank.view_of))
    learnt = learn_weights(
        packed, problem, kernel_weights.prior_of(bank, packed, problem, training.task)
    )

    group_of = np.array([names.index(view.group) for view in bank.views])
    within = (group_of[bank.view_of] == np.arange(len(names))[:, None]) * learnt.kernels
    view_weights = within.sum(axis=1)
    within /= view_weights[:, None]
    packed = within.astype(packed.dtype) @ packed
    blocks = np.zeros((len(names), len(new[0]), len(training.y)), packed.dtype)
    for kernel, block in enumerate(bank.blocks(new)):
        view = group_of[bank.view_of[kernel]]
        blocks[view] += float(within[view, kernel]) * block

    def mixed(kept: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights = weights.astype(packed.dtype)
        return weights @ packed[kept], np.tensordot(weights, blocks[kept], 1)

    def relearnt(kept: np.ndarray) -> Weights:
        centre = learnt._replace(kernels=view_weights[kept] / view_weights[kept].sum())
        prior = Prior(
            centre, kernel_weights.OF_VIEW * np.eye(len(kept)), kernel_weights.OF_PENALTY, 1
        )
        return learn_weights(packed[kept], problem, prior)

    def fitted(
        weights: Weights, triangle: np.ndarray, block: np.ndarray
    ) -> tuple[np.ndarray, RidgeFit]:
        kernel = unpack(with_products(triangle, weights.products))
        fit = fit_task(kernel, weights.penalty, training, coarse_grid=True)
        return with_products(block, weights.products) @ fit.coefficients.T + fit.intercepts, fit

    everything = np.arange(len(names))
    triangle, block = mixed(everything, view_weights)
    without, alone, models = [], [], []
    for view, weight in enumerate(view_weights.tolist()):
        if weight < _LIGHT or len(names) == 1:
            rest = learnt, triangle - weight * packed[view], block - weight * blocks[view]
        else:
            weights = relearnt(others := np.delete(everything, view))
            rest = weights, *mixed(others, weights.kernels)
        without.append(fitted(*rest)[0])

        weights = relearnt(everything[[view]])
        scores, fit = fitted(weights, packed[view], blocks[view])
        own = bank.of_views(np.flatnonzero(group_of == view))
        mixture = WeightedBank(own, within[view, group_of[bank.view_of] == view], weights.products)
        alone.append(scores)
        models.append(mixture.model(fit))
    return _Fold(np.array([fitted(learnt, triangle, block)[0], *without, *alone]), models)


def _best_forecast(training: TrainingSet, folds: list[Fold]) -> float:
    """The score of the best naive forecast, if the samples have an order."""
    if training.order is None:
        return -np.inf
    task, y = training.task, training.y
    forecasts = np.hstack([naive_forecasts(task, y, training.order, *fold) for fold in folds])
    tested = y[np.concatenate([fold.test for fold in folds])]
    return max(pd.Series(task.score_where_defined(tested, own)).mean() for own in forecasts)


def _with_intervals(
    scored: TrainingSet, scores: np.ndarray, naive: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Errors come from the jackknife over blocks of whole groups."""
    task, count = scored.task, len(scores) // 2
    blocks = task.folds(scored.y, _JACKKNIFE_BLOCKS, rng, scored.group_numbers)
    # A class or target that would vanish with one block cannot be scored.
    y, signs = scored.y, task.signs(scored.y).T
    kept = np.array([all(len(set(blocks[own == sign])) > 1 for sign in (1, -1)) for own in signs])
    if not kept.any():
        unknown = pd.DataFrame(np.nan, range(count), ["drop", "drop_low", "drop_high", "alone"])
        return unknown.assign(matters=False, verdict="inconclusive")
    if task.is_exclusive:
        rows = kept[scored.class_numbers]
        y, scores, blocks = y[rows], scores[:, rows], blocks[rows]
    else:
        y, scores = y[:, kept], scores[:, :, kept]
    parts = [blocks != block for block in np.unique(blocks)]

    def mean_score(scores: np.ndarray, part: np.ndarray | slice = slice(None)) -> np.ndarray:
        return task.score_candidates(y[part], scores[:, part]).mean(axis=0)

    def figures(part: np.ndarray | slice) -> list[np.ndarray]:
        cv_scores = mean_score(scores, part)
        return [cv_scores[0] - cv_scores[1 : 1 + count], cv_scores[1 + count :]]

    drop, alone = figures(slice(None))
    errors = np.std([figures(part) for part in parts], axis=0) * np.sqrt(len(parts) - 1)
    quantile = -stdtrit(len(parts) - 1, FALSE_ALARMS / (2 * count))
    margins = quantile * errors
    chance = task.chance(y).mean()
    if task.has_classes:
        shuffled = (scores[1 + count :, rng.permutation(len(y))] for _ in range(_SHUFFLES))
        chance = np.mean(list(map(mean_score, shuffled)), axis=0)
    # Two samples meet twice, each once in training. For noise that doubles the variance.
    lead = alone - np.maximum(chance, naive)
    beats_chance = lead > np.sqrt(2) * margins[1] + LEAST_DROP
    low, high = drop - margins[0], drop + margins[0]
    adds = (low > LEAST_DROP) & (mean_score(scores[:1]) > naive)
    # A model that has learnt nothing hardly varies, though there may be something to learn.
    least_margin = quantile / 2 / np.sqrt(scored.group_numbers.max() + 1)
    is_useless = lead.clip(0) + np.maximum(margins[1], least_margin) < NEGLIGIBLE_ALONE
    verdicts = {
        "adds": adds,
        "redundant": beats_chance & (high < lead / 2),
        "none": ~beats_chance & is_useless & (high < NEGLIGIBLE_DROP),
    }
    table = pd.DataFrame({"drop": drop, "drop_low": low, "drop_high": high, "alone": alone})
    verdict = np.select(list(verdicts.values()), list(verdicts), "inconclusive")
    return table.assign(matters=adds | beats_chance, verdict=verdict)
