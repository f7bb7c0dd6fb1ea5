"""Fit the multi-task branch's chosen method on all the labelled items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.errors import InputError
from mtmkl.evaluation.splits import assign_folds
from mtmkl.kernels.distances import KernelConstants
from mtmkl.kernels.mixture import MixedKernel
from mtmkl.kernels.output import OutputKernels, tuned_units
from mtmkl.kernels.store import SplitKernel
from mtmkl.launch.methods import can_be_saved, is_tuned, uses_output_kernels
from mtmkl.solvers.methods import Method, fit_first_stage
from mtmkl.solvers.ridge import FirstStage, fit_ridge
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.two_stage import out_of_fold_scores, with_output_kernels
from mtmkl.steps.fit import TUNED_OUTPUT_SCALES
from mtmkl.steps.problem import best_for_all_classes
from mtmkl.steps.records import Fit, Labels, Tuning
from mtmkl.steps.refit_record import Refit, refit_rows
from mtmkl.steps.runner import logger, progress


@dataclass(frozen=True)
class Training:
    """The items that the model is fitted on."""

    method: str
    rows: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None
    folds: np.ndarray
    tol: float


def refit(
    labels: Path,
    fits: list[Path],
    tunings: list[Path],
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
    """The method and its settings are those with the best validation AP over the splits."""
    data, curves, grid = Labels.load(labels), _validation_curves(fits), np.sort(Cs)
    method = method or max(curves, key=lambda name: curves[name].max(axis=1).mean())
    if method not in curves:
        raise InputError(f"model.method is {method!r}; choose one of {', '.join(curves)}.")
    rows = refit_rows(data.labels, max_items, seed)
    logger.info("Refitting %s on %d of %d items", method, len(rows), len(data.items))
    y, groups = data.labels[rows], None if data.groups is None else data.groups[rows]
    fold_of = assign_folds(y, folds, np.random.default_rng(seed), groups)
    training = Training(method, rows, y, groups, fold_of, tol)

    if is_tuned(method):
        candidate = best_for_all_classes(curves[method])
        _refit_tuned(training, stores, list(map(Tuning.load, tunings)), grid, candidate).save(out)
        return
    kernels = [SplitKernel(store, rows, **kernel) for store in stores]
    blocks, first, outputs = [each.train_block for each in kernels], None, None
    if uses_output_kernels(method):
        of_baseline = grid[curves["B_ave"].argmax(axis=1)]
        first_Cs = np.full(y.shape[1], stage_one_C) if stage_one_C else of_baseline
        first = fit_first_stage(blocks, y, first_Cs, fold_of, tol, **output)
        outputs = OutputKernels.literal(first.scores)
    best_C = grid[curves[method].argmax(axis=1), None]
    constants = [each.constants for each in kernels]
    _refit_mkl(training, blocks, constants, best_C, first, outputs).save(out)


def _validation_curves(fits: list[Path]) -> dict[str, np.ndarray]:
    """For each method that a model can hold, the mean validation AP by class and candidate."""
    curves: dict[str, list[np.ndarray]] = {}
    for fit in map(Fit.load, fits):
        if can_be_saved(fit.method):
            curves.setdefault(fit.method, []).append(fit.validation_ap)
    return {method: np.mean(splits, axis=0) for method, splits in curves.items()}


def _refit_tuned(
    training: Training, stores: list[Path], tunings: list[Tuning], Cs: np.ndarray, candidate: int
) -> Refit:
    """The feature kernel has the splits' mean weights and median width."""
    mixture = np.mean([tuning.weights for tuning in tunings], axis=0)
    width = float(np.median([tuning.width for tuning in tunings]))
    kernel = MixedKernel(stores, training.rows, mixture, width)
    problem = (training, [kernel.train_block], kernel.constants)
    if uses_output_kernels(training.method):
        scale, C = list(product(TUNED_OUTPUT_SCALES, Cs))[candidate]
        first = fit_ridge(kernel.train_block, training.y, groups=training.groups)
        first = first.divided_by(tuned_units(first.scores))
        outputs = OutputKernels.tuned(first.scores).scaled(scale)
        fit = replace(
            _refit_mkl(*problem, np.array([C]), first, outputs), stage_one_weights=mixture
        )
    elif candidate < len(Cs):
        fit = _refit_mkl(*problem, Cs[[candidate]])
    else:
        ridge = fit_ridge(kernel.train_block, training.y, groups=training.groups)
        fit = _record(training, kernel.constants, np.ones((len(ridge.intercepts), 1)), *ridge)
    return replace(fit, weights=np.hstack([fit.weights[:, :1] * mixture, fit.weights[:, 1:]]))


def _refit_mkl(
    training: Training,
    blocks: list[np.ndarray],
    constants: Sequence[KernelConstants],
    Cs: np.ndarray,
    first: FirstStage | None = None,
    outputs: OutputKernels | None = None,
) -> Refit:
    stack = KernelStack.of(blocks)
    paths = Method.named(training.method).fit(stack, training.y, Cs, training.tol, outputs)
    solutions = [path[0] for path in paths]
    stack = with_output_kernels(stack, outputs) if outputs else stack
    held_out = [
        out_of_fold_scores(
            stack.weighted_sum(each.weights), y[:, None], each.C, training.folds, training.tol
        )
        for each, y in zip(progress(solutions, "Scores for calibration"), training.y.T, strict=True)
    ]
    fit = _record(
        training,
        constants,
        np.array([solution.weights for solution in solutions]) * stack.scales,
        np.array([solution.dual_coef for solution in solutions]),
        np.array([solution.intercept for solution in solutions]),
        np.hstack(held_out),
    )
    if first is None or outputs is None:
        return fit
    return replace(
        fit,
        stage_one_coefficients=first.coefficients,
        stage_one_intercepts=first.intercepts,
        stage_one_scores=first.scores,
        joint_width=np.array([outputs.joint_width]) if outputs.joint_width else None,
    )


def _record(
    training: Training,
    constants: Sequence[KernelConstants],
    weights: np.ndarray,
    coefficients: np.ndarray,
    intercepts: np.ndarray,
    held_out_scores: np.ndarray,
) -> Refit:
    return Refit(
        method=training.method,
        rows=training.rows,
        widths=np.array([each.width for each in constants], float),
        scales=np.array([each.scale for each in constants]),
        weights=weights,
        coefficients=coefficients,
        intercepts=intercepts,
        held_out_scores=held_out_scores,
    )
