"""Fit the multi-task paper's methods on one split. Test labels are never read here."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.evaluation.precision import average_precision
from mtmkl.kernels.output import output_kernel
from mtmkl.kernels.store import SplitKernel
from mtmkl.solvers.methods import Method, fit_first_stage
from mtmkl.solvers.two_stage import combine_blocks, decision_values
from mtmkl.steps.records import Fit, Labels, Split, StageOne
from mtmkl.steps.runner import logger


def fit_method(
    labels: Path,
    split: Path,
    stores: list[Path],
    stage_one: Path | None,
    out: Path,
    method: str,
    Cs: list[float],
    tol: float,
    ap: str,
    kernel: dict[str, Any],
) -> None:
    """Fit every class at every C, and keep for each class the C with the best validation AP."""
    y, rows = Labels.load(labels).labels, Split.load(split)
    kernels = [SplitKernel(store, rows.train, **kernel) for store in stores]
    outputs = StageOne.load(stage_one).scores if stage_one else np.empty((len(y), 0))
    grid = np.sort(Cs)
    paths = Method.named(method).fit(
        [each.train_block for each in kernels], y[rows.train], grid, tol, outputs[rows.train]
    )

    def blocks(items: np.ndarray) -> Iterator[np.ndarray]:
        yield from (each.against_training(items) for each in kernels)
        yield from (output_kernel(scores[items], scores[rows.train]) for scores in outputs.T)

    candidates = decision_values([each for path in paths for each in path], blocks(rows.validation))
    by_class = candidates.T.reshape(len(paths), len(grid), -1)
    validation_ap = np.array(
        [
            [average_precision(truth, scores, ap) for scores in class_scores]
            for truth, class_scores in zip(y[rows.validation].T, by_class, strict=True)
        ]
    )
    best = validation_ap.argmax(axis=1)  # the smallest C among equals
    chosen = [path[index] for path, index in zip(paths, best, strict=True)]
    weights = np.array([solution.weights for solution in chosen])
    gaps = np.array([solution.gap for solution in chosen])
    logger.info("Split %d, %s: largest duality gap %.1e", rows.number, method, gaps.max())
    Fit(
        split=rows.number,
        method=method,
        feature_kernels=[each.name for each in kernels],
        C=grid[best],
        validation_ap=validation_ap,
        gap=gaps,
        feature_weights=weights[:, : len(kernels)],
        output_weights=weights[:, len(kernels) :] if stage_one else None,
        scores=decision_values(chosen, blocks(np.arange(len(y)))),
    ).save(out)


def score_stage_one(
    labels: Path,
    split: Path,
    stores: list[Path],
    baseline: Path | None,
    out: Path,
    C: float | None,
    tol: float,
    kernel: dict[str, Any],
    output: dict[str, Any],
) -> None:
    """Cross-validated scores for the training items, and the full SVM's for the others."""
    y, rows = Labels.load(labels).labels, Split.load(split)
    Cs = Fit.load(baseline).C if baseline else np.full(y.shape[1], C)
    kernels = [SplitKernel(store, rows.train, **kernel) for store in stores]
    blocks = [each.train_block for each in kernels]
    first = fit_first_stage(blocks, y[rows.train], Cs, rows.folds, tol, **output)
    equal = np.full((len(Cs), len(kernels)), 1 / len(kernels))
    all_rows = (each.against_training() for each in kernels)
    scores = combine_blocks(equal, first.coefficients, first.intercepts, all_rows)
    scores[rows.train] = first.scores
    StageOne(scores).save(out)
