"""The small files that steps pass to each other.

A record is a dataclass of arrays, lists of names and scalars, stored one field a dataset.
"""

from dataclasses import dataclass

import numpy as np

from mtmkl.datasets.parts import TEST, TRAIN, VALIDATION
from mtmkl.storage import Record


@dataclass(frozen=True)
class Labels(Record):
    """``work/labels.h5``: the checked data set, without its pixels or features."""

    items: list[str]
    classes: list[str]
    labels: np.ndarray
    """int8 (items, classes): 1 present, -1 absent, 0 left out of that class."""
    groups: np.ndarray | None = None
    parts: np.ndarray | None = None

    @property
    def units(self) -> np.ndarray:
        """Each item's group; without groups, each item is its own."""
        return np.arange(len(self.items)) if self.groups is None else self.groups


@dataclass(frozen=True)
class Split(Record):
    """``work/splits/{split}.h5``; splits are numbered from 1."""

    number: int
    parts: np.ndarray
    """int8 (items,): TRAIN, VALIDATION or TEST."""
    folds: np.ndarray
    """int (training items,): the cross-validation fold of each."""

    @property
    def train(self) -> np.ndarray:
        return np.flatnonzero(self.parts == TRAIN)

    @property
    def validation(self) -> np.ndarray:
        return np.flatnonzero(self.parts == VALIDATION)

    @property
    def test(self) -> np.ndarray:
        return np.flatnonzero(self.parts == TEST)


@dataclass(frozen=True)
class Fit(Record):
    """``work/fits/{split}/{method}.h5``: one method on one split, at each class's chosen C."""

    split: int
    method: str
    feature_kernels: list[str]
    C: np.ndarray
    """(classes,)"""
    validation_ap: np.ndarray
    """(classes, candidates)"""
    gap: np.ndarray
    """(classes,): the relative duality gap."""
    feature_weights: np.ndarray
    """(classes, feature kernels)"""
    scores: np.ndarray
    """(items, classes); those of the training items are not for use."""
    output_weights: np.ndarray | None = None
    """(target class, source class), zero on the diagonal; None for the baselines."""
    joint_weights: np.ndarray | None = None
    """(classes,), of the kernel on all scores together."""
    output_scale: float = 1.0
    """The factor on the output kernels that was chosen. Their weights include it."""
    choice: str | None = None
    """In words, for a method that searches more than C."""
    seconds: float = np.nan
    """CPU time up to the choice, with the earlier stages that it needed."""


@dataclass(frozen=True)
class StageOne(Record):
    """``work/stage1/{split}.h5``: the scores that the output kernels are made from."""

    scores: np.ndarray
    """(items, classes); cross-validated for the training items."""
    seconds: float = np.nan


@dataclass(frozen=True)
class Tuning(Record):
    """``work/tuning/{split}.h5``: the tuned methods' feature kernel, and their stage 1."""

    p: float
    weights: np.ndarray
    """(feature kernels,), adding up to 1."""
    width: float
    scores: np.ndarray
    """(items, classes), by ridge regression; held out for the training items."""
    seconds: float

    def __str__(self) -> str:
        weights = "equal weights" if self.p == np.inf else f"{self.p:g}-norm weights"
        return f"{weights}, width {self.width:g}"
