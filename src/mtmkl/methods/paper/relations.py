"""Closer looks at the second stage on one split: which relations hold, and its kernels' scale."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from mtmkl.evaluation.bootstrap import draw_counts
from mtmkl.io.records import Fit, RelationCheck, ScaleSweep, Split, Stage1
from mtmkl.methods.experiment import Experiment
from mtmkl.methods.method import Search, validation_scores
from mtmkl.methods.model import KernelModel, score_each, side_by_side
from mtmkl.methods.paper.control import blind_to_others
from mtmkl.methods.paper.mkl import MKL, MKLMethod
from mtmkl.methods.paper.stage1 import with_stage1

SHUFFLED_SOURCES = 19  # a source like the shuffled ones beats them all one time in 20
EFFECT_SAMPLES = 300
RESAMPLES = 1000
# Normalised weights are known to 0.02 by default, and those compared here are often smaller.
WEIGHT_TOL = 1e-5
SWEPT_METHODS = ["M_ave", "M_2mkl"]


def sweep_scales(
    run: Experiment, split: Split, scales: list[float], stage1: Sequence[Stage1] = ()
) -> ScaleSweep:
    """At each scale the protocol is the paper's: each class chooses its C on validation."""
    training = with_stage1(run.training(split), stage1)
    (views, y), mean_ap = run.everything.samples(split.test), []
    for method in map(run.method, SWEPT_METHODS):
        assert isinstance(method, MKLMethod)
        Cs, classes = training.settings.Cs, np.arange(y.shape[1])
        fits = method.problem(training, method.learn(training)).solve(Cs, scales)
        cv_scores = validation_scores(fits, training)
        best_C = cv_scores.reshape(len(classes), len(scales), len(Cs)).argmax(axis=2)
        best, together = best_C.T + len(Cs) * np.arange(len(scales))[:, None], side_by_side(fits)
        chosen = [together.only(by_class * len(classes) + classes) for by_class in best]
        aps = [training.task.score_where_defined(y, own) for own in score_each(chosen, views)]
        mean_ap.append(np.nanmean(aps, axis=1))
    return ScaleSweep(split.number, SWEPT_METHODS, np.array(scales), np.array(mean_ap))


def strongest_edges(fits: list[Fit], count: int) -> np.ndarray:
    """(edges, 2): the sources and targets of largest mean weight. Weight zero is no relation."""
    weights = np.mean([np.asarray(fit.output_weights).T for fit in fits], axis=0)
    return np.argwhere(weights > 0)[np.argsort(-weights[weights > 0], kind="stable")][:count]


def check_relations(
    run: Experiment, split: Split, fit: Fit, edges: np.ndarray, stage1: Sequence[Stage1] = ()
) -> RelationCheck:
    """Each refit of a class keeps the C and the output scale that the real fit chose."""
    method, training = run.method(fit.method), with_stage1(run.training(split), stage1)
    rng = np.random.default_rng(fit.split)
    assert isinstance(method, MKLMethod) and fit.output_weights is not None
    choice = method.choice(Search.of(fit))
    problem = method.problem(training, choice)
    options = replace(problem.options, tol=min(problem.options.tol, WEIGHT_TOL))
    problem = replace(problem, options=options)
    assert problem.first is not None and problem.outputs is not None
    train_scores, classes = problem.outputs.train_scores, len(fit.C)
    sources = slice(len(problem.features), len(problem.features) + classes)

    test, validation = (
        list(problem.kernels.blocks(run.everything.samples(rows).views))
        for rows in (split.test, rng.permutation(split.validation)[:EFFECT_SAMPLES])
    )
    test_scores, first_scores = map(problem.first.score_blocks, (test, validation))
    counts = draw_counts(run.data.units, RESAMPLES, np.random.default_rng(0))[split.test]

    def refit(variant: MKL, target: int) -> KernelModel:
        return variant.solve([fit.C[target]], [choice.get("output_scale", 1)], [target])[0]

    def test_ap(model: KernelModel, target: int, given: np.ndarray) -> np.ndarray:
        """The AP itself, and then that of each resample."""
        y, scores = run.data.labels[split.test, target, None], model.score_blocks(test, given)
        itself = training.task.score_where_defined(y, scores)
        return np.append(itself, training.task.resampled_scores(y, scores, counts))

    @cache
    def with_all_sources(target: int) -> tuple[KernelModel, np.ndarray]:
        model = refit(problem, target)
        return model, test_ap(model, target, test_scores)

    @cache
    def control_weight(target: int) -> float:
        shuffles = range(math.ceil(SHUFFLED_SOURCES / (classes - 1)))
        orders = (rng.permutation(len(train_scores)) for _ in shuffles)
        models = (refit(blind_to_others(problem, target, order), target) for order in orders)
        return max(model.weights[0, sources].max() for model in models)

    def effect(model: KernelModel, source: int) -> float:
        """The target's mean rise when only the source's score goes from absent to present."""
        typical = (train_scores[training.y[:, source] == sign, source].mean() for sign in (1, -1))
        present, absent = (
            model.score_blocks(validation, _with_column(first_scores, source, value)).mean()
            for value in typical
        )
        spread = model.score_blocks(validation).std()
        return float((present - absent) / spread) if spread else 0.0

    found, losses = np.empty((3, len(edges))), np.empty((len(edges), 1 + RESAMPLES))
    for row, (source, target) in enumerate(edges.tolist()):
        model, full_ap = with_all_sources(target)
        weight = model.weights[0, sources][source]
        found[:, row] = weight, control_weight(target), effect(model, source)
        # A constant score tells an SVM nothing.
        without = refit(problem.with_scores(_with_column(train_scores, source, 0)), target)
        losses[row] = full_ap - test_ap(without, target, _with_column(test_scores, source, 0))
    weights, controls, effects = found
    return RelationCheck(
        edges, fit.output_weights, weights, controls, effects, losses[:, 0], losses[:, 1:]
    )


def _with_column(scores: np.ndarray, column: int, value: float) -> np.ndarray:
    return np.where(np.arange(scores.shape[1]) == column, value, scores)
