"""What a method is, and the one way in which its settings are chosen."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self

import numpy as np

from mtmkl import registry
from mtmkl.methods.machine import Machine, Scorer, score_each, side_by_side
from mtmkl.methods.training import Training
from mtmkl.records import Fit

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
    def fit(self, training: Training, choice: Choice) -> Scorer:
        """Fit with one candidate, to which what `learn` gave has been added."""

    def learn(self, training: Training) -> Choice:
        """What is settled before the candidates are tried."""
        return {}

    def candidates(self, training: Training) -> list[Choice]:
        """The most regularised first, since the first among equals wins."""
        return [{}]

    def fit_each(self, training: Training, learnt: Choice) -> Sequence[Scorer]:
        """A fit for each candidate. Override it to start each from the last."""
        return [self.fit(training, learnt | each) for each in self.candidates(training)]

    def held_out_scores(self, training: Training, learnt: Choice, mask: np.ndarray) -> np.ndarray:
        """(candidates, items, classes) for the items in ``mask``, from fits on the others."""
        fits = self.fit_each(training.without(mask), learnt)
        return score_each(fits, training.items(mask).views)

    def validate(self, training: Training, learnt: Choice) -> tuple[np.ndarray, Scorer]:
        """The ratings (classes, candidates) on the validation items, and the best fit."""
        fits = self.fit_each(training, learnt)
        ratings = rate(fits, training)
        best = self.best(ratings)
        if not self.chooses_by_class:
            return ratings, fits[best[0]]
        together = side_by_side([each for each in fits if isinstance(each, Machine)])
        return ratings, together.only(best * len(best) + np.arange(len(best)))

    def best(self, ratings: np.ndarray) -> np.ndarray:
        """For each row of the ratings, the position of the candidate that it takes."""
        if self.chooses_by_class:
            return ratings.argmax(axis=1)
        return np.full(len(ratings), ratings.mean(axis=0).argmax())

    def choice(self, search: "Search") -> Choice:
        """What `fit` takes. Chosen by class, each setting is a list."""
        winners = [search.candidates[at] for at in self.best(search.ratings)]
        by_class = {key: [winner[key] for winner in winners] for key in winners[0]}
        return search.learnt | (by_class if self.chooses_by_class else winners[0])

    def pool(self, learnt: Sequence[Choice]) -> Choice:
        """What the final model takes from the `learn` of several splits: by default the median."""
        medians = {key: [each[key] for each in learnt] for key in learnt[0]}
        return {
            key: np.quantile(values, 0.5, axis=0, method="lower").tolist()
            for key, values in medians.items()
        }

    def describe(self, choice: Choice) -> str | None:
        """In words, if more than C was chosen."""
        return None

    def studies(
        self, training: Training, search: "Search", fit: Scorer, fully: bool
    ) -> list["Study"]:
        """Other fits that a figure shows. The costly ones are only made ``fully``."""
        return []


Study = tuple[Choice, Scorer]
"""A row of the table that its key "study" names, and the fit whose test score completes it."""


@dataclass(frozen=True)
class Search:
    learnt: Choice
    candidates: list[Choice]
    ratings: np.ndarray
    """(classes, candidates); one row if the task rates all classes together."""

    @classmethod
    def of(cls, fit: Fit) -> Self:
        return cls(fit.learnt[0], fit.candidates, fit.ratings)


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


def select(method: Method, training: Training) -> Selection:
    """Rate every candidate on items that it was not fitted on, and keep the best."""
    if training.validation is not None:
        seconds, learnt = training.memo.stopwatch(), method.learn(training)
        ratings, fit = method.validate(training, learnt)
        return Selection(Search(learnt, method.candidates(training), ratings), fit, seconds(), 0.0)

    seconds = training.memo.stopwatch(free=["kernels"])
    search, search_seconds = search_held_out(method, training), seconds()
    seconds = training.memo.stopwatch(free=["kernels"])
    fit = method.fit(training, method.choice(search))
    return Selection(search, fit, search_seconds, seconds())


def search_held_out(method: Method, training: Training) -> Search:
    learnt = method.learn(training)
    ratings = rate_held_out(lambda mask: method.held_out_scores(training, learnt, mask), training)
    return Search(learnt, method.candidates(training), ratings)


def rate(fits: Sequence[Scorer], training: Training) -> np.ndarray:
    """The ratings (classes, fits) on the validation items."""
    assert training.validation is not None
    views, y = training.validation
    return training.task.rate_each(y, score_each(fits, views))


def rate_held_out(score: Callable[[np.ndarray], np.ndarray], training: Training) -> np.ndarray:
    """The ratings (classes, candidates) of what ``score`` gives each held-out mask, pooled."""
    y = np.vstack([training.y[mask] for mask in training.held_outs])
    scores = np.concatenate([score(mask) for mask in training.held_outs], axis=1)
    return training.task.rate_each(y, scores)


def pooled(method: Method, searches: Sequence[Search]) -> Search:
    """Several splits' searches as one."""
    ratings = np.mean([each.ratings for each in searches], axis=0)
    return Search(method.pool([each.learnt for each in searches]), searches[0].candidates, ratings)
