"""A report's headline, from Python: an estimator in cross-validation that respects the data."""

import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import _safe_indexing, get_tags

from mtmkl.datasets.join.frames import aligned, has_names, row_ids
from mtmkl.datasets.load.frames import as_cells, table_of_frame
from mtmkl.datasets.roles.columns import counters, find_groups
from mtmkl.datasets.roles.structure import as_numbers, time_columns, time_order
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError
from mtmkl.estimators.auto import AutoMKLClassifier, AutoMKLRegressor, BaseAutoMKL
from mtmkl.estimators.inputs import Data
from mtmkl.estimators.survival import AutoMKLSurvival, is_structured
from mtmkl.evaluation.cross_validated import scoreboard_of
from mtmkl.evaluation.folds import Fold, out_of_fold
from mtmkl.extras import resolve_device
from mtmkl.io.records import Assessment, Labels
from mtmkl.launch.config import load_config
from mtmkl.methods.assessment import OutOfFold, assessment_of, cross_validate, draw_folds
from mtmkl.methods.auto.method import Auto
from mtmkl.methods.experiment import Experiment
from mtmkl.methods.registry import exact_samples, landmark_count
from mtmkl.report.findings import findings
from mtmkl.tables.model import added_value, predictions
from mtmkl.tables.run import Run

NAME = "estimator"


@dataclass(frozen=True)
class Evaluation:
    """What `cross_evaluate` returns."""

    score: float
    low: float
    high: float
    chance: float
    beats_chance: bool
    auc: float | None
    sensitivity: float | None
    specificity: float | None
    confounders: list[dict[str, Any]]
    summary: str = field(repr=False)
    added_value: pd.DataFrame | None = field(repr=False)
    predictions: pd.DataFrame = field(repr=False)


def cross_evaluate(
    estimator: BaseEstimator,
    X: Data,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    order: ArrayLike | str | None = "auto",
) -> Evaluation:
    """The cross-validated score of an estimator, as `mtmkl run` would report it.

    The score is balanced accuracy, mean AP for a multilabel y, mean R², or Harrell's C.
    Near-duplicates are held out together. In a DataFrame, an id that repeats gives the groups, a
    date gives the order, and a column that numbers the rows is left out unless `views` names it.

    Parameters
    ----------
    estimator : AutoMKLClassifier, AutoMKLRegressor, or any other classifier or regressor
        It need not be fitted, and is not changed.
    X, y, groups
        As for `AutoMKLClassifier.fit`.
    order : array of shape (n,), "auto" or None
        Each sample's date or time, so that it is predicted from earlier samples only.

    Returns
    -------
    Evaluation
        The `score`, with its 95% confidence interval from `low` to `high`; `chance`, and whether it
        `beats_chance`; for two classes the `auc`, `sensitivity` and `specificity`; the
        `confounders` among the patterns of missing values; a `summary` in words; and the held-out
        `predictions`, as in a run's predictions.csv.
    """
    ids = row_ids(X)
    y, groups, order = (aligned(own, "X and y", ids) for own in (y, groups, order))
    X, groups, times = _structure(estimator, X, y, groups, order)
    reader: Any = clone(estimator) if isinstance(estimator, BaseAutoMKL) else _reader(estimator, y)
    device = resolve_device(reader.device)
    training = reader._training(X, y, None, groups)
    n = len(np.asarray(y))
    rows = np.flatnonzero(
        ~np.isnan(training.task.targets(reader._training_targets(y, n).reshape(n, -1))).all(axis=1)
    )
    outputs = range(training.y.shape[1]) if reader._output_names is None else reader._output_names
    names = np.arange(n) if ids is None else ids
    found_order = training.order if isinstance(order, str) else None
    data = Labels(
        list(map(str, range(len(rows)))),
        list(map(str, outputs)),
        training.y,
        None if groups is None else pd.factorize(np.asarray(groups)[rows])[0],
        task=training.task.name,
        together=training.groups,
        covariates=list(training.covariates),
        order=found_order if times is None else times[rows],
    )
    landmarks = landmark_count(reader.landmarks, len(rows), np.isnan(training.targets).any())
    own = {"landmarks": landmarks, "model": {"max_items": len(rows)}}
    config = load_config({"preset": "quick", "data": "."}) | own
    config["exact_samples"] = exact_samples(reader.landmarks)
    run = Experiment(data, training.views, config, device)
    if isinstance(estimator, BaseAutoMKL):
        found = cross_validate(run, Auto(NAME, estimator.second_stage))
        if training.task.is_exclusive and not reader.balanced:
            found = replace(found, scores=found.predictions)
    else:
        found = _assess_other(run, estimator, X, y, rows, reader)

    results = Run(data, scoreboard_of(training.task, data, found)).with_model(found, data)
    told, table = findings(results), predictions(results)
    table = table.assign(item=np.asarray(names)[rows[found.tested][table.index]])
    keys = ("score", "low", "high", "chance")
    return Evaluation(
        **{key: np.nan if told["model"][key] is None else told["model"][key] for key in keys},
        **{key: told["model"].get(key) for key in ("auc", "sensitivity", "specificity")},
        beats_chance=told["beats_chance"],
        confounders=told["confounders"],
        summary=told["summary"][0],
        added_value=added_value(results) if data.covariates else None,
        predictions=table.astype({"class": object}).reset_index(drop=True),
    )


def _structure(
    estimator: BaseEstimator, X: Any, y: Any, groups: Any, order: Any
) -> tuple[Any, Any, np.ndarray | None]:
    """X without its ids and counters; the groups; and the samples' times."""
    times, is_sought = None, isinstance(order, str) and order == "auto"
    if order is not None and not is_sought:
        if np.shape(order) != np.shape(y)[:1]:
            raise InputError('order must be "auto", None, or a date or time for each row of X.')
        times = as_numbers(table_of_frame(Path("order"), pd.DataFrame({"": order})).values(0))
    if not isinstance(X, pd.DataFrame) or get_tags(estimator).input_tags.pairwise:
        return X, groups, times

    is_dated = isinstance(X.index, pd.DatetimeIndex | pd.PeriodIndex)
    table = table_of_frame(Path("X"), X)
    table.rest = list(range(X.shape[1]))
    if is_sought:
        dates = {table.title(at): table.values(at) for at in time_columns(table)}
        if is_dated:
            dates = {"index": X.index.asi8.astype(float)}
        try:
            times = None if (found := time_order(dates)) is None else found.to_numpy()
        except InputError as error:
            raise InputError(f"{error} Give one as order, or order=None.") from None
    if groups is None and np.ndim(y) == 1 and len(y) == len(X) and not is_structured(y):
        table.rename([*table.names, "y"])
        table.columns.append(as_cells(np.asarray(y)))
        table.labels = [X.shape[1]]
    if groups is None:
        find_groups(table)
        if table.group is not None:
            groups = table[table.group]
        elif has_names(X.index) and not is_dated and X.index.name and not X.index.is_unique:
            groups = X.index.to_numpy()
    kept = sorted(set(table.rest).difference(counters(table)))
    views = getattr(estimator, "views", None)
    if (
        0 < len(kept) < X.shape[1]
        and (views is None or isinstance(views, str))
        and _are_named(estimator, X, kept)
    ):
        left_out = some(map(str, X.columns.delete(kept)))
        warnings.warn(f"Left out {left_out}: ids and counters are no features.", stacklevel=3)
        X = X.iloc[:, kept]
    return X, groups, times


def _are_named(estimator: BaseEstimator, X: pd.DataFrame, kept: list[int]) -> bool:
    """Whether the estimator still finds its covariates among these columns."""
    covariates = getattr(estimator, "covariates", None)
    return covariates is None or set(np.ravel(covariates)) <= set(X.columns[kept])


def _reader(estimator: BaseEstimator, y: Any) -> BaseAutoMKL:
    """Ours reads y for another estimator, and finds the near-duplicates in X."""
    kind: Any = AutoMKLClassifier if is_classifier(estimator) else AutoMKLRegressor
    kind = AutoMKLSurvival if is_structured(y) else kind
    return kind(getattr(estimator, "views", None), landmarks=None)


def _assess_other(
    run: Experiment, estimator: Any, X: Any, y: Any, rows: np.ndarray, reader: Any
) -> Assessment:
    task, is_pairwise = run.everything.task, get_tags(estimator).input_tags.pairwise
    if is_pairwise and not isinstance(X, np.ndarray):
        raise InputError("Give this estimator's kernels as one array, (n, n) or (n, n, kernels).")

    def predict(fold: Fold) -> np.ndarray:
        """The predicted labels or values, and what ranks the samples."""
        train, test = (_safe_indexing(X, rows[own]) for own in fold)
        if is_pairwise:
            train, test = train[:, rows[fold.train]], test[:, rows[fold.train]]
        fit = clone(estimator).fit(train, _safe_indexing(y, rows[fold.train]))
        predicted = np.reshape(fit.predict(test), (len(fold.test), -1))
        if not task.has_classes:
            return np.array([predicted, predicted])
        evidence = _probabilities(fit, test, task.is_exclusive)
        if task.is_exclusive:  # A fold may have lacked a class.
            predicted = predicted == reader.classes_
            evidence = evidence @ (fit.classes_[:, None] == reader.classes_)
        return np.array([(predicted > 0) + evidence / 1000, evidence])

    protocol, repeats = draw_folds(run)
    votes, evidence = out_of_fold([fold for own in repeats for fold in own], len(rows), predict)
    held_out = OutOfFold(votes, evidence, np.zeros((2, votes.shape[1])))
    return assessment_of(run, NAME, held_out, protocol, repeats, {})


def _probabilities(fit: Any, X: Any, is_exclusive: bool) -> np.ndarray:
    """Without `predict_proba` they are squashed decision values, which rank the same."""
    if hasattr(fit, "predict_proba"):
        found = fit.predict_proba(X)
        return np.column_stack([own[:, -1] for own in found]) if isinstance(found, list) else found
    found = expit(fit.decision_function(X))
    return np.c_[1 - found, found] if is_exclusive and found.ndim == 1 else found
