"""Closer looks at the second stage on one split: which relations hold, and its kernels' scale."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from mtmkl.evaluation.bootstrap import draw_counts, resampled_ap
from mtmkl.methods.control import blind_to_others
from mtmkl.methods.experiment import Experiment
from mtmkl.methods.machine import Machine, score_each, side_by_side
from mtmkl.methods.method import Search, rate
from mtmkl.methods.mkl import MKL, MKLMethod
from mtmkl.records import Fit, RelationCheck, ScaleSweep, Split

SHUFFLED_SOURCES = 19  # a source like the shuffled ones beats them all one time in 20
EFFECT_ITEMS = 300
RESAMPLES = 1000
# A share is known to 0.02 by default, and the weights compared here are often smaller than that.
WEIGHT_TOL = 1e-5
SWEPT_METHODS = ["M_ave", "M_2mkl"]


def sweep_scales(run: Experiment, split: Split, scales: list[float]) -> ScaleSweep:
    """At each scale the protocol is the paper's: each class chooses its C on validation."""
    training, (views, y), mean_ap = run.training(split), run.everything.items(split.test), []
    for method in map(run.method, SWEPT_METHODS):
        assert isinstance(method, MKLMethod)
        Cs, classes = training.settings.Cs, np.arange(y.shape[1])
        fits = method.problem(training, method.learn(training)).solve(Cs, scales)
        best_C = rate(fits, training).reshape(len(classes), len(scales), len(Cs)).argmax(axis=2)
        best, together = best_C.T + len(Cs) * np.arange(len(scales))[:, None], side_by_side(fits)
        chosen = [together.only(each * len(classes) + classes) for each in best]
        mean_ap.append(training.task.rate_each(y, score_each(chosen, views)).mean(axis=0))
    return ScaleSweep(split.number, SWEPT_METHODS, np.array(scales), np.array(mean_ap))


def strongest_edges(fits: list[Fit], count: int) -> np.ndarray:
    """(edges, 2): the sources and targets of largest mean weight. Weight zero is no relation."""
    weights = np.mean([np.asarray(fit.output_weights).T for fit in fits], axis=0)
    return np.argwhere(weights > 0)[np.argsort(-weights[weights > 0], kind="stable")][:count]


def check_relations(run: Experiment, split: Split, fit: Fit, edges: np.ndarray) -> RelationCheck:
    """Each refit of a class keeps the C and the output scale that the real fit chose."""
    method, training, rng = (
        run.method(fit.method),
        run.training(split),
        np.random.default_rng(fit.split),
    )
    assert isinstance(method, MKLMethod) and fit.output_weights is not None
    choice = method.choice(Search.of(fit))
    problem = method.problem(training, choice)
    problem = replace(problem, tol=min(problem.tol, WEIGHT_TOL))
    assert problem.first is not None and problem.outputs is not None
    train_scores, classes, ap = (
        problem.outputs.train_scores,
        len(fit.C),
        run.config["average_precision"],
    )
    sources = slice(len(problem.features), len(problem.features) + classes)

    test, validation = (
        list(problem.kernels.blocks(run.everything.items(rows).views))
        for rows in (split.test, rng.permutation(split.validation)[:EFFECT_ITEMS])
    )
    test_scores, validation_scores = map(problem.first.score_blocks, (test, validation))
    counts = draw_counts(run.data.units, RESAMPLES, np.random.default_rng(0))[split.test]

    def refit(variant: MKL, target: int) -> Machine:
        return variant.solve([fit.C[target]], [choice.get("output_scale", 1)], [target])[0]

    def test_ap(machine: Machine, target: int, first_scores: np.ndarray) -> np.ndarray:
        """The AP itself, and then that of each resample."""
        y, scores = run.data.labels[split.test, target], machine.score_blocks(test, first_scores)
        itself = training.task.rate(y[:, None], scores)
        return np.append(itself, resampled_ap(y, scores[:, 0], counts, ap))

    @cache
    def with_all_sources(target: int) -> tuple[Machine, np.ndarray]:
        machine = refit(problem, target)
        return machine, test_ap(machine, target, test_scores)

    @cache
    def control_weight(target: int) -> float:
        shuffles = range(math.ceil(SHUFFLED_SOURCES / (classes - 1)))
        blind = (
            blind_to_others(problem, target, rng.permutation(len(train_scores))) for _ in shuffles
        )
        return max(refit(each, target).weights[0, sources].max() for each in blind)

    def effect(machine: Machine, source: int) -> float:
        """The target's mean rise when only the source's score goes from absent to present."""
        typical = (train_scores[training.y[:, source] == sign, source].mean() for sign in (1, -1))
        present, absent = (
            machine.score_blocks(validation, _with_column(validation_scores, source, each)).mean()
            for each in typical
        )
        spread = machine.score_blocks(validation).std()
        return float((present - absent) / spread) if spread else 0.0

    found, losses = np.empty((3, len(edges))), np.empty((len(edges), 1 + RESAMPLES))
    for row, (source, target) in enumerate(edges.tolist()):
        machine, full_ap = with_all_sources(target)
        found[:, row] = (
            machine.weights[0, sources][source],
            control_weight(target),
            effect(machine, source),
        )
        # A constant score tells an SVM nothing.
        without = refit(problem.with_scores(_with_column(train_scores, source, 0)), target)
        losses[row] = full_ap - test_ap(without, target, _with_column(test_scores, source, 0))
    return RelationCheck(
        edges, fit.output_weights, found[0], found[1], found[2], losses[:, 0], losses[:, 1:]
    )


def _with_column(scores: np.ndarray, column: int, value: float) -> np.ndarray:
    return np.where(np.arange(scores.shape[1]) == column, value, scores)
