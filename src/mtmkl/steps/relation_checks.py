"""Put the strongest relations to the test, split by split."""

import math
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.evaluation.bootstrap import draw_counts, resampled_ap
from mtmkl.evaluation.precision import average_precision
from mtmkl.evaluation.relations import strongest
from mtmkl.evaluation.reliability import Evidence, judge_relations
from mtmkl.steps.learner import Learner, Paths
from mtmkl.steps.problem import Problem
from mtmkl.steps.records import Fit, Labels, Record
from mtmkl.steps.runner import progress
from mtmkl.tables.csv_files import read_csv, write_csv

SHUFFLED_SOURCES = 19  # a source like the shuffled ones beats them all one time in 20
EFFECT_ITEMS = 300
RESAMPLES = 1000
# At a gap of 0.001 the scores have settled, but a small weight can still be off threefold.
WEIGHT_TOL = 1e-5


@dataclass(frozen=True)
class RelationCheck(Evidence, Record):
    """``work/relation_checks/{split}.h5``"""


def check_relations(
    labels: Path,
    split: Path,
    stores: list[Path],
    earlier: Path,
    fit: Path,
    relations: Path,
    out: Path,
    count: int,
    tol: float,
    ap: str,
    kernel: dict[str, Any],
) -> None:
    """Each refit of a class keeps the C and the output scale that the real fit chose."""
    data, fitted, problem = Labels.load(labels), Fit.load(fit), Problem(labels, split, ap)
    learner = Learner.open(problem, fitted.method, stores, earlier, min(tol, WEIGHT_TOL), kernel)
    chosen = strongest(read_csv(relations), count)[["source", "target"]]
    edges = chosen.map(data.classes.index).to_numpy(int)
    rng = np.random.default_rng(fitted.split)
    test, some_validation = problem.split.test, rng.permutation(problem.validation)[:EFFECT_ITEMS]
    test_blocks = list(learner.feature_blocks(test))
    validation_blocks = list(learner.feature_blocks(some_validation))

    counts = draw_counts(data.units, RESAMPLES, np.random.default_rng(0))[test]
    sources = slice(len(learner.kernels), len(learner.kernels) + len(data.classes))

    def refit(variant: Learner, target: int) -> Paths:
        return replace(variant, target=target).solve([fitted.C[target]], [fitted.output_scale])

    def test_ap(variant: Learner, paths: Paths, target: int) -> np.ndarray:
        """The AP itself, and then that of each resample."""
        y, scores = data.labels[test, target], variant.score(paths, test, test_blocks)[:, 0, 0]
        return np.append(average_precision(y, scores, ap), resampled_ap(y, scores, counts, ap))

    @cache
    def with_all_sources(target: int) -> tuple[Paths, np.ndarray]:
        paths = refit(learner, target)
        return paths, test_ap(learner, paths, target)

    @cache
    def control_weight(target: int) -> float:
        shuffles = range(math.ceil(SHUFFLED_SOURCES / (len(data.classes) - 1)))
        fits = (refit(learner.with_others_shuffled(target, rng), target) for _ in shuffles)
        return max(paths[0][0].weights[sources].max() for paths in fits)

    weights, controls, effects = np.empty((3, len(edges)))
    losses = np.empty((len(edges), 1 + RESAMPLES))
    for row, (source, target) in enumerate(progress(edges.tolist(), "Relations")):
        paths, full_ap = with_all_sources(target)
        blind = learner.without(source)
        weights[row] = paths[0][0].weights[sources][source]
        controls[row] = control_weight(target)
        effects[row] = _effect(learner, paths, source, some_validation, validation_blocks)
        losses[row] = full_ap - test_ap(blind, refit(blind, target), target)
    assert fitted.output_weights is not None
    RelationCheck(
        edges, fitted.output_weights, weights, controls, effects, losses[:, 0], losses[:, 1:]
    ).save(out)


def _effect(
    learner: Learner, paths: Paths, source: int, items: np.ndarray, blocks: list[np.ndarray]
) -> float:
    """The target's mean rise when only the source's score goes from absent to present."""
    assert learner.stage_one is not None
    problem, means = learner.problem, []
    for sign in (1, -1):
        typical = learner.stage_one[problem.train[problem.y[:, source] == sign], source].mean()
        scores = learner.stage_one[items]
        scores[:, source] = typical
        means.append(learner.score(paths, items, blocks, scores).mean())
    spread = learner.score(paths, items, blocks).std()
    return float((means[0] - means[1]) / spread) if spread else 0.0


def tabulate_checks(labels: Path, checks: list[Path], table: Path) -> None:
    evidence = list(map(RelationCheck.load, checks))
    write_csv(table, judge_relations(evidence, Labels.load(labels).classes))
