"""Fit the multi-task branch's chosen method on all the labelled items."""

from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.errors import InputError
from mtmkl.evaluation.splits import assign_folds
from mtmkl.kernels.output import low_rank_output_kernel
from mtmkl.kernels.store import SplitKernel
from mtmkl.solvers.methods import Method, fit_first_stage
from mtmkl.solvers.two_stage import out_of_fold_scores
from mtmkl.steps.records import Fit, Labels
from mtmkl.steps.refit_record import Refit, refit_rows
from mtmkl.steps.runner import logger, progress


def refit(
    labels: Path,
    fits: list[Path],
    stores: list[Path],
    out: Path,
    method: str | None,
    max_items: int,
    Cs: list[float],
    tol: float,
    folds: int,
    seed: int,
    kernel: dict[str, Any],
    stage_one_C: float | None,
    output: dict[str, Any],
) -> None:
    """The method, and each class's C, are those with the best validation AP over the splits."""
    data = Labels.load(labels)
    curves = _validation_curves(fits)
    method = method or max(curves, key=lambda name: curves[name].max(axis=1).mean())
    if method not in curves:
        raise InputError(f"model.method is {method!r}; choose one of {', '.join(curves)}.")
    best_C = {name: np.sort(Cs)[curve.argmax(axis=1), None] for name, curve in curves.items()}
    rows = refit_rows(data.labels, max_items, seed)
    logger.info("Refitting %s on %d of %d items", method, len(rows), len(data.items))

    y, groups = data.labels[rows], None if data.groups is None else data.groups[rows]
    fold_of = assign_folds(y, folds, np.random.default_rng(seed), groups)
    kernels = [SplitKernel(store, rows, **kernel) for store in stores]
    blocks = [each.train_block for each in kernels]
    stage_one: dict[str, np.ndarray] = {}
    if Method.named(method).uses_outputs:
        first_Cs = np.full(y.shape[1], stage_one_C) if stage_one_C else best_C["B_ave"][:, 0]
        first = fit_first_stage(blocks, y, first_Cs, fold_of, tol, **output)
        stage_one = {f"stage_one_{name}": array for name, array in first._asdict().items()}
    outputs = stage_one.get("stage_one_scores", np.empty((len(rows), 0)))
    solutions = [
        path[0] for path in Method.named(method).fit(blocks, y, best_C[method], tol, outputs)
    ]

    factors = [low_rank_output_kernel(scores).factor.astype(np.float32) for scores in outputs.T]
    held_out = [
        out_of_fold_scores(
            _combined(blocks, factors, each.weights), y[:, [at]], each.C, fold_of, tol
        )
        for at, each in enumerate(progress(solutions, "Scores for calibration"))
    ]
    Refit(
        method=method,
        rows=rows,
        widths=np.array([each.constants.width for each in kernels], float),
        scales=np.array([each.constants.scale for each in kernels]),
        weights=np.array([solution.weights for solution in solutions]),
        coefficients=np.array([solution.dual_coef for solution in solutions]),
        intercepts=np.array([solution.intercept for solution in solutions]),
        held_out_scores=np.hstack(held_out),
        **stage_one,
    ).save(out)


def _validation_curves(fits: list[Path]) -> dict[str, np.ndarray]:
    """For each method, the mean validation AP by class and C."""
    curves: dict[str, list[np.ndarray]] = {}
    for fit in map(Fit.load, fits):
        curves.setdefault(fit.method, []).append(fit.validation_ap)
    return {method: np.mean(splits, axis=0) for method, splits in curves.items()}


def _combined(
    blocks: list[np.ndarray], factors: list[np.ndarray], weights: np.ndarray
) -> np.ndarray:
    """The weighted sum of dense kernels and of kernels given as ``factor.T @ factor``."""
    weights = weights.astype(np.float32)
    scaled = (root * f for root, f in zip(np.sqrt(weights[len(blocks) :]), factors, strict=True))
    factor = np.vstack([np.zeros((1, len(blocks[0])), np.float32), *scaled])
    total = factor.T @ factor
    few_rows = 16  # so that the sum stays in the cache
    for first in range(0, len(total), few_rows):
        for weight, block in zip(weights, blocks, strict=False):
            total[first : first + few_rows] += weight * block[first : first + few_rows]
    return total
