"""Drawing one split of a data set, for any task."""

import hashlib
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd

from mtmkl.datasets.parts import TEST, TRAIN
from mtmkl.errors import InputError
from mtmkl.evaluation.class_splits import draw_class_split
from mtmkl.evaluation.splits import RareClassError, carve_validation, random_split, stable_split
from mtmkl.evaluation.tasks import Task, task_named
from mtmkl.io.records import UNUSED, Labels, Split

logger = logging.getLogger("mtmkl")

LINK_SCORES = 3_000_000


@dataclass(frozen=True)
class SplitRules:
    """config.yaml says what each one means. The last three are for multiclass alone."""

    seed: int
    fractions: list[float]
    folds: int
    stable_splits: bool
    sizes: list[float]
    """Training samples a class, rising; infinity for all."""
    test_fraction: float
    test_per_class: float

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> Self:
        own = config["multiclass"]
        return cls(
            seed=config["seed"],
            fractions=config["shares"],
            folds=config["folds"],
            stable_splits=config["stable_splits"],
            sizes=sorted(map(samples_per_class, own["train_per_class"])),
            test_fraction=own["test_share"],
            test_per_class=own["test_per_class"] or np.inf,
        )


def samples_per_class(size: int | str) -> float:
    return np.inf if size == "all" else int(size)


def draw_split(data: Labels, number: int, rules: SplitRules) -> Split:
    # A stream of its own for each split, so that asking for more changes none of the earlier ones.
    task, rng = task_named(data.task), np.random.default_rng([rules.seed, number])
    if data.order is not None and data.parts is None:
        data = replace(
            data,
            parts=_by_time(data, rules.test_fraction if task.is_exclusive else rules.fractions[2]),
        )
    try:
        if task.is_exclusive:
            return _by_class(data, number, rules, rng)
        return _in_three_parts(data, number, rules, rng, task)
    except RareClassError as error:
        name = data.classes[error.class_index]
        cure = " The latest samples are tested, unless --order-column is none." * (
            data.order is not None
        )
        raise InputError(task.too_rare.format(name=name, reason=error.reason) + cure) from error


def _by_time(data: Labels, test_fraction: float) -> np.ndarray:
    """The latest samples are the test part. A group goes by its mean time."""
    times = pd.Series(data.order).groupby(data.units).transform("mean")
    return np.where(times > times.quantile(1 - test_fraction), TEST, TRAIN).astype(np.int8)


def _in_three_parts(
    data: Labels, number: int, rules: SplitRules, rng: np.random.Generator, task: Task
) -> Split:
    part_rng, fold_rng = rng.spawn(2)
    signs, groups = task.signs(data.labels), _groups(data)
    if data.parts is not None:
        parts = carve_validation(signs, data.parts, part_rng, groups)
        _check_test_part(task.signs(data.labels[parts == TEST]), data.classes)
    elif rules.stable_splits:
        parts = stable_split(signs, _hashes(data, number, rules), rules.fractions, groups)
    else:
        parts = random_split(signs, part_rng, rules.fractions, groups)
    groups = None if groups is None else groups[parts == TRAIN]
    folds = task.folds(data.labels[parts == TRAIN], rules.folds, fold_rng, groups)
    return Split(number, parts, folds)


def _check_test_part(signs: np.ndarray, classes: list[str]) -> None:
    """No sample may move there: it would be earlier than those that train, or not the user's."""
    can_test = np.logical_and((signs > 0).any(axis=0), (signs < 0).any(axis=0))
    if not can_test.any():
        raise RareClassError(0, "does not vary in the test part, so nothing can be tested.")
    if untested := list(compress(classes, ~can_test)):
        logger.warning("Mean scores leave out what does not vary in the test part: %s", untested)


def _groups(data: Labels) -> np.ndarray | None:
    """A user's own split stands, also where it cuts near-duplicates."""
    if data.together is None or data.parts is None:
        return data.held_out_groups
    return np.unique(np.c_[data.together, data.parts], axis=0, return_inverse=True)[1]


def _by_class(data: Labels, number: int, rules: SplitRules, rng: np.random.Generator) -> Split:
    labels, groups, test = data.labels.argmax(axis=1), _groups(data), None
    if data.parts is not None and (data.parts == TEST).any():
        test = data.parts == TEST
    elif rules.stable_splits and rules.test_fraction and rules.test_per_class == np.inf:
        fractions = (1 - rules.test_fraction, rules.test_fraction)
        with suppress(RareClassError):  # the plain draw can leave such a class untested
            test = stable_split(data.labels, _hashes(data, number, rules), fractions, groups) == 1
    limits = rules.sizes[-1], rules.test_per_class, rules.test_fraction
    places, tested = draw_class_split(labels, rng, *limits, groups, test)
    if not len(tested):
        raise InputError(
            "No sample is left for testing: each class needs 3 samples, or groups of them."
        )
    if untested := [data.classes[label] for label in np.setdiff1d(labels, labels[tested])]:
        logger.warning("Accuracy leaves out these classes, which have no test sample: %s", untested)
    parts = np.where(np.isfinite(places), TRAIN, UNUSED).astype(np.int8)
    parts[tested] = TEST
    return Split(number, parts, places=places)


def _hashes(data: Labels, number: int, rules: SplitRules) -> np.ndarray:
    """For each sample a number from 0 to 1, which depends on its name, or its group's, alone."""
    _, first_rows, unit_of_row = np.unique(data.units, return_index=True, return_inverse=True)
    names = np.array(data.samples, object)
    if data.group_names and data.groups is not None:
        names = np.array(data.group_names, object)[data.groups]
    keys = (f"{rules.seed} {number} {name!a}".encode() for name in names[first_rows])
    digests = (hashlib.sha256(key).digest() for key in keys)
    return np.array([int.from_bytes(digest[:6]) / 2**48 for digest in digests])[unit_of_row]


def rows_for_a_link(signs: np.ndarray) -> np.ndarray:
    """Of exclusive classes, as many samples as a softmax that treats them all alike can use."""
    classes, most = signs.argmax(axis=1), max(LINK_SCORES // signs.shape[1] ** 2, 20)
    order = np.lexsort((np.random.default_rng(0).random(len(classes)), classes))
    places = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    return np.arange(len(order)) if signs.size <= LINK_SCORES else np.sort(order[places < most])


def subsample_rows(signs: np.ndarray, most: int, seed: int) -> np.ndarray:
    """All rows, or a subsample of ``most`` in which every class keeps some of each sign."""
    order = np.random.default_rng(seed).permutation(len(signs))
    needed = np.zeros(len(signs), bool)
    for column in signs[order].T:
        for sign in (1, -1):
            needed[np.flatnonzero(column == sign)[:10]] = True
    return np.sort(order[np.argsort(~needed, kind="stable")][: max(most, needed.sum())])
