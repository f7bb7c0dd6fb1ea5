"""The folds on which a model is judged. They follow the data's groups, order, batches or split."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from mtmkl.datasets.parts import TEST
from mtmkl.errors import InputError
from mtmkl.evaluation.tasks import Task

RANDOM, FORWARD, GIVEN = "random", "forward", "given"
MANY_SAMPLES = 2000  # from here on three folds hold enough, and cost less than half of five
FEW_SAMPLES = 100  # up to here twice the folds, since every training sample counts
REPEATED_SAMPLES, MOST_REPEATS = 600, 3
_NEVER_TESTED = 0.4  # the earliest samples
_MOST_BATCH_FOLDS = 10


class Fold(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def draw_folds(
    task: Task,
    y: np.ndarray,
    count: int,
    rng: np.random.Generator,
    groups: np.ndarray | None = None,
    order: np.ndarray | None = None,
    parts: np.ndarray | None = None,
) -> tuple[str, list[list[Fold]]]:
    """The kind of folds, and those of each repeat. ``count`` is for a set of middle size."""
    if parts is not None:
        return GIVEN, [[Fold(np.flatnonzero(parts != TEST), np.flatnonzero(parts == TEST))]]
    if order is not None:
        return FORWARD, [forward_folds(order, fold_count(2 * count, len(y)), groups)]
    repeats = int(np.clip(REPEATED_SAMPLES // len(y), 1, MOST_REPEATS))
    count = fold_count(2 * count if len(y) <= FEW_SAMPLES else count, len(y))
    return RANDOM, [folds_of(task.folds(y, count, rng, groups)) for _ in range(repeats)]


def fold_count(wanted: int, samples: int) -> int:
    return wanted if samples < MANY_SAMPLES else min(wanted, 3)


def folds_of(numbers: np.ndarray) -> list[Fold]:
    """From each sample's fold."""
    return [
        Fold(np.flatnonzero(numbers != own), np.flatnonzero(numbers == own))
        for own in np.unique(numbers)
    ]


def batch_folds(batches: np.ndarray) -> list[Fold]:
    """One batch is left out at a time; of many, several."""
    return folds_of(np.unique(batches, return_inverse=True)[1] % _MOST_BATCH_FOLDS)


def forward_folds(order: np.ndarray, count: int, groups: np.ndarray | None) -> list[Fold]:
    """Each tests a stretch of time, and learns from the earlier samples of other groups.

    A sample without a date is in none.
    """
    places = (pd.Series(order).rank().to_numpy() - 0.5) / (~np.isnan(order)).sum()
    stretches = np.floor((places - _NEVER_TESTED) / (1 - _NEVER_TESTED) * count)
    folds: list[Fold] = []
    for stretch in np.unique(stretches[stretches >= 0]):
        fold = Fold(np.flatnonzero(stretches < stretch), np.flatnonzero(stretches == stretch))
        folds += [fold] if groups is None else _with_other_groups(fold, groups)
    if not (folds := [fold for fold in folds if len(fold.train) > 1]):
        raise InputError(
            "Too few samples are earlier than others, and of other groups, to test a model on "
            "later ones. If their order does not matter, give --order-column none."
        )
    return folds


def _with_other_groups(fold: Fold, groups: np.ndarray) -> Iterator[Fold]:
    """Where groups last through time, a third of them is tested at once, or none would be left."""
    tested, number = np.unique(groups[fold.test], return_inverse=True)
    pieces = 1 if np.isin(groups[fold.train], tested).mean() < 1 / 2 else min(len(tested), 3)
    for test in (fold.test[number % pieces == piece] for piece in range(pieces)):
        yield Fold(fold.train[~np.isin(groups[fold.train], groups[test])], test)


def out_of_fold(
    folds: list[Fold], samples: int, predict: Callable[[Fold], np.ndarray]
) -> np.ndarray:
    """Each sample's mean over the folds that test it, or NaN.

    ``predict`` gives (..., test samples, classes).
    """
    totals, counts = np.zeros(0), np.zeros((samples, 1))
    for fold in folds:
        predicted = predict(fold)
        if not totals.size:
            totals = np.zeros((*predicted.shape[:-2], samples, predicted.shape[-1]))
        totals[..., fold.test, :] += predicted
        counts[fold.test] += 1
    return np.divide(totals, np.where(counts > 0, counts, np.nan), out=totals)
