"""Stage 1 apart from its second stages, so that a split computes it once and can store it."""

from collections.abc import Iterable

import numpy as np

from mtmkl.datasets.parts import TEST, TRAIN, VALIDATION
from mtmkl.io.records import UNUSED, Split, Stage1
from mtmkl.methods.experiment import Experiment, score_in_batches
from mtmkl.methods.method import method_named
from mtmkl.methods.paper.mkl import MKLMethod
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.held_out import RidgeFit

PART_NAMES = {TRAIN: "train", VALIDATION: "validation", TEST: "test", UNUSED: "unused"}


def score_stage1(run: Experiment, split: Split, name: str) -> Stage1:
    """The first stage of the method of this name, and its scores of all samples."""
    method, training = _method(name), run.training(split)
    learnt = method.learn(training)
    model, fit = method.first_stage(training, learnt)
    scores, others = np.empty(run.data.labels.shape), np.flatnonzero(split.parts != TRAIN)
    scores[split.train] = fit.scores
    scores[others] = score_in_batches(model, run.views, others, len(training.y))
    return Stage1(
        method=name,
        scores=scores,
        labels=run.data.labels,
        part=[PART_NAMES[part] for part in split.parts],
        learnt=[learnt],
        coefficients=fit.coefficients,
        intercepts=fit.intercepts,
        seconds=np.array([training.memo.seconds(key) for key in method.stage1_keys]),
    )


def with_stage1(training: TrainingSet, stages: Iterable[Stage1]) -> TrainingSet:
    """A split's training set, on which the methods find these first stages done."""
    for stage in stages:
        scores = stage.scores[np.equal(stage.part, PART_NAMES[TRAIN])]
        results = stage.learnt[0], RidgeFit(stage.coefficients, stage.intercepts, scores)
        for done in zip(_method(stage.method).stage1_keys, results, stage.seconds, strict=True):
            training.memo.put(*done)
    return training


def _method(name: str) -> MKLMethod:
    method = method_named(name)
    assert isinstance(method, MKLMethod)
    return method
