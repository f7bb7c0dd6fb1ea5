"""A run's protocol on arrays: splits, searches, the choice of a model, and its held-out scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mtmkl import registry
from mtmkl.datasets.parts import VALIDATION
from mtmkl.kernels.blocks import some_rows
from mtmkl.kernels.landmarks import eligible
from mtmkl.kernels.views import Table, View
from mtmkl.methods.landmarks import sample_with_landmarks
from mtmkl.methods.machine import Scorer
from mtmkl.methods.method import Choice, Method, Search, method_named, pooled
from mtmkl.methods.training import Settings, Training
from mtmkl.records import UNUSED, Labels, Split
from mtmkl.tasks import task_named
from mtmkl.tasks.splitting import SplitRules, items_per_class, sample_rows

MODEL_KERNEL_BYTES = 4e9
MANY_ITEMS = 2000  # from here on three folds hold enough, and cost less than half of five
ENTRIES_PER_BLOCK = 2**24
KEPT_ITEMS = 5000


def settings_of(config: Mapping[str, Any], task: str) -> Settings:
    own = config["multiclass"]
    if task == registry.MULTICLASS:
        return Settings(
            Cs=sorted(own["Cs"]),
            tol=own["tol"],
            block_norms=own["block_norm"],
            nus=own["nu"],
            online_epochs=own["online_epochs"],
            epochs=own["epochs"],
            estimators=config["estimators"],
        )
    return Settings(
        Cs=sorted(config["Cs"]),
        tol=config["tol"],
        **config["kernel"],
        stage1_C=config["stage1_C"],
        output_width=config["output_kernel"]["width"],
        standardise_outputs=config["output_kernel"]["standardise"],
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

    @cached_property
    def rules(self) -> SplitRules:
        return SplitRules.of(self.config)

    @property
    def landmarks(self) -> int | None:
        """As the plan settled it. Without a plan, "auto" is exact."""
        count = self.config.get("landmarks")
        return count if isinstance(count, int) else None

    @cached_property
    def everything(self) -> Training:
        data, config = self.data, self.config
        task = task_named(data.task, config["average_precision"])
        settings = replace(settings_of(config, data.task), landmarks=self.landmarks)
        return Training(self.views, data.labels, task, data.groups, settings=settings)

    def method(self, name: str) -> Method:
        return method_named(name, self.data.task, self.config["estimators"])

    def training(self, split: Split, size: int | str = "all") -> Training:
        """What the methods see of a split; for multiclass, with ``size`` items a class."""
        if split.places is None:
            assert split.folds is not None
            return replace(
                self.everything.only(split.train),
                folds=split.folds,
                seed=[split.number],
                validation=self.everything.items(split.validation),
                test_count=len(split.test),
            )
        per_class = items_per_class(size)
        rows = np.flatnonzero(split.places < per_class)
        seed = [self.rules.seed, split.number, int(min(per_class, len(self.data.items)))]
        training = self._with_folds(self.everything.only(rows), seed)
        return replace(training, held_outs=self._held_outs(rows, training.folds))

    def choose(self, searches: Mapping[str, Sequence[Search]]) -> tuple[Method, Choice, float]:
        """The method and settings that are best on validation over all splits, and their rating.

        Methods compete with one candidate for all classes: a choice for each would flatter them.
        """
        together = {name: pooled(self.method(name), each) for name, each in searches.items()}
        ratings = {name: each.ratings.mean(axis=0).max() for name, each in together.items()}
        name = max(ratings, key=ratings.__getitem__)
        saved_as = registry.row(name, estimators=self.config["estimators"]).saved_as
        method = self.method(saved_as or name)
        return method, method.choice(together[name]), float(ratings[name])

    def refit(
        self, method: Method, choice: Choice, among: np.ndarray | None = None
    ) -> tuple[Scorer, Training, np.ndarray]:
        """The fit on all items or those ``among``; what it saw; and which rows those are."""
        training, rows = self.model_training(among)
        return method.fit(training, choice), training, rows

    def model_training(self, among: np.ndarray | None = None) -> tuple[Training, np.ndarray]:
        """What `refit` sees, and its rows. Exact kernels take a sample of very many items."""
        everything, seed = self.everything, self.rules.seed
        among = np.arange(len(everything.y)) if among is None else among
        signs = everything.task.signs(everything.y[among])
        most = self.config["model"]["max_items"]
        rows = among if self.landmarks else among[sample_rows(signs, most, seed)]
        settings = replace(everything.settings, kernel_bytes=MODEL_KERNEL_BYTES)
        return self._with_folds(replace(everything.only(rows), settings=settings), [seed]), rows

    def sampled(self, split: Split) -> Split:
        """On landmarks, a sample of each part, for the studies that fit many times."""
        if not self.landmarks:
            return split
        assert split.folds is not None
        parts = np.full_like(split.parts, UNUSED)
        for rows in (split.train, split.validation, split.test):
            rows = rows[sample_with_landmarks(self.everything.only(rows), registry.SEARCH_ITEMS)]
            parts[rows] = split.parts[rows]
        return replace(split, parts=parts, folds=split.folds[parts[split.train] != UNUSED])

    @cached_property
    def kept_rows(self) -> np.ndarray:
        """On landmarks, the items that ``model.h5`` keeps, to compare new ones with."""
        rows = np.flatnonzero(eligible(self.views))
        if len(rows) == len(self.data.items) and all(
            isinstance(each, Table) for each in self.views
        ):
            rows = some_rows(rows, KEPT_ITEMS)
        return rows

    def cross_fit(
        self, method: Method, choice: Choice, groups: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Every item's scores from a fit that saw neither it nor its group, and its fold."""
        task, y = self.everything.task, self.everything.y
        count = self.rules.folds if len(y) < MANY_ITEMS else min(self.rules.folds, 3)
        folds = task.folds(y, count, np.random.default_rng(self.rules.seed), groups)
        settings = {key: choice[key] for key in choice if key not in method.fitted_on_labels}
        grouped, scores = replace(self, data=replace(self.data, groups=groups)), np.empty(y.shape)
        for fold in np.unique(folds):
            fit, _, rows = grouped.refit(method, settings, np.flatnonzero(folds != fold))
            held_out = np.flatnonzero(folds == fold)
            scores[held_out] = score_in_batches(fit, self.views, held_out, len(rows))
        return scores, folds

    def trial_sizes(
        self, split: Split, sizes: Sequence[int | str]
    ) -> Iterator[tuple[int | str, int, bool]]:
        """Each size that adds items to the last, its most a class, and if it is the largest."""
        if split.places is None:
            yield "all", 0, True
            return
        most = int(split.places[split.train].max()) + 1
        for size in sizes:
            per_class = items_per_class(size)
            if not any(most <= smaller < per_class for smaller in self.rules.sizes):
                yield size, int(min(per_class, most)), per_class >= most

    def _with_folds(self, training: Training, seed: list[int]) -> Training:
        rng = np.random.default_rng(seed)
        folds = training.task.folds(training.y, self.rules.folds, rng, training.groups)
        return replace(training, folds=folds, seed=seed)

    def _held_outs(self, rows: np.ndarray, folds: np.ndarray) -> list[np.ndarray]:
        """The user's validation part, or else as few folds as hold enough items."""
        if self.data.parts is not None:
            given = self.data.parts[rows] == VALIDATION
            if given.any() and (self.data.labels[rows[~given]] == 1).any(axis=0).all():
                return [given]
        names, counts = np.unique(folds, return_counts=True)
        wanted = self.config["multiclass"]["validation_items"]
        return [folds == name for name in names[counts.cumsum() - counts < wanted]]
