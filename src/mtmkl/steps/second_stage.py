"""Closer looks at the second stage on one split: its relations, and its kernels' scale."""

from pathlib import Path

import numpy as np

from mtmkl.methods import relation_checks
from mtmkl.methods.machine import score_each, side_by_side
from mtmkl.methods.method import rate
from mtmkl.methods.mkl import MKLMethod
from mtmkl.records import ScaleSweep, Split, load_fits
from mtmkl.steps.experiment import Setup, open_experiment

SWEPT_METHODS = ["M_ave", "M_2mkl"]


def check_relations(
    labels: Path,
    tables: Path,
    stores: list[Path],
    parts: Path,
    fits: list[Path],
    out: Path,
    setup: Setup,
    method: str,
    count: int,
) -> None:
    """Every split checks the same edges: the ``count`` strongest in the mean over all splits."""
    run, split = open_experiment(labels, tables, stores, setup), Split.load(parts)
    by_split = {fit.split: fit for fit in load_fits(fits) if fit.method == method}
    weights = np.mean([np.transpose(fit.output_weights) for fit in by_split.values()], axis=0)  # type: ignore[arg-type]
    edges = np.argwhere(weights > 0)[np.argsort(-weights[weights > 0], kind="stable")][:count]
    relation_checks.check_relations(run, split, by_split[split.number], edges).save(out)


def sweep_scales(
    labels: Path,
    tables: Path,
    stores: list[Path],
    parts: Path,
    out: Path,
    setup: Setup,
    scales: list[float],
) -> None:
    """At each scale the protocol is the paper's: each class chooses its C on validation."""
    run, split = open_experiment(labels, tables, stores, setup), Split.load(parts)
    training, (views, y), mean_ap = run.training(split), run.everything.items(split.test), []
    for method in map(run.method, SWEPT_METHODS):
        assert isinstance(method, MKLMethod)
        Cs, classes = training.settings.Cs, np.arange(y.shape[1])
        fits = method.problem(training, method.learn(training)).solve(Cs, scales, scores_only=True)
        best_C = rate(fits, training).reshape(len(classes), len(scales), len(Cs)).argmax(axis=2)
        best, together = best_C.T + len(Cs) * np.arange(len(scales))[:, None], side_by_side(fits)
        chosen = [together.only(each * len(classes) + classes) for each in best]
        mean_ap.append(training.task.rate_each(y, score_each(chosen, views)).mean(axis=0))
    ScaleSweep(split.number, SWEPT_METHODS, np.array(scales), np.array(mean_ap)).save(out)
