"""Methods on samples that they never saw: a split's test part."""

import logging
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from mtmkl.io.records import Fit, Split, Stage1
from mtmkl.methods import registry
from mtmkl.methods.experiment import Experiment, score_in_batches
from mtmkl.methods.method import Method, Selection, Study, select
from mtmkl.methods.model import KernelModel, Scorer, score_each
from mtmkl.methods.paper.stage1 import with_stage1
from mtmkl.methods.training import TrainingSet

logger = logging.getLogger("mtmkl")


def fit_and_score(
    run: Experiment,
    split: Split,
    methods: Sequence[str],
    sizes: Sequence[int | str],
    stage1: Sequence[Stage1] = (),
) -> Iterator[Fit]:
    """A `Fit` for each method and, if the task is multiclass, each training size."""
    for size, per_class, is_largest in run.training_sizes(split, sizes):
        training = with_stage1(run.training(split, size), stage1)
        rows = (registry.row(name, estimators=run.config["estimators"]) for name in methods)
        # OBSCURE and its baselines share their kernels, and so one pass over the test samples.
        for key, together in groupby(rows, lambda row: "" if row.family == "obscure" else row.name):
            if not key:
                training.kernels()  # these methods are timed with their kernels ready
            selected = [_selected(run.method(row.name), training, is_largest) for row in together]
            for own, scores in zip(selected, _test_scores(run, split, selected), strict=True):
                yield _fit(run, split, training, own, scores, per_class, is_largest)


class _Selected(NamedTuple):
    method: Method
    chosen: Selection
    studies: list[Study]


def _selected(method: Method, training: TrainingSet, is_largest: bool) -> _Selected:
    chosen = select(method, training)
    return _Selected(
        method, chosen, method.studies(training, chosen.search, chosen.fit, is_largest)
    )


def _test_scores(run: Experiment, split: Split, selected: list[_Selected]) -> list[np.ndarray]:
    """For each method, (1 + studies, samples, classes)."""
    fits = [[own.chosen.fit, *(fit for _, fit in own.studies)] for own in selected]
    row = registry.row(selected[0].method.name, estimators=run.config["estimators"])
    if sum(map(len, fits)) == 1 and not row.is_control:  # A control shuffles all samples together.
        return [score_in_batches(fits[0][0], run.views, split.test, len(split.train))[None]]
    views = run.everything.samples(split.test).views
    scores = score_each([fit for own in fits for fit in own], views)
    return np.split(scores, np.cumsum(list(map(len, fits)))[:-1])


def _fit(
    run: Experiment,
    split: Split,
    training: TrainingSet,
    selected: _Selected,
    test_scores: np.ndarray,
    size: int,
    is_largest: bool,
) -> Fit:
    (method, chosen, others), y = selected, run.everything.y[split.test]
    choice, class_count = method.choice(chosen.search), y.shape[1]
    scores = np.full(run.data.labels.shape, np.nan)
    scores[split.test], studies = test_scores[0], []
    if others:
        accuracies = training.task.score_candidates(y, test_scores[1:])[0].tolist()
        pairs = zip(others, accuracies, strict=True)
        studies = [row | {"accuracy": accuracy} for (row, _), accuracy in pairs]
    seconds, count = chosen.search_seconds + chosen.fit_seconds, len(training.y)
    logger.info("Split %d, %s on %d samples: %.1f s", split.number, method.name, count, seconds)
    return Fit(
        split=split.number,
        method=method.name,
        scores=scores,
        cv_scores=chosen.search.cv_scores,
        C=np.full(class_count, choice.get("C", np.nan), float),
        **_weights(chosen.fit, class_count, training),
        choice=method.describe(choice),
        candidates=chosen.search.candidates,
        learnt=[chosen.search.learnt],
        seconds=chosen.fit_seconds or chosen.search_seconds,
        search_seconds=chosen.search_seconds,
        train_samples=len(training.y),
        train_per_class=size,
        is_largest=is_largest,
        studies=studies,
    )


def _weights(fit: Scorer, class_count: int, training: TrainingSet) -> dict[str, Any]:
    """The fields of `Fit` that say what a fit is made of, if it has a model to show."""
    model = getattr(fit, "model", fit)
    gap = np.full(class_count, np.nan)
    if not isinstance(model, KernelModel):
        return {"gap": gap, "feature_kernels": [], "feature_weights": np.zeros((class_count, 0))}
    gap = gap if model.gaps is None else model.gaps
    if (gap > training.settings.tol * (10 if training.settings.landmarks else 1)).any():
        logger.warning("A solver stopped at a duality gap of %.2g. Lower C.", np.nanmax(gap))
    weights = model.class_weights
    start = weights.shape[1] - len(model.outputs or ())
    features, outputs, joint = np.hsplit(weights, [start, start + class_count])
    return {
        "gap": gap,
        "feature_kernels": model.kernels.names,
        "feature_weights": np.array(model.kernels.named_weights(features)),
        "output_weights": np.array(outputs) if outputs.shape[1] == class_count else None,
        "joint_weights": np.array(joint[:, 0]) if joint.size else None,
    }
