"""The small files under ``work/`` that steps pass to each other."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np

from mtmkl.datasets.parts import TEST, TRAIN, VALIDATION
from mtmkl.io.storage import Record, create_hdf5, open_hdf5
from mtmkl.task_specs import MULTILABEL

Row = dict[str, Any]
UNUSED = -1
BATCH = "batch"


@dataclass(frozen=True)
class Labels(Record):
    """``labels.h5``: the checked data set, without its pixels or features."""

    samples: list[str]
    classes: list[str]
    labels: np.ndarray
    """(samples, classes): 1 present, -1 absent, 0 unknown; a regression's values, with NaN."""
    groups: np.ndarray | None = None
    parts: np.ndarray | None = None
    """The user's own split."""
    task: str = MULTILABEL
    group_names: list[str] | None = None
    """By group number."""
    has_ids: bool = False
    """Whether a table's `samples` are the user's own ids, and not row numbers."""
    clusters: np.ndarray | None = None
    """Once they have been sought, in ``grouped.h5``: near-duplicates have one number."""
    together: np.ndarray | None = None
    """There too: the groups, joined with the clusters."""
    order: np.ndarray | None = None
    """(samples,): the date or time of each, or NaN."""
    annotations: list[Row] = field(default_factory=list)
    """The columns to try as confounders: ``column``, ``kind`` and the names of the ``levels``."""
    levels: np.ndarray | None = None
    """(samples, annotations): each sample's level, by its number."""
    covariates: list[str] = field(default_factory=list)
    """The names of their views."""

    def only(self, rows: np.ndarray) -> Self:
        arrays = {key: own[rows] for key, own in vars(self).items() if isinstance(own, np.ndarray)}
        return replace(self, samples=[self.samples[row] for row in rows], **arrays)

    @property
    def batches(self) -> np.ndarray | None:
        """(samples,): the levels of the first annotation, if that is the batch."""
        is_first = self.levels is not None and self.annotations[0]["kind"] == BATCH
        return self.levels[:, 0] if self.levels is not None and is_first else None

    @property
    def held_out_groups(self) -> np.ndarray | None:
        return self.groups if self.together is None else self.together

    @property
    def units(self) -> np.ndarray:
        """Each sample's group; without groups, each sample is its own."""
        groups = self.held_out_groups
        return np.arange(len(self.samples)) if groups is None else groups


@dataclass(frozen=True)
class Split(Record):
    """``splits/{split}.h5``; splits are numbered from 1."""

    number: int
    parts: np.ndarray
    """int8 (samples,): TRAIN, VALIDATION, TEST or UNUSED."""
    folds: np.ndarray | None = None
    """(training samples,): the cross-validation fold of each; not for multiclass."""
    places: np.ndarray | None = None
    """(samples,), for multiclass: a size of s trains on those whose place is below s."""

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
class Stage1(Record):
    """``stage1/{split}.h5``: the classifiers whose scores a second stage makes kernels of."""

    method: str
    """One of those that have this first stage."""
    scores: np.ndarray
    """(samples, classes). A training sample's are from a fit that did not see it."""
    labels: np.ndarray
    part: list[str]
    """For each sample: train, validation or test."""
    learnt: list[Row]
    """One row: what validation settled before the fit."""
    coefficients: np.ndarray
    intercepts: np.ndarray
    seconds: np.ndarray
    """The CPU time of that search, and of the fit. Each method that reads them is charged it."""


@dataclass(frozen=True)
class Fit(Record):
    """One method on one split, with the settings that validation chose."""

    split: int
    method: str
    scores: np.ndarray
    """(samples, classes), of which only the test samples' are for use."""
    cv_scores: np.ndarray
    """(classes, candidates) on validation: AP or R²; one row of accuracies for multiclass."""
    C: np.ndarray
    """(classes,); NaN for a method without one."""
    gap: np.ndarray
    """(classes,): the relative duality gap, or NaN."""
    feature_kernels: list[str]
    feature_weights: np.ndarray
    """(classes, feature kernels); no columns for a method without weights."""
    output_weights: np.ndarray | None = None
    """(target class, source class), zero on the diagonal; None without a second stage."""
    joint_weights: np.ndarray | None = None
    """(classes,), of the kernel on all scores together."""
    choice: str | None = None
    """In words, for a method that searches more than C."""
    candidates: list[Row] = field(default_factory=list)
    learnt: list[Row] = field(default_factory=list)
    """One row: what the method settled before its candidates."""
    seconds: float = np.nan
    """CPU time up to the choice, with its earlier stages; for multiclass, of one fit."""
    search_seconds: float = np.nan
    train_samples: int = 0
    train_per_class: int = 0
    """For multiclass: the most training samples that a class has."""
    is_largest: bool = True
    """Whether the split has no larger training size."""
    studies: list[Row] = field(default_factory=list)
    """With the key "study": block_norm (C, block_norm, kernels, validation_accuracy, accuracy) or
    convergence (kernels, seconds, accuracy)."""

    @property
    def chosen(self) -> Row:
        """The candidate that is best for all classes together."""
        return self.candidates[self.cv_scores.mean(axis=0).argmax()]


def save_fits(path: Path, fits: Iterable[Fit]) -> None:
    """``fits/{split}/{batch}.h5``: a group a method, and in it one for each training size."""
    with create_hdf5(path, "fit") as file:
        for fit in fits:
            size = f"/{fit.train_per_class}" if fit.train_per_class else ""
            fit.write(file.create_group(fit.method + size))


def load_fits(paths: Iterable[Path]) -> list[Fit]:
    fits: list[Fit] = []
    for path in paths:
        with open_hdf5(path, "fit") as file:
            fits += _fits_in(file)
    return fits


def _fits_in(group: h5py.Group) -> list[Fit]:
    if isinstance(group.get("scores"), h5py.Dataset):
        return [Fit.read(group)]
    inner = (member for member in group.values() if isinstance(member, h5py.Group))
    return [fit for member in inner for fit in _fits_in(member)]


@dataclass(frozen=True)
class Assessment(Record):
    """``assessment.h5``: the method that ``model.h5`` holds, on samples that it never saw."""

    method: str
    choice: list[Row]
    """One row: its settings, such as C, block_norm and nu."""
    cv_score: float
    """On validation, in the mean over classes and splits; NaN if nothing was chosen."""
    scores: np.ndarray
    """(samples, classes); the highest is a multiclass sample's predicted class. NaN for a sample
    that no fold tests, as the earliest are."""
    predictions: np.ndarray
    """(samples, classes): probabilities, or a regression's values."""
    folds: np.ndarray
    """(repeats, samples): the fold that each was held out in, or −1."""
    calibration: np.ndarray
    distance_units: np.ndarray
    """(views,): each one's mean distance; NaN for those that `far` does not count."""
    far: float
    """A sample whose nearest training sample is further than this is unlike them all."""
    thresholds: np.ndarray | None = None
    """(classes,), for multilabel: the probability from which predicting it has the best F1."""
    clusters: np.ndarray | None = None
    """(samples,), if there are near-duplicates: a sample and its own have one number."""
    scores_apart: np.ndarray | None = None
    """As `scores`, with near-duplicates held out one by one; only if the splits may cut them."""
    landmarks: int | None = None
    """The most that any fit of the run had; None if its kernels were exact."""
    exact_samples: int = 0
    """On landmarks, the most that the automatic method also fitted exactly."""
    left_out: list[str] = field(default_factory=list)
    """The methods that were asked for, and need exact kernels."""
    protocol: str | None = None
    """The kind of folds, if they hold the whole procedure. None if the splits chose the method."""
    train_samples: int = 0
    """Of a fold, on average."""
    others: list[str] = field(default_factory=list)
    """What else was scored on these folds, such as the linear model; or on folds of its own."""
    other_scores: np.ndarray | None = None
    """(others, samples, classes)"""
    confounders: list[Row] = field(default_factory=list)
    curves: np.ndarray | None = None
    """(samples, horizons), for survival: the probability of no event up to each."""
    horizons: np.ndarray | None = None

    @property
    def tested(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.scores[:, 0]))

    @property
    def scores_of_others(self) -> dict[str, np.ndarray]:
        scores = () if self.other_scores is None else self.other_scores
        return dict(zip(self.others, scores, strict=True))


@dataclass(frozen=True)
class Importance(Record):
    """``importance.h5``: the rows of the two tables of `mtmkl.methods.auto.importance`."""

    views: list[Row]
    columns: list[Row]


@dataclass(frozen=True)
class SampleMap(Record):
    """``map.h5``: some samples along the first two principal axes of the model's kernel."""

    rows: np.ndarray
    points: np.ndarray


@dataclass(frozen=True)
class ScaleSweep(Record):
    """``scales/{split}.h5``"""

    split: int
    methods: list[str]
    scales: np.ndarray
    mean_ap: np.ndarray
    """(methods, scales), on the test samples."""


@dataclass(frozen=True)
class RelationCheck(Record):
    """``relation_checks/{split}.h5``: what one split says about the same e edges."""

    edges: np.ndarray
    """(e, 2): source and target."""
    all_weights: np.ndarray
    """(target, source), for all classes."""
    weight: np.ndarray
    """(e,): the edges' own, solved for more exactly."""
    control_weight: np.ndarray
    """(e,): the largest weight that the target gave to any shuffled source."""
    effect: np.ndarray
    """(e,): how far the source moves the target's score, in standard deviations of that score."""
    ap_lost: np.ndarray
    """(e,): the target's test AP, less that of a refit without the source."""
    resampled_ap_lost: np.ndarray
    """(e, resamples), with the same resamples in every split."""
