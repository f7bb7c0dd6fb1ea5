"""The model's method in cross-validation, with what it is compared with on the same folds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mtmkl.evaluation import folds as folding
from mtmkl.evaluation.confounders import find_confounders
from mtmkl.evaluation.cross_validated import (
    BY_BATCH,
    COVARIATES_ALONE,
    LINEAR,
    TOGETHER,
    WITH,
    scoreboard_of,
)
from mtmkl.evaluation.folds import FORWARD, Fold, out_of_fold
from mtmkl.evaluation.neighbours import far_distance
from mtmkl.evaluation.time_series import FORECASTS, naive_forecasts
from mtmkl.io.records import Assessment
from mtmkl.methods import registry
from mtmkl.methods.experiment import Experiment, score_in_batches
from mtmkl.methods.method import Choice, Method, Search

NEGLIGIBLE = 0.005  # of the samples; on landmarks, so few are not worth a second cross-validation


class OutOfFold(NamedTuple):
    scores: np.ndarray
    predictions: np.ndarray
    calibration: np.ndarray
    """For a model that has none of its own."""
    curves: np.ndarray | None = None
    horizons: np.ndarray | None = None


def assess(run: Experiment, names: list[str], searches: Mapping[str, list[Search]]) -> Assessment:
    """Choose the model's method among ``names``, and cross-validate it."""
    task, data = run.everything.task, run.data
    if registry.chooses_nothing(names):
        (name,) = names
        others = [own for own in (registry.row(name).ablation, LINEAR) if own and own != name]
        found = cross_validate(run, run.method(name), list(map(run.method, others)))
    else:
        method, choice, cv_score = run.choose(searches)
        settings = {key: choice[key] for key in choice if key not in method.fitted_on_labels}
        folds = _plain_folds(run, data.held_out_groups)
        (held_out,) = cross_fit(run, [method], settings, folds)
        found = _assessment(method.name, held_out, [folds], len(data.samples))
        found = replace(found, choice=[choice], cv_score=cv_score)
        if _may_leak(run):
            found = replace(found, scores_apart=_scores_apart(run, method, settings))
    kept = run.kept_rows if run.landmarks else np.arange(len(data.samples))
    distance_units, far = far_distance(run.views, kept, data.units)
    return replace(
        found,
        distance_units=distance_units,
        far=far,
        clusters=data.clusters,
        landmarks=run.landmarks,
        exact_samples=run.everything.settings.exact_samples if run.landmarks else 0,
        thresholds=task.thresholds(data.labels[found.tested], found.predictions[found.tested]),
    )


def cross_validate(run: Experiment, method: Method, others: Sequence[Method] = ()) -> Assessment:
    """Of a method that learns all its settings as it fits, and so inside the folds."""
    task, data = run.everything.task, run.data
    methods = [method, *others]
    protocol, repeats = draw_folds(run)
    held_out, *rest = cross_fit(run, methods, {}, [fold for folds in repeats for fold in folds])
    scores = {own.name: task.ranked(*fit[:2]) for own, fit in zip(methods[1:], rest, strict=True)}

    def on(folds: list[Fold]) -> np.ndarray:
        return task.ranked(*cross_fit(run, [method], {}, folds)[0][:2])

    if data.covariates:
        scores |= _beside_covariates(run, method, repeats, task.ranked(*held_out[:2]))
    if data.batches is not None:
        scores[BY_BATCH] = on(folding.batch_folds(data.batches))
    apart = None
    if data.parts is not None and _may_leak(run):
        scores[TOGETHER] = on(_plain_folds(run, data.held_out_groups))
        apart = _scores_apart(run, method, {})
    found = assessment_of(run, method.name, held_out, protocol, repeats, scores)
    return replace(found, scores_apart=apart)


def _beside_covariates(
    run: Experiment, method: Method, repeats: list[list[Fold]], with_all: np.ndarray
) -> dict[str, np.ndarray]:
    """The scores of the covariates alone, and with each view. They too have their curved terms."""
    covariates, folds = run.data.covariates, [fold for own in repeats for fold in own]

    def scores_with(group: str | None) -> np.ndarray:
        views = [view for view in run.views if view.name in covariates or view.group == group]
        if len(views) == len(run.views):
            return with_all
        (found,) = cross_fit(replace(run, views=views), [method], {}, folds)
        return run.everything.task.ranked(found.scores, found.predictions)

    groups = dict.fromkeys(view.group for view in run.views if view.name not in covariates)
    return {COVARIATES_ALONE: scores_with(None)} | {WITH + own: scores_with(own) for own in groups}


def draw_folds(run: Experiment) -> tuple[str, list[list[Fold]]]:
    data, rng = run.data, np.random.default_rng(run.rules.seed)
    structure = data.held_out_groups, data.order, data.parts
    return folding.draw_folds(run.everything.task, data.labels, run.rules.folds, rng, *structure)


def assessment_of(
    run: Experiment,
    name: str,
    held_out: OutOfFold,
    protocol: str,
    repeats: list[list[Fold]],
    others: dict[str, np.ndarray],
) -> Assessment:
    """With the naive forecasts and the confounders, which need no fit."""
    task, data = run.everything.task, run.data
    if protocol == FORWARD:
        assert data.order is not None
        forecast = partial(naive_forecasts, task, data.labels, data.order)
        forecasts = out_of_fold(repeats[0], len(data.samples), lambda fold: forecast(*fold))
        others = others | dict(zip(FORECASTS, forecasts, strict=True))
    found = replace(
        _assessment(name, held_out, repeats, len(data.samples)),
        protocol=protocol,
        others=list(others),
        other_scores=np.array([*others.values()]) if others else None,
    )
    board = scoreboard_of(task, data, found)
    return replace(found, confounders=find_confounders(data, run.views, repeats[0], board, name))


def cross_fit(
    run: Experiment, methods: Sequence[Method], settings: Choice, folds: list[Fold]
) -> list[OutOfFold]:
    """For each method, every sample's mean over the fits that did not see it."""
    task, y = run.everything.task, run.data.labels
    offsets: list[list[np.ndarray]] = [[] for _ in methods]
    horizons, k = task.horizons(y), y.shape[1]

    def predict(fold: Fold) -> np.ndarray:
        training, rows = run.model_training(fold.train)
        found = np.full((len(methods), len(fold.test), 2 * k + len(horizons)), np.nan)
        for method, own, own_offsets in zip(methods, found, offsets, strict=True):
            fit, (scores, predictions, curves) = method.fit(training, settings), _parts(own, k)
            scores[:] = score_in_batches(fit, run.views, fold.test, len(rows))
            if (calibration := getattr(fit, "calibration", None)) is not None:
                predictions[:] = task.predictions(scores, calibration)
                curves[:] = task.curves(scores, calibration, horizons)
                scores *= calibration[0] if task.is_exclusive else 1
                own_offsets.append(calibration[1, :k])
        return found

    results = []
    for found, own in zip(out_of_fold(folds, len(y), predict), offsets, strict=True):
        scores, predictions, curves = _parts(found, k)
        calibration = (
            np.array([np.ones(k), np.mean(own, axis=0)]) if own else task.calibrate(y, scores)
        )
        # The offsets of exclusive classes are just their frequencies. With the same in every fold,
        # one threshold on the probabilities gives the predicted labels.
        if not own or task.is_exclusive:
            predictions = task.predictions(scores, calibration)
        in_time = (curves, horizons) if len(horizons) else ()
        results.append(OutOfFold(scores, predictions, calibration, *in_time))
    return results


def _parts(columns: np.ndarray, classes: int) -> list[np.ndarray]:
    """The scores, the predictions and the curves."""
    return np.hsplit(columns, [classes, 2 * classes])


def _assessment(
    name: str, held_out: OutOfFold, repeats: list[list[Fold]], count: int
) -> Assessment:
    numbers = np.full((len(repeats), count), -1, np.int16)
    for row, folds in zip(numbers, repeats, strict=True):
        for number, fold in enumerate(folds):
            row[fold.test] = number
    return Assessment(
        method=name,
        choice=[{}],
        cv_score=np.nan,
        **held_out._asdict(),
        folds=numbers,
        distance_units=np.zeros(0),
        far=np.inf,
        train_samples=round(np.mean([len(fold.train) for fold in repeats[0]])),
    )


def _plain_folds(run: Experiment, groups: np.ndarray | None) -> list[Fold]:
    y, rng = run.data.labels, np.random.default_rng(run.rules.seed)
    count = folding.fold_count(run.rules.folds, len(y))
    return folding.folds_of(run.everything.task.folds(y, count, rng, groups))


def _scores_apart(run: Experiment, method: Method, settings: Choice) -> np.ndarray:
    """With near-duplicates held out one by one."""
    apart = replace(run, data=replace(run.data, together=None))
    (held_out,) = cross_fit(apart, [method], settings, _plain_folds(apart, run.data.groups))
    return run.everything.task.ranked(held_out.scores, held_out.predictions)


def _may_leak(run: Experiment) -> bool:
    """Whether the splits may cut near-duplicates: a user's own split may, and the papers' do."""
    data = run.data
    if run.config["group_near_duplicates"] and data.parts is None:
        return False
    given = len(data.samples) if data.groups is None else len(np.unique(data.groups))
    merged = given - len(np.unique(data.units))
    return merged > (NEGLIGIBLE * given / 2 if run.landmarks else 0)
