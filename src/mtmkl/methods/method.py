"""What a method is, and the one way in which its settings are chosen."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self

import numpy as np

from mtmkl.io.records import Fit
from mtmkl.methods import registry
from mtmkl.methods.model import KernelModel, Scorer, score_each, side_by_side
from mtmkl.methods.training import TrainingSet

Choice = dict[str, Any]
"""Settings by name, as plain values that JSON can hold."""


class Method(ABC):
    """A subclass needs only `fit`. With `candidates` it gets a search."""

    chooses_by_class = False
    """Whether each class takes its own best candidate. A rare class does so by chance."""
    fitted_on_labels: Sequence[str] = ()
    """The keys of `learn` that `fit` learns itself if they are absent, as it must for a fold."""

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def fit(self, training: TrainingSet, choice: Choice) -> Scorer:
        """Fit with one candidate, to which what `learn` gave has been added."""

    def learn(self, training: TrainingSet) -> Choice:
        """What is settled before the candidates are tried."""
        return {}

    def candidates(self, training: TrainingSet) -> list[Choice]:
        """The most regularised first, since the first among equals wins."""
        return [{}]

    def fit_each(self, training: TrainingSet, learnt: Choice) -> Sequence[Scorer]:
        """A fit for each candidate. Override it to start each from the last."""
        return [self.fit(training, learnt | candidate) for candidate in self.candidates(training)]

    def held_out_scores(
        self, training: TrainingSet, learnt: Choice, mask: np.ndarray
    ) -> np.ndarray:
        """(candidates, samples, classes) for the samples in ``mask``, from fits on the others."""
        fits = self.fit_each(training.without(mask), learnt)
        return score_each(fits, training.samples(mask).views)

    def validate(self, training: TrainingSet, learnt: Choice) -> tuple[np.ndarray, Scorer]:
        """The cv_scores (classes, candidates) on the validation samples, and the best fit."""
        fits = self.fit_each(training, learnt)
        cv_scores = validation_scores(fits, training)
        best = self.best(cv_scores)
        if not self.chooses_by_class:
            return cv_scores, fits[best[0]]
        together = side_by_side([fit for fit in fits if isinstance(fit, KernelModel)])
        return cv_scores, together.only(best * len(best) + np.arange(len(best)))

    def best(self, cv_scores: np.ndarray) -> np.ndarray:
        """For each row of the cv_scores, the position of the candidate that it takes."""
        if self.chooses_by_class:
            return cv_scores.argmax(axis=1)
        return np.full(len(cv_scores), cv_scores.mean(axis=0).argmax())

    def choice(self, search: "Search") -> Choice:
        """What `fit` takes. Chosen by class, each setting is a list."""
        winners = [search.candidates[at] for at in self.best(search.cv_scores)]
        by_class = {key: [winner[key] for winner in winners] for key in winners[0]}
        return search.learnt | (by_class if self.chooses_by_class else winners[0])

    def pool(self, learnt: Sequence[Choice]) -> Choice:
        """What the final model takes from the `learn` of several splits: by default the median."""
        values = {key: [split[key] for split in learnt] for key in learnt[0]}
        return {key: np.quantile(values[key], 0.5, 0, method="lower").tolist() for key in values}

    def describe(self, choice: Choice) -> str | None:
        """In words, if more than C was chosen."""
        return None

    def studies(
        self, training: TrainingSet, search: "Search", fit: Scorer, fully: bool
    ) -> list["Study"]:
        """Other fits that a figure shows. The costly ones are only made ``fully``."""
        return []


Study = tuple[Choice, Scorer]
"""A row of the table that its key "study" names, and the fit whose test score completes it."""


@dataclass(frozen=True)
class Search:
    learnt: Choice
    candidates: list[Choice]
    cv_scores: np.ndarray
    """(classes, candidates); one row if the task scores all classes together."""

    @classmethod
    def of(cls, fit: Fit) -> Self:
        return cls(fit.learnt[0], fit.candidates, fit.cv_scores)


@dataclass(frozen=True)
class Selection:
    search: Search
    fit: Scorer
    search_seconds: float
    fit_seconds: float
    """Of the winner, fitted again from a cold start; 0 if the search's own fit was kept."""


def method_named(name: str, task: str | None = None, estimators: Collection[str] = ()) -> Method:
    row = registry.row(name, task, estimators)
    module, _, class_name = row.code.partition(":")
    return getattr(import_module(f"mtmkl.methods.{module}"), class_name)(name, **row.arguments)


def select(method: Method, training: TrainingSet) -> Selection:
    """Score every candidate on samples that it was not fitted on, and keep the best."""
    if training.validation is not None:
        seconds, learnt = training.memo.stopwatch(), method.learn(training)
        cv_scores, fit = method.validate(training, learnt)
        search = Search(learnt, method.candidates(training), cv_scores)
        return Selection(search, fit, seconds(), 0.0)

    seconds = training.memo.stopwatch(free=["kernels"])
    search, search_seconds = search_held_out(method, training), seconds()
    seconds = training.memo.stopwatch(free=["kernels"])
    fit = method.fit(training, method.choice(search))
    return Selection(search, fit, search_seconds, seconds())


def search_held_out(method: Method, training: TrainingSet) -> Search:
    learnt = method.learn(training)
    cv_scores = score_held_out(
        lambda mask: method.held_out_scores(training, learnt, mask), training
    )
    return Search(learnt, method.candidates(training), cv_scores)


def validation_scores(fits: Sequence[Scorer], training: TrainingSet) -> np.ndarray:
    """The cv_scores (classes, fits) on the validation samples."""
    assert training.validation is not None
    views, y = training.validation
    return training.task.score_candidates(y, score_each(fits, views))


def score_held_out(score: Callable[[np.ndarray], np.ndarray], training: TrainingSet) -> np.ndarray:
    """The cv_scores (classes, candidates) of what ``score`` gives each held-out mask, pooled."""
    y = np.vstack([training.y[mask] for mask in training.held_outs])
    scores = np.concatenate([score(mask) for mask in training.held_outs], axis=1)
    return training.task.score_candidates(y, scores)


def pooled(method: Method, searches: Sequence[Search]) -> Search:
    """Several splits' searches as one."""
    cv_scores = np.mean([search.cv_scores for search in searches], axis=0)
    learnt = method.pool([search.learnt for search in searches])
    return Search(learnt, searches[0].candidates, cv_scores)
