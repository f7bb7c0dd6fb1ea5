"""A user's own scikit-learn estimator, named under ``estimators`` in the config."""

import runpy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.model_selection import ParameterGrid

from mtmkl.errors import InputError
from mtmkl.kernels.kernels import Kernels
from mtmkl.kernels.views import Table, View
from mtmkl.methods.baselines.chains import kernel_coordinates
from mtmkl.methods.method import Choice, Method
from mtmkl.methods.model import KernelModel
from mtmkl.methods.training import TrainingSet


@dataclass(frozen=True, eq=False)
class InputFeatures:
    """Tables side by side, standardised; then the principal components of the other views."""

    train: list[View]
    components: KernelModel | None

    def of(self, views: Sequence[View]) -> np.ndarray:
        pairs: Iterable[tuple[Any, Any]] = zip(views, self.train, strict=True)
        parts = [
            new.without_outliers(old).standardised_as(old)
            for new, old in pairs
            if isinstance(new, Table)
        ]
        others = [view for view in views if not isinstance(view, Table)]
        return np.hstack([*parts, *([self.components.score(others)] if self.components else [])])


@dataclass(frozen=True, eq=False)
class ExternalModel:
    inputs: InputFeatures | Kernels
    estimators: list[tuple[BaseEstimator, np.ndarray]]
    """Each with the training samples that it saw. One for all classes, or one a class."""
    class_count: int

    def score(self, views: Sequence[View]) -> np.ndarray:
        if isinstance(self.inputs, InputFeatures):
            rows = self.inputs.of(views)
            columns = [_scores(estimator, rows) for estimator, _ in self.estimators]
        else:
            (block,) = self.inputs.blocks(views)
            columns = [_scores(estimator, block[:, seen]) for estimator, seen in self.estimators]
        if len(columns) < self.class_count:
            return columns[0]
        return np.column_stack([scores[:, -1] for scores in columns])


class External(Method):
    def candidates(self, training: TrainingSet) -> list[Choice]:
        grid = training.settings.estimators[self.name].get("grid", {})
        return [{"parameters": parameters} for parameters in ParameterGrid(grid)]

    def describe(self, choice: Choice) -> str | None:
        return ", ".join(f"{key} = {value}" for key, value in choice["parameters"].items()) or None

    def fit(self, training: TrainingSet, choice: Choice) -> ExternalModel:
        estimator = build(self.name, training.settings.estimators[self.name], choice["parameters"])
        task, y = training.task, training.y
        if not task.is_least_squares:
            raise InputError(f"A run cannot fit {self.name!r} for {task.name}. Use cross_evaluate.")
        if is_regressor(estimator) == task.has_classes:
            kind = "classifier" if task.has_classes else "regressor"
            raise InputError(
                f"The estimator {self.name!r} must be a {kind} for a {task.name} task."
            )
        is_pairwise = estimator.__sklearn_tags__().input_tags.pairwise
        inputs, X = training.average_kernel() if is_pairwise else _features(training)
        if task.is_exclusive:
            targets = [(training.class_numbers, np.arange(len(y)))]
        else:
            known = task.signs(y).T != 0
            values = (y.T == 1).astype(int) if task.has_classes else y.T
            targets = list(zip(values, map(np.flatnonzero, known), strict=True))
        fitted = []
        for target, seen in targets:
            rows = X[seen][:, seen] if is_pairwise else X[seen]
            fitted.append((clone(estimator).fit(rows, target[seen]), seen))
        return ExternalModel(inputs, fitted, y.shape[1])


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


def _features(training: TrainingSet) -> tuple[InputFeatures, np.ndarray]:
    def make() -> tuple[InputFeatures, np.ndarray]:
        others = [view for view in training.views if not isinstance(view, Table)]
        components = kernel_coordinates(replace(training, views=others))[0] if others else None
        features = InputFeatures(training.views, components)
        return features, features.of(training.views)

    return training.memo.get("features", make)


def _scores(estimator: BaseEstimator, X: np.ndarray) -> np.ndarray:
    """(samples, columns), with the positive class last."""
    if is_regressor(estimator):
        return estimator.predict(X)[:, None]
    if hasattr(estimator, "decision_function"):
        scores = estimator.decision_function(X)
        return scores if scores.ndim == 2 else np.column_stack([-scores, scores])
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(X)
    return (estimator.predict(X)[:, None] == estimator.classes_).astype(float)
