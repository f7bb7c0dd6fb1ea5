"""A user's own scikit-learn estimator, named under ``estimators`` in the config."""

import runpy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.model_selection import ParameterGrid

from mtmkl.errors import InputError
from mtmkl.kernels.kernels import Kernels
from mtmkl.kernels.views import Table, View
from mtmkl.methods.chains import kernel_coordinates
from mtmkl.methods.machine import Machine
from mtmkl.methods.method import Choice, Method
from mtmkl.methods.training import Training
from mtmkl.registry import MULTICLASS, REGRESSION


@dataclass(frozen=True, eq=False)
class Features:
    """Tables side by side, standardised; then the principal components of the other views."""

    train: list[View]
    components: Machine | None

    def of(self, views: Sequence[View]) -> np.ndarray:
        pairs = zip(views, self.train, strict=True)
        parts = [new.standardised_as(old) for new, old in pairs if isinstance(new, Table)]  # type: ignore[arg-type]
        others = [view for view in views if not isinstance(view, Table)]
        return np.hstack([*parts, *([self.components.score(others)] if self.components else [])])


@dataclass(frozen=True, eq=False)
class Fitted:
    inputs: Features | Kernels
    estimators: list[tuple[BaseEstimator, np.ndarray]]
    """Each with the training items that it saw. One for all classes, or one a class."""
    class_count: int

    def score(self, views: Sequence[View]) -> np.ndarray:
        if isinstance(self.inputs, Features):
            rows = self.inputs.of(views)
            columns = [_scores(estimator, rows) for estimator, _ in self.estimators]
        else:
            (block,) = self.inputs.blocks(views)
            columns = [_scores(estimator, block[:, seen]) for estimator, seen in self.estimators]
        if len(columns) < self.class_count:
            return columns[0]
        return np.column_stack([each[:, -1] for each in columns])


class Foreign(Method):
    def candidates(self, training: Training) -> list[Choice]:
        grid = training.settings.estimators[self.name].get("grid", {})
        return [{"parameters": each} for each in ParameterGrid(grid)]

    def describe(self, choice: Choice) -> str | None:
        return ", ".join(f"{key} = {value}" for key, value in choice["parameters"].items()) or None

    def fit(self, training: Training, choice: Choice) -> Fitted:
        estimator = build(self.name, training.settings.estimators[self.name], choice["parameters"])
        task, y = training.task.name, training.y
        if is_regressor(estimator) != (task == REGRESSION):
            kind = "regressor" if task == REGRESSION else "classifier"
            raise InputError(f"The estimator {self.name!r} must be a {kind} for a {task} task.")
        is_pairwise = estimator.__sklearn_tags__().input_tags.pairwise
        inputs, X = training.average_kernel() if is_pairwise else _features(training)
        if task == MULTICLASS:
            targets = [(training.class_numbers, np.arange(len(y)))]
        else:
            known = training.task.signs(y).T != 0
            values = y.T if task == REGRESSION else (y.T == 1).astype(int)
            targets = list(zip(values, map(np.flatnonzero, known), strict=True))
        fitted = [
            (clone(estimator).fit(X[seen][:, seen] if is_pairwise else X[seen], each[seen]), seen)
            for each, seen in targets
        ]
        return Fitted(inputs, fitted, y.shape[1])


def build(name: str, entry: dict[str, Any], searched: Choice) -> BaseEstimator:
    """The estimator of a config entry, seeded unless the entry seeds it."""
    file, is_file, attribute = entry["class"].rpartition(".py:")
    try:
        make = runpy.run_path(f"{file}.py")[attribute] if is_file else resolve_name(attribute)
        estimator = make(**entry.get("parameters", {})).set_params(**searched)
    except (ImportError, AttributeError, KeyError, OSError, TypeError, ValueError) as error:
        raise InputError(
            f"The estimator {name!r} cannot be made from {entry['class']}: "
            f"{type(error).__name__}: {error}"
        ) from error
    unseeded = (key for key, value in estimator.get_params().items() if value is None)
    return estimator.set_params(**{key: 0 for key in unseeded if key.endswith("random_state")})


def _features(training: Training) -> tuple[Features, np.ndarray]:
    def make() -> tuple[Features, np.ndarray]:
        others = [view for view in training.views if not isinstance(view, Table)]
        components = kernel_coordinates(replace(training, views=others))[0] if others else None
        features = Features(training.views, components)
        return features, features.of(training.views)

    return training.memo.get("features", make)


def _scores(estimator: BaseEstimator, X: np.ndarray) -> np.ndarray:
    """(items, columns), with the positive class last."""
    if is_regressor(estimator):
        return estimator.predict(X)[:, None]
    if hasattr(estimator, "decision_function"):
        scores = estimator.decision_function(X)
        return scores if scores.ndim == 2 else np.column_stack([-scores, scores])
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(X)
    return (estimator.predict(X)[:, None] == estimator.classes_).astype(float)
