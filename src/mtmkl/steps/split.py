"""Draw one split of the data, and the folds of its training part."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mtmkl.datasets.parts import TRAIN
from mtmkl.errors import InputError
from mtmkl.evaluation.splits import RareClassError, assign_folds, carve_validation, random_split
from mtmkl.steps.records import Labels, Split


def draw_split(
    labels: Path, out: Path, number: int, seed: int, shares: list[float], folds: int
) -> None:
    data = Labels.load(labels)
    # A stream of its own for each split, so that asking for more changes none of the earlier ones.
    part_rng, fold_rng = np.random.default_rng([seed, number]).spawn(2)
    with naming_rare_classes(data):
        if data.parts is None:
            parts = random_split(data.labels, part_rng, shares, data.groups)
        else:
            parts = carve_validation(data.labels, data.parts, part_rng, groups=data.groups)
    Split(number, parts, draw_folds(data, parts == TRAIN, folds, fold_rng)).save(out)


@contextmanager
def naming_rare_classes(data: Labels) -> Iterator[None]:
    try:
        yield
    except RareClassError as error:
        raise InputError(f"Class {data.classes[error.class_index]!r} {error.reason}") from error


def draw_folds(data: Labels, items: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    groups = None if data.groups is None else data.groups[items]
    with naming_rare_classes(data):
        return assign_folds(data.labels[items], count, rng, groups)
