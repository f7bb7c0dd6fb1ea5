"""A run's protocol on arrays: splits, searches, the choice of a model, and its refit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mtmkl.datasets.parts import VALIDATION
from mtmkl.evaluation.splitting import SplitRules, samples_per_class, subsample_rows
from mtmkl.evaluation.tasks import task_named
from mtmkl.io.records import UNUSED, Labels, Split
from mtmkl.kernels.blocks import some_rows
from mtmkl.kernels.views import Table, View, eligible
from mtmkl.methods import registry
from mtmkl.methods.auto.nystroem import subsample_with_landmarks
from mtmkl.methods.method import Choice, Method, Search, method_named, pooled
from mtmkl.methods.model import Scorer
from mtmkl.methods.training import Settings, TrainingSet
from mtmkl.task_specs import TASKS

MODEL_KERNEL_BYTES = 4e9
ENTRIES_PER_BLOCK = 2**24
KEPT_SAMPLES = 5000


def settings_of(config: Mapping[str, Any], task: str) -> Settings:
    if TASKS[task].has_class_sizes:
        own = TASKS[task].settings(config)
        return Settings(
            Cs=sorted(own["Cs"]),
            tol=own["tol"],
            block_norms=own["block_norm"],
            nus=own["nu"],
            online_epochs=own["online_epochs"],
            epochs=own["epochs"],
            estimators=config["estimators"],
        )
    outputs = config.get("output_kernel", {"width": 1, "standardise": False})  # not in stage 1
    return Settings(
        Cs=sorted(config["Cs"]),
        tol=config["tol"],
        **config["kernel"],
        stage1_C=config["stage1_C"],
        output_width=outputs["width"],
        standardise_outputs=outputs["standardise"],
        estimators=config["estimators"],
    )


def score_in_batches(fit: Scorer, views: Sequence[View], rows: np.ndarray, seen: int) -> np.ndarray:
    """The scores of ``rows``, with small kernel blocks however many there are."""
    batches = np.array_split(rows, -(-len(rows) // max(ENTRIES_PER_BLOCK // seen, 1024)))
    return np.vstack([fit.score([view[batch] for view in views]) for batch in batches])


@dataclass(frozen=True)
class Experiment:
    data: Labels
    views: list[View]
    config: Mapping[str, Any]
    device: str = "cpu"

    @cached_property
    def rules(self) -> SplitRules:
        return SplitRules.of(self.config)

    @property
    def landmarks(self) -> int | None:
        """As the plan settled it. Without a plan, "auto" is exact."""
        count = self.config.get("landmarks")
        return count if isinstance(count, int) else None

    @cached_property
    def everything(self) -> TrainingSet:
        data, config = self.data, self.config
        task = task_named(data.task, config["average_precision"])
        settings = replace(
            settings_of(config, data.task),
            landmarks=self.landmarks,
            exact_samples=config.get("exact_samples", 0),
            device=self.device,
        )
        groups = data.held_out_groups
        return TrainingSet(
            self.views,
            data.labels,
            task,
            groups,
            order=data.order,
            covariates=data.covariates,
            settings=settings,
        )

    def method(self, name: str) -> Method:
        return method_named(name, self.data.task, self.config["estimators"])

    def training(self, split: Split, size: int | str = "all") -> TrainingSet:
        """What the methods see of a split; for multiclass, with ``size`` samples a class."""
        if split.places is None:
            assert split.folds is not None
            return replace(
                self.everything.only(split.train),
                folds=split.folds,
                seed=[split.number],
                validation=self.everything.samples(split.validation),
                test_count=len(split.test),
            )
        per_class = samples_per_class(size)
        rows = np.flatnonzero(split.places < per_class)
        seed = [self.rules.seed, split.number, int(min(per_class, len(self.data.samples)))]
        training = self._with_folds(self.everything.only(rows), seed)
        return replace(training, held_outs=self._held_outs(rows, training.folds))

    def choose(self, searches: Mapping[str, Sequence[Search]]) -> tuple[Method, Choice, float]:
        """The method and settings that are best on validation over all splits, and their score.

        Methods compete with one candidate for all classes: a choice for each would overrate them.
        """
        together = {name: pooled(self.method(name), searches[name]) for name in searches}
        cv_scores = {name: together[name].cv_scores.mean(axis=0).max() for name in together}
        name = max(cv_scores, key=cv_scores.__getitem__)
        saved_as = registry.row(name, estimators=self.config["estimators"]).saved_as
        method = self.method(saved_as or name)
        return method, method.choice(together[name]), float(cv_scores[name])

    def refit(
        self, method: Method, choice: Choice, among: np.ndarray | None = None
    ) -> tuple[Scorer, TrainingSet, np.ndarray]:
        """The fit on all samples or those ``among``; what it saw; and which rows those are."""
        training, rows = self.model_training(among)
        return method.fit(training, choice), training, rows

    def model_training(self, among: np.ndarray | None = None) -> tuple[TrainingSet, np.ndarray]:
        """What `refit` sees, and its rows. Exact kernels take a subsample of very many samples."""
        everything, seed = self.everything, self.rules.seed
        among = np.arange(len(everything.y)) if among is None else among
        signs = everything.task.signs(everything.y[among])
        most = self.config["model"]["max_items"]
        rows = among if self.landmarks else among[subsample_rows(signs, most, seed)]
        settings = replace(everything.settings, kernel_bytes=MODEL_KERNEL_BYTES)
        return self._with_folds(replace(everything.only(rows), settings=settings), [seed]), rows

    def subsampled(self, split: Split) -> Split:
        """On landmarks, a subsample of each part, for the studies that fit many times."""
        if not self.landmarks:
            return split
        assert split.folds is not None
        parts = np.full_like(split.parts, UNUSED)
        for part in (split.train, split.validation, split.test):
            rows = part[
                subsample_with_landmarks(self.everything.only(part), registry.SEARCH_SAMPLES)
            ]
            parts[rows] = split.parts[rows]
        return replace(split, parts=parts, folds=split.folds[parts[split.train] != UNUSED])

    @cached_property
    def kept_rows(self) -> np.ndarray:
        """On landmarks, the samples that ``model.h5`` keeps, to compare new ones with."""
        rows = np.flatnonzero(eligible(self.views))
        are_tables = all(isinstance(view, Table) for view in self.views)
        return some_rows(rows, KEPT_SAMPLES) if are_tables else rows

    def training_sizes(
        self, split: Split, sizes: Sequence[int | str]
    ) -> Iterator[tuple[int | str, int, bool]]:
        """Each size that adds samples to the last, its most a class, and if it is the largest."""
        if split.places is None:
            yield "all", 0, True
            return
        most = int(split.places[split.train].max()) + 1
        for size in sizes:
            per_class = samples_per_class(size)
            if not any(most <= smaller < per_class for smaller in self.rules.sizes):
                yield size, int(min(per_class, most)), per_class >= most

    def _with_folds(self, training: TrainingSet, seed: list[int]) -> TrainingSet:
        rng = np.random.default_rng(seed)
        folds = training.task.folds(training.y, self.rules.folds, rng, training.groups)
        return replace(training, folds=folds, seed=seed)

    def _held_outs(self, rows: np.ndarray, folds: np.ndarray) -> list[np.ndarray]:
        """The user's validation part, or else as few folds as hold enough samples."""
        if self.data.parts is not None:
            given = self.data.parts[rows] == VALIDATION
            if given.any() and (self.data.labels[rows[~given]] == 1).any(axis=0).all():
                return [given]
        names, counts = np.unique(folds, return_counts=True)
        wanted = self.config["multiclass"]["validation_items"]
        return [folds == name for name in names[counts.cumsum() - counts < wanted]]
