"""Columns that are no measurement and yet predict the label, and what a model knows beyond them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from mtmkl.datasets import words
from mtmkl.datasets.column_types import CATEGORY, NUMBER
from mtmkl.datasets.leaks import known_in_one_class
from mtmkl.evaluation.folds import Fold, out_of_fold
from mtmkl.evaluation.scoreboard import LEVEL, Scoreboard
from mtmkl.evaluation.tasks.base import varies
from mtmkl.io.records import Labels, Row
from mtmkl.kernels.views import Table, View

MISSING, LEFT_OUT = "missing", "left out"
MOST_NAMED = 5
_COUNT_LEVELS = 10
_MOST_PATTERNS, _SCREENED_CELLS = 5, 2e7
_LEAST_SKILL = 0.1
_SHRINKAGE = 2  # samples' worth of the overall mean in each level's


class Candidate(NamedTuple):
    column: str
    kind: str
    """`BATCH`, a category or a number; a pattern of `MISSING` values, perhaps `LEFT_OUT`."""
    levels: np.ndarray


def find_confounders(
    data: Labels, views: Sequence[View], folds: list[Fold], board: Scoreboard, model: str
) -> list[Row]:
    """Those that clearly beat chance alone, on the model's folds, the strongest first."""
    task, (test,), (scores,) = board.task, board.tests, board.scores[model]
    targets, y, found = task.targets(data.labels), data.labels[test], list[Row]()
    columns = zip(data.annotations, () if data.levels is None else data.levels.T, strict=True)
    candidates = [Candidate(own["column"], own["kind"], levels) for own, levels in columns]
    candidates += _missing_patterns(views, data.labels, targets, task.has_classes)
    for candidate in candidates:
        means = _level_means(candidate.levels, targets, folds, task.is_exclusive)
        alone = replace(board, scores={"alone": [means[test]]})
        skill = alone.skill("alone")
        if not skill > _LEAST_SKILL or alone.p_of_chance("alone") > LEVEL / len(candidates):
            continue
        levels = candidate.levels[test]
        p = _p_within(task.outcomes(y), scores, levels, board.units[test], board.overlap)
        found.append(
            {
                "column": candidate.column,
                "kind": candidate.kind,
                "score_alone": float(alone.by_split("alone").mean()),
                **task.scores_within(y, scores, levels),
                "p_within": p,
                "explains": _may_explain(candidate, p) and skill > board.skill(model) / 2,
            }
        )
    return sorted(found, key=lambda row: (not row["explains"], -row["score_alone"]))[:MOST_NAMED]


def _may_explain(candidate: Candidate, p_within: float) -> bool:
    """Whether the model shows no skill within the levels, and that says something."""
    if candidate.kind in (NUMBER, LEFT_OUT):  # a second target, say; or one that the model lacks
        return False
    if np.isnan(p_within):  # Each level has one label: a batch does so, and so does a synonym.
        is_batch = not words.BATCH_WORDS.isdisjoint(words.in_name(candidate.column))
        return is_batch or candidate.kind != CATEGORY
    return p_within > LEVEL


def _missing_patterns(
    views: Sequence[View], y: np.ndarray, targets: np.ndarray, has_classes: bool
) -> Iterator[Candidate]:
    """Of each table, the few patterns that agree best with the targets, and the rows' counts."""
    centred = np.nan_to_num(targets - np.nanmean(targets, axis=0))
    centred /= centred.std(axis=0) + 1e-300
    for view in views:
        if not isinstance(view, Table) or not isinstance(view.values, np.ndarray):
            continue
        if not (partial := np.flatnonzero(varies(missing := np.isnan(view.values)))).size:
            continue
        step = 1 + int(len(y) * len(partial) / _SCREENED_CELLS)
        screened = missing[::step, partial].astype(np.float32)
        screened = (screened - screened.mean(axis=0)) / (screened.std(axis=0) + 1e-9)
        best = partial[np.argsort(-abs(screened.T @ centred[::step]).max(axis=1), kind="stable")]
        is_left_out = has_classes & known_in_one_class(view.values, np.sign(np.nan_to_num(y)))
        patterns = {missing[:, at].tobytes(): at for at in best[: 20 * _MOST_PATTERNS][::-1]}
        for at in sorted(patterns.values(), key=list(best).index)[:_MOST_PATTERNS]:
            name = (view.columns[at] if view.columns else f"{view.name} {at + 1}").partition("=")[0]
            if missing.shape[1] > 1 and (missing[:, at] == missing.all(axis=1)).all():
                name = view.name
            yield Candidate(name, LEFT_OUT if is_left_out[at] else MISSING, 1 * missing[:, at])
        counts = pd.Series(missing[:, ~is_left_out].sum(axis=1))
        if len(patterns) > 1 and counts.nunique() > 2:
            levels = (counts.rank(pct=True) * _COUNT_LEVELS).round().astype(int)
            yield Candidate(view.name, MISSING, levels.to_numpy())


def _level_means(
    levels: np.ndarray, targets: np.ndarray, folds: list[Fold], is_exclusive: bool
) -> np.ndarray:
    """Each sample's prediction from its level alone. Exclusive classes count the same."""

    def predict(fold: Fold) -> np.ndarray:
        train = pd.DataFrame(targets[fold.train] > 0 if is_exclusive else targets[fold.train])
        overall, by_level = train.mean().fillna(0), train.groupby(levels[fold.train])
        means = (by_level.sum() + _SHRINKAGE * overall) / (by_level.count() + _SHRINKAGE)
        means = means.reindex(levels[fold.test]).fillna(overall)
        return (means / (overall + 1e-9) if is_exclusive else means).to_numpy(float)

    return out_of_fold(folds, len(levels), predict)


def _p_within(
    outcomes: np.ndarray, scores: np.ndarray, levels: np.ndarray, units: np.ndarray, overlap: float
) -> float:
    """A stratified rank test, one-sided, in which a group counts once. NaN if no level varies."""
    truth = pd.DataFrame(outcomes)
    ranks = pd.DataFrame(scores).where(truth.notna()).groupby(levels).rank(pct=True)
    truth, ranks = (own - own.groupby(levels).transform("mean") for own in (truth, ranks))
    if not (truth.abs() > 1e-12).any(axis=None):
        return np.nan
    evidence = (truth / truth.std() * ranks).sum(axis=1).groupby(units).sum()
    return float(ndtr(-evidence.sum() / (np.sqrt(overlap * (evidence**2).sum()) or 1)))
