"""Methods on one split: each is searched and fitted, and only then sees the test items."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mtmkl import registry
from mtmkl.methods.experiment import Experiment, score_in_batches
from mtmkl.methods.machine import Machine, Scorer, score_each
from mtmkl.methods.method import Method, select
from mtmkl.methods.training import Training
from mtmkl.records import Fit, Split

logger = logging.getLogger("mtmkl")


def run_trial(
    run: Experiment, split: Split, methods: Sequence[str], sizes: Sequence[int | str]
) -> Iterator[Fit]:
    """A `Fit` for each method and, if the task is multiclass, each training size."""
    for size, per_class, is_largest in run.trial_sizes(split, sizes):
        training = run.training(split, size)
        for name in methods:
            if registry.row(name, estimators=run.config["estimators"]).family == "obscure":
                training.kernels()  # these methods are timed with their kernels ready
            yield _fit(run, split, training, run.method(name), per_class, is_largest)


def _fit(
    run: Experiment, split: Split, training: Training, method: Method, size: int, is_largest: bool
) -> Fit:
    chosen, (views, y) = select(method, training), run.everything.items(split.test)
    choice, class_count = method.choice(chosen.search), y.shape[1]
    scores = np.full(run.data.labels.shape, np.nan)
    if registry.row(method.name, estimators=run.config["estimators"]).is_control:
        scores[split.test] = chosen.fit.score(views)  # it shuffles all the items together
    else:
        scores[split.test] = score_in_batches(chosen.fit, run.views, split.test, len(training.y))
    studies = method.studies(training, chosen.search, chosen.fit, is_largest)
    ratings = (
        training.task.rate_each(y, score_each([fit for _, fit in studies], views))[0]
        if studies
        else []
    )
    message = "Split %d, %s on %d items: %.1f s"
    logger.info(
        message,
        split.number,
        method.name,
        len(training.y),
        chosen.search_seconds + chosen.fit_seconds,
    )
    return Fit(
        split=split.number,
        method=method.name,
        scores=scores,
        ratings=chosen.search.ratings,
        C=np.full(class_count, choice.get("C", np.nan), float),
        **_weights(chosen.fit, class_count, training),
        choice=method.describe(choice),
        candidates=chosen.search.candidates,
        learnt=[chosen.search.learnt],
        seconds=chosen.fit_seconds or chosen.search_seconds,
        search_seconds=chosen.search_seconds,
        train_items=len(training.y),
        train_per_class=size,
        is_largest=is_largest,
        studies=[
            row | {"accuracy": float(each)} for (row, _), each in zip(studies, ratings, strict=True)
        ],
    )


def _weights(fit: Scorer, class_count: int, training: Training) -> dict[str, Any]:
    """The fields of `Fit` that say what a fit is made of, if it has a machine to show."""
    machine = getattr(fit, "machine", fit)
    gap = np.full(class_count, np.nan)
    if not isinstance(machine, Machine):
        return {"gap": gap, "feature_kernels": [], "feature_weights": np.zeros((class_count, 0))}
    gap = gap if machine.gaps is None else machine.gaps
    if (gap > training.settings.tol * (10 if training.settings.landmarks else 1)).any():
        logger.warning("A solver stopped at a duality gap of %.2g. Lower C.", np.nanmax(gap))
    weights = machine.class_weights
    start = weights.shape[1] - len(machine.outputs or ())
    features, outputs, joint = np.hsplit(weights, [start, start + class_count])
    return {
        "gap": gap,
        "feature_kernels": machine.kernels.names,
        "feature_weights": np.array(machine.kernels.named_weights(features)),
        "output_weights": np.array(outputs) if outputs.shape[1] == class_count else None,
        "joint_weights": np.array(joint[:, 0]) if joint.size else None,
    }
