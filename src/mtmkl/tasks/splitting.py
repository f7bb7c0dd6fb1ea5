"""Drawing one split of a data set, for any task."""

import hashlib
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mtmkl.datasets.parts import TEST, TRAIN
from mtmkl.errors import InputError
from mtmkl.evaluation.splits import RareClassError, carve_validation, random_split, stable_split
from mtmkl.records import UNUSED, Labels, Split
from mtmkl.registry import MULTICLASS, REGRESSION
from mtmkl.tasks.kinds import task_named

logger = logging.getLogger("mtmkl")

LINK_SCORES = 3_000_000


@dataclass(frozen=True)
class SplitRules:
    """config.yaml says what each one means. The last three are for multiclass alone."""

    seed: int
    shares: list[float]
    folds: int
    stable_splits: bool
    sizes: list[float]
    """Training items a class, rising; infinity for all."""
    test_share: float
    test_per_class: float

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> Self:
        own = config["multiclass"]
        return cls(
            *(config[key] for key in ("seed", "shares", "folds", "stable_splits")),
            sizes=sorted(map(items_per_class, own["train_per_class"])),  # type: ignore[misc]
            test_share=own["test_share"],
            test_per_class=own["test_per_class"] or np.inf,
        )


def items_per_class(size: int | str) -> float:
    return np.inf if size == "all" else int(size)


def draw_split(data: Labels, number: int, rules: SplitRules) -> Split:
    # A stream of its own for each split, so that asking for more changes none of the earlier ones.
    rng = np.random.default_rng([rules.seed, number])
    with naming_rare_classes(data):
        if data.task == MULTICLASS:
            return _by_class(data, number, rules, rng)
        task, (part_rng, fold_rng) = task_named(data.task), rng.spawn(2)
        signs = task.signs(data.labels)
        if data.parts is not None:
            parts = carve_validation(signs, data.parts, part_rng, groups=data.groups)
        elif rules.stable_splits:
            parts = stable_split(signs, _lots(data, number, rules), rules.shares, data.groups)
        else:
            parts = random_split(signs, part_rng, rules.shares, data.groups)
        groups = None if data.groups is None else data.groups[parts == TRAIN]
        folds = task.folds(data.labels[parts == TRAIN], rules.folds, fold_rng, groups)
    return Split(number, parts, folds)


@contextmanager
def naming_rare_classes(data: Labels) -> Iterator[None]:
    try:
        yield
    except RareClassError as error:
        name = data.classes[error.class_index]
        if data.task == REGRESSION:
            raise InputError(
                f"The target {name!r} is known for too few items, or groups of them, to be split. "
                "Add items or leave the target out."
            ) from error
        raise InputError(f"Class {name!r} {error.reason}") from error


def _by_class(data: Labels, number: int, rules: SplitRules, rng: np.random.Generator) -> Split:
    from mtmkl.evaluation.class_splits import draw_class_split  # slow to import

    labels, test = data.labels.argmax(axis=1), None
    if data.parts is not None and (data.parts == TEST).any():
        test = data.parts == TEST
    elif rules.stable_splits and rules.test_share and rules.test_per_class == np.inf:
        shares = (1 - rules.test_share, rules.test_share)
        with suppress(RareClassError):  # the plain draw can leave such a class untested
            test = stable_split(data.labels, _lots(data, number, rules), shares, data.groups) == 1
    limits = rules.sizes[-1], rules.test_per_class, rules.test_share
    drawn = draw_class_split(labels, rng, *limits, data.groups, test)
    if not len(drawn.test):
        raise InputError(
            "No item is left for testing: each class needs 3 items, or groups of them."
        )
    if untested := [data.classes[label] for label in np.setdiff1d(labels, labels[drawn.test])]:
        logger.warning("Accuracy leaves out these classes, which have no test item: %s", untested)
    parts = np.where(np.isfinite(drawn.places), TRAIN, UNUSED).astype(np.int8)
    parts[drawn.test] = TEST
    return Split(number, parts, places=drawn.places)


def _lots(data: Labels, number: int, rules: SplitRules) -> np.ndarray:
    """For each item a number from 0 to 1, which depends on its name, or its group's, alone."""
    _, first_rows, unit_of_row = np.unique(data.units, return_index=True, return_inverse=True)
    names = [
        data.group_names[data.units[row]] if data.group_names else data.items[row]
        for row in first_rows
    ]
    digests = (hashlib.sha256(f"{rules.seed} {number} {name!a}".encode()) for name in names)
    return np.array([int.from_bytes(each.digest()[:6]) / 2**48 for each in digests])[unit_of_row]


def rows_for_a_link(signs: np.ndarray) -> np.ndarray:
    """Of exclusive classes, as many items as a softmax that treats them all alike can use."""
    classes, most = signs.argmax(axis=1), max(LINK_SCORES // signs.shape[1] ** 2, 20)
    order = np.lexsort((np.random.default_rng(0).random(len(classes)), classes))
    places = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    return np.arange(len(order)) if signs.size <= LINK_SCORES else np.sort(order[places < most])


def sample_rows(signs: np.ndarray, most: int, seed: int) -> np.ndarray:
    """All rows, or a sample of ``most`` in which every class keeps some of each sign."""
    order = np.random.default_rng(seed).permutation(len(signs))
    needed = np.zeros(len(signs), bool)
    for column in signs[order].T:
        for sign in (1, -1):
            needed[np.flatnonzero(column == sign)[:10]] = True
    return np.sort(order[np.argsort(~needed, kind="stable")][: max(most, needed.sum())])
