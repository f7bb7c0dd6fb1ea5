"""All that a table or figure can be made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtmkl.kernels.groups import joined
from mtmkl.records import Assessment, Fit, Importance, Labels, RelationCheck, ScaleSweep, Split
from mtmkl.results.measures import tags_of
from mtmkl.results.scope import Comparison
from mtmkl.results.scoreboard import Scoreboard
from mtmkl.tasks import task_named

LINEAR = "linear"
APART = "near-copies apart"
INFLATED = 0.02  # of the score; near-copies that raise it by less are no cause for alarm


@dataclass(frozen=True)
class HeldOut:
    """The model's word on every item, from a fit that never saw it. Arrays are (items, classes)."""

    method: str
    predictions: np.ndarray
    scores: np.ndarray
    thresholds: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Run:
    """The fields after ``board`` are empty where a job has no use for them."""

    data: Labels
    board: Scoreboard
    """The test scores at the largest training size, also those of a twin that is not listed."""
    held_out: HeldOut | None = None
    image_root: Path | None = None
    grey_ranges: dict[str, list[float]] | None = None
    comparison: Comparison = field(default_factory=Comparison)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The config's ``results``."""
    splits: Sequence[Split] = ()
    trials: Sequence[Fit] = ()
    """The listed methods' fits, by split and training size. Their scores are of the test items."""
    assessment: Assessment | None = None
    importance: Importance | None = None
    relation_checks: Sequence[RelationCheck] = ()
    scale_sweeps: Sequence[ScaleSweep] = ()

    @property
    def task(self) -> str:
        return self.data.task

    @cached_property
    def fits(self) -> list[Fit]:
        return [fit for fit in self.trials if fit.is_largest]

    @cached_property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(fit.method for fit in self.fits))

    @property
    def model(self) -> HeldOut:
        assert self.held_out is not None, "An early table cannot ask for the model."
        return self.held_out

    @cached_property
    def tags(self) -> np.ndarray:
        model = self.model
        return tags_of(self.task, model.scores if self.task == "multiclass" else model.predictions)

    @property
    def pair(self) -> tuple[str, str]:
        """The method with a second stage, and what shows whether that helps."""
        assert self.comparison.method and self.comparison.twin
        return self.comparison.method, self.comparison.twin

    @property
    def test_to_train(self) -> float:
        return float(np.mean([len(split.test) / len(split.train) for split in self.splits]))

    def by_class(self, methods: Sequence[str], column: str) -> pd.DataFrame:
        """Test scores, with the columns ``split, method, class`` and this one."""
        keys = product([split.number for split in self.splits], methods, self.data.classes)
        table = pd.DataFrame(keys, columns=["split", "method", "class"])
        table[column] = np.stack([self.board.by_class(each) for each in methods], axis=1).ravel()
        return table

    @property
    def clusters(self) -> np.ndarray | None:
        """(items,): equal numbers are near-copies of each other."""
        return self.assessment.clusters if self.assessment else None

    @cached_property
    def leaked_share(self) -> float:
        """Of the test items, those with a near-copy outside the test part."""
        if self.clusters is None:
            return 0.0
        parts = [(self.clusters[at], np.delete(self.clusters, at)) for at in self.board.tests]
        return float(np.mean([np.isin(*each).mean() for each in parts]))

    @cached_property
    def together(self) -> Scoreboard | None:
        """The model, cross-validated with near-copies kept together, and as `APART` without."""
        if not self.leaked_share or not self.assessment or self.assessment.clustered_scores is None:
            return None
        assert self.clusters is not None
        scores = {self.model.method: [self.assessment.clustered_scores], APART: [self.model.scores]}
        units, everything = joined(self.data.units, self.clusters), np.arange(len(self.data.items))
        return Scoreboard(self.board.task, self.data.labels, units, [everything], scores, True)

    @cached_property
    def is_inflated(self) -> bool:
        """Whether near-copies clearly raise the score."""
        if self.together is None:
            return False
        gain = self.together.gain(APART, self.model.method)
        return gain.value > INFLATED and gain.low > 0


def run_of(
    data: Labels,
    splits: Sequence[Split],
    fits: Sequence[Fit],
    methods: Sequence[str],
    config: Mapping[str, Any],
) -> Run:
    """``fits`` hold only the test items' scores. Those not among ``methods`` are in no table."""
    place = {name: at for at, name in enumerate(methods)}
    ordered = sorted(
        fits, key=lambda fit: (fit.split, fit.train_per_class, place.get(fit.method, -1))
    )
    scores: dict[str, list[np.ndarray]] = {}
    for fit in ordered:
        if fit.is_largest:
            scores.setdefault(fit.method, []).append(fit.scores)
    task, tests = task_named(data.task, config["average_precision"]), [each.test for each in splits]
    board = Scoreboard(task, data.labels, data.units, tests, scores)
    return Run(
        data,
        replace(board, resamples=config["results"]["resamples"], seed=config["seed"]),
        comparison=Comparison.of(config, data.task),
        settings=config["results"],
        splits=splits,
        trials=[fit for fit in ordered if fit.method in place],
    )
