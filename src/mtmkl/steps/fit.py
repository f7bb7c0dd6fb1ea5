"""Fit the MKL methods on one split: the paper's, the tuned ones, and their controls."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.kernels.store import KernelStore, SplitKernel
from mtmkl.launch.methods import is_control, is_tuned
from mtmkl.solvers.methods import fit_first_stage
from mtmkl.solvers.ridge import RIDGE_C
from mtmkl.solvers.two_stage import combine_blocks
from mtmkl.steps.learner import Control, Learner
from mtmkl.steps.problem import Problem, best_for_all_classes
from mtmkl.steps.records import Fit, StageOne, Tuning
from mtmkl.steps.runner import logger

TUNED_OUTPUT_SCALES = (0.25, 0.5, 1, 2)


def fit_method(
    labels: Path,
    split: Path,
    stores: list[Path],
    earlier: Path | None,
    out: Path,
    method: str,
    Cs: list[float],
    tol: float,
    ap: str,
    kernel: dict[str, Any],
) -> None:
    """Fit every candidate, and keep the best on validation.

    In the paper's methods each class chooses its C. The tuned ones make one choice for all.
    """
    problem = Problem(labels, split, ap)
    learner = Learner.open(problem, method, stores, earlier, tol, kernel)
    fitter = Control(learner) if is_control(method) else learner
    scales = TUNED_OUTPUT_SCALES if is_tuned(method) and learner.outputs else (1,)
    paths = fitter.solve(sorted(Cs), scales)
    validation_ap = problem.validation_ap(fitter.score(paths, problem.validation))
    best = validation_ap.argmax(axis=1)  # the smallest C among equals
    if is_tuned(method):
        best[:] = best_for_all_classes(validation_ap)
    seconds = learner.earlier_seconds + problem.seconds()

    chosen = [path[index] for path, index in zip(paths, best, strict=True)]
    scale, C = np.array(list(product(scales, sorted(Cs))), float)[best].T
    gaps = np.array([solution.gap for solution in chosen])
    logger.info("Split %d, %s: largest duality gap %.1e", problem.split.number, method, gaps.max())
    weights = np.array([solution.weights for solution in chosen])
    features, outputs, joint = np.hsplit(weights, np.cumsum([len(learner.kernels), len(chosen)]))
    fit = Fit(
        split=problem.split.number,
        method=method,
        C=C,
        validation_ap=validation_ap,
        gap=gaps,
        scores=fitter.score([[solution] for solution in chosen], problem.items)[..., 0],
        seconds=seconds,
        output_scale=float(scale[0]),
        feature_kernels=[KernelStore(store).name for store in stores],
        feature_weights=features,
        output_weights=outputs if outputs.size else None,
        joint_weights=joint[:, 0] if joint.size else None,
    )
    if earlier and is_tuned(method):
        fit = _with_tuning(fit, Tuning.load(earlier), problem)
    fit.save(out)


def _with_tuning(fit: Fit, tuning: Tuning, problem: Problem) -> Fit:
    """Add what the search chose. Without output kernels, stage 1's ridge is a last candidate."""
    fit = replace(fit, feature_weights=fit.feature_weights * tuning.weights)
    if fit.output_weights is not None:
        return replace(fit, choice=f"{tuning}; output scale {fit.output_scale:g}, C = {fit.C[0]:g}")
    of_ridge = problem.validation_ap(tuning.scores[problem.validation, :, None])
    fit = replace(fit, validation_ap=np.hstack([fit.validation_ap, of_ridge]))
    if best_for_all_classes(fit.validation_ap) < fit.validation_ap.shape[1] - 1:
        return replace(fit, choice=f"{tuning}; SVM, C = {fit.C[0]:g}")
    return replace(
        fit,
        choice=f"{tuning}; ridge",
        C=np.full_like(fit.C, RIDGE_C),
        gap=np.zeros_like(fit.gap),
        scores=tuning.scores,
    )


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
    problem = Problem(labels, split)
    chosen = Fit.load(baseline) if baseline else None
    Cs = chosen.C if chosen else np.full(problem.y.shape[1], C)
    kernels = [SplitKernel(store, problem.train, **kernel) for store in stores]
    blocks = [each.train_block for each in kernels]
    first = fit_first_stage(blocks, problem.y, Cs, problem.split.folds, tol, **output)
    seconds = problem.seconds() + (chosen.seconds if chosen else 0)
    equal = np.full((len(Cs), len(kernels)), 1 / len(kernels))
    all_rows = (each.against_training() for each in kernels)
    scores = combine_blocks(equal, first.coefficients, first.intercepts, all_rows)
    scores[problem.train] = first.scores
    StageOne(scores, seconds).save(out)
