"""Fit the multi-task paper's methods on one split. Test labels are never read here."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mtmkl.evaluation.precision import average_precision
from mtmkl.kernels.output import output_kernel
from mtmkl.kernels.store import SplitKernel
from mtmkl.solvers.methods import Method, mean_kernel
from mtmkl.solvers.two_stage import decision_values, out_of_fold_scores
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
) -> None:
    """Fit every class at every C, and keep for each class the C with the best validation AP."""
    y, rows = Labels.load(labels).labels, Split.load(split)
    kernels = [SplitKernel(store, rows.train) for store in stores]
    outputs = StageOne.load(stage_one).scores if stage_one else np.empty((len(y), 0))
    grid = np.sort(Cs)
    paths = Method.named(method).fit(
        [kernel.train_block for kernel in kernels], y[rows.train], grid, tol, outputs[rows.train]
    )

    def blocks(items: np.ndarray) -> Iterator[np.ndarray]:
        yield from (kernel.against_training(items) for kernel in kernels)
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
        feature_kernels=[kernel.name for kernel in kernels],
        C=grid[best],
        validation_ap=validation_ap,
        gap=gaps,
        feature_weights=weights[:, : len(kernels)],
        output_weights=weights[:, len(kernels) :] if stage_one else None,
        scores=decision_values(chosen, blocks(np.arange(len(y)))),
    ).save(out)


def score_stage_one(
    labels: Path, split: Path, stores: list[Path], baseline: Path, out: Path, tol: float
) -> None:
    """The average-kernel SVM's scores, replaced for its own training items by held-out ones."""
    y, rows, fit = Labels.load(labels).labels, Split.load(split), Fit.load(baseline)
    kernel = mean_kernel([SplitKernel(store, rows.train).train_block for store in stores])
    scores = fit.scores.copy()
    scores[rows.train] = out_of_fold_scores(kernel, y[rows.train], fit.C, rows.folds, tol)
    StageOne(scores).save(out)
