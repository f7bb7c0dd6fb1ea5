"""All that a table or figure can be made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from mtmkl.errors import InputError
from mtmkl.evaluation.cross_validated import (
    BY_BATCH,
    COVARIATES_ALONE,
    TOGETHER,
    WITH,
    scoreboard_of,
)
from mtmkl.evaluation.folds import FORWARD
from mtmkl.evaluation.formatting import short_name
from mtmkl.evaluation.groups import joined
from mtmkl.evaluation.scoreboard import Scoreboard
from mtmkl.evaluation.tasks import HeldOutPredictions, Task, task_named
from mtmkl.io.records import (
    Assessment,
    Fit,
    Importance,
    Labels,
    RelationCheck,
    Row,
    SampleMap,
    ScaleSweep,
    Split,
)
from mtmkl.methods.registry import is_known, row
from mtmkl.tables.scope import Comparison

APART = "near-duplicates apart"
INFLATED = 0.02  # of the score; near-duplicates that raise it by less are no cause for alarm


@dataclass(frozen=True, eq=False)
class Run:
    """The fields after ``board`` are empty where a job has no use for them."""

    data: Labels
    board: Scoreboard
    """The test scores at the largest training size, also those of an unlisted ablation. In a run
    without splits, it is the `evidence`."""
    held_out: HeldOutPredictions | None = None
    image_root: Path | None = None
    grey_ranges: dict[str, list[float]] | None = None
    comparison: Comparison = field(default_factory=Comparison)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The config's ``results``."""
    splits: Sequence[Split] = ()
    all_sizes: Sequence[Fit] = ()
    """The listed methods' fits, by split and training size. They score the test samples."""
    assessment: Assessment | None = None
    cross_validation: Scoreboard | None = None
    """If the assessment's folds hold the whole procedure that made the model."""
    importance: Importance | None = None
    sample_map: SampleMap | None = None
    relation_checks: Sequence[RelationCheck] = ()
    scale_sweeps: Sequence[ScaleSweep] = ()

    def with_model(self, found: Assessment, grouped: Labels) -> Self:
        board = scoreboard_of(self.task, grouped, found) if found.protocol else None
        name, listed, rows = found.method, self.board.scores, found.tested
        if not board and name not in listed:  # It holds a faster solver of a listed method.
            name = next(own for own in listed if is_known(own) and row(own).saved_as == name)
        curves = None if found.curves is None else found.curves[rows]
        learnt = found.thresholds, found.calibration, curves, found.horizons
        return replace(
            self,
            board=board if board and not self.splits else self.board,
            held_out=HeldOutPredictions(name, found.predictions[rows], found.scores[rows], *learnt),
            assessment=found,
            cross_validation=board,
        )

    @property
    def evidence(self) -> Scoreboard:
        """What the model's score comes from."""
        return self.cross_validation or self.board

    @cached_property
    def tested(self) -> Labels:
        """The samples that the `model` has predictions for."""
        return self.data.only(self.assessment.tested) if self.assessment else self.data

    @property
    def confounders(self) -> list[Row]:
        return self.assessment.confounders if self.assessment else []

    @property
    def task(self) -> Task:
        return self.board.task

    @cached_property
    def fits(self) -> list[Fit]:
        return [fit for fit in self.all_sizes if fit.is_largest]

    @cached_property
    def methods(self) -> list[str]:
        scored = (
            name for name in self.board.scores if not name.startswith((COVARIATES_ALONE, WITH))
        )
        return list(dict.fromkeys(fit.method for fit in self.fits) or scored)

    @property
    def model(self) -> HeldOutPredictions:
        assert self.held_out is not None, "An early table cannot ask for the model."
        return self.held_out

    @property
    def pair(self) -> tuple[str, str]:
        """The method with a second stage, and what shows whether that helps."""
        assert self.comparison.method and self.comparison.ablation
        return self.comparison.method, self.comparison.ablation

    def by_class(self, method: str) -> pd.DataFrame:
        """Test scores: a row a split, a column a class."""
        numbers = [split.number for split in self.splits]
        return pd.DataFrame(self.board.by_class[method], numbers, self.data.classes)

    @property
    def clusters(self) -> np.ndarray | None:
        """(samples,): equal numbers are near-duplicates of each other."""
        return self.assessment.clusters if self.assessment else None

    @cached_property
    def leaked_fraction(self) -> float:
        """Of the test samples, those with a near-duplicate outside the test part."""
        if self.clusters is None or not self.assessment or self.assessment.protocol == FORWARD:
            return 0.0
        tests, folds = self.board.tests, self.assessment.folds[0]
        if self.cross_validation:
            tests = [np.flatnonzero(folds == fold) for fold in np.unique(folds[folds >= 0])]
        parts = [(self.clusters[at], np.delete(self.clusters, at)) for at in tests]
        return float(np.mean([np.isin(test, rest).mean() for test, rest in parts]))

    @cached_property
    def together(self) -> Scoreboard | None:
        """The model, cross-validated with near-duplicates kept together, and as `APART` without."""
        if not self.leaked_fraction or not self.assessment or self.assessment.scores_apart is None:
            return None
        assert self.clusters is not None
        whole = self.task.ranked(self.model.scores, self.model.predictions)
        whole = self.assessment.scores_of_others.get(TOGETHER, whole)
        scores = {self.model.method: [whole], APART: [self.assessment.scores_apart]}
        units, tests = joined(self.data.units, self.clusters), [np.arange(len(self.clusters))]
        return Scoreboard(self.task, self.data.labels, units, tests, scores, True)

    @cached_property
    def by_batch(self) -> Scoreboard | None:
        """The model, leaving batches out. Its interval holds for these batches."""
        if not self.assessment or BY_BATCH not in self.assessment.others:
            return None
        scores = {self.model.method: [self.assessment.scores_of_others[BY_BATCH]]}
        tests = [np.arange(len(self.data.samples))]
        return Scoreboard(self.task, self.data.labels, self.evidence.units, tests, scores, True)

    @cached_property
    def is_inflated(self) -> bool:
        """Whether near-duplicates clearly raise the score, or lift it above chance."""
        if self.together is None:
            return False
        gain = self.together.gain(APART, self.model.method)
        beat = [board.beats_chance(self.model.method) for board in (self.evidence, self.together)]
        return (gain.value > INFLATED and gain.low > 0) or beat == [True, False]


def run_of(
    data: Labels,
    splits: Sequence[Split],
    fits: Sequence[Fit],
    methods: Sequence[str],
    config: Mapping[str, Any],
) -> Run:
    """``fits`` hold only the test samples' scores. Those not among ``methods`` are in no table."""
    place = {name: at for at, name in enumerate(methods)}
    ordered = sorted(
        fits, key=lambda fit: (fit.split, fit.train_per_class, place.get(fit.method, -1))
    )
    scores: dict[str, list[np.ndarray]] = {}
    for fit in ordered:
        if fit.is_largest:
            scores.setdefault(fit.method, []).append(fit.scores)
    task = task_named(data.task, config["average_precision"])
    board = Scoreboard(task, data.labels, data.units, [split.test for split in splits], scores)
    return Run(
        data,
        replace(board, resamples=config["results"]["resamples"], seed=config["seed"]),
        comparison=Comparison.of(config, data.task),
        settings=config["results"],
        splits=splits,
        all_sizes=[fit for fit in ordered if fit.method in place],
    )


def run_on_new_data(task: Task, data: Labels, predicted: HeldOutPredictions) -> Run:
    """One split, in which all samples are test samples."""
    if predicted.calibration is not None and len(times := task.horizons(data.labels)):
        curves = task.curves(predicted.scores, predicted.calibration, times)
        predicted = replace(predicted, curves=curves, horizons=times)
    tests, scores = [np.arange(len(data.samples))], {predicted.method: [predicted.scores]}
    return Run(data, Scoreboard(task, data.labels, data.units, tests, scores), predicted)


def method_title(method: str) -> str:
    try:
        return row(method).label
    except InputError:  # one of the user's own estimators
        return short_name(method)
