"""The search that B_tuned and M_tuned share: one feature kernel, and its ridge scores."""

from functools import cache
from pathlib import Path

import numpy as np

from mtmkl.kernels.mixture import MixedKernel
from mtmkl.kernels.store import SplitKernel
from mtmkl.launch.methods import TUNING_ITEMS
from mtmkl.solvers.methods import shared_weights
from mtmkl.solvers.ridge import fit_ridge
from mtmkl.solvers.stack import KernelStack
from mtmkl.steps.problem import Problem
from mtmkl.steps.records import Tuning
from mtmkl.steps.refit_record import refit_rows
from mtmkl.steps.runner import logger

NORMS = (np.inf, 2.0, 1.0)
RELATIVE_WIDTHS = (1, 2, 4)


def tune_features(
    labels: Path, split: Path, stores: list[Path], out: Path, tol: float, ap: str, width: float
) -> None:
    """Choose on validation first the norm of the kernels' weights, and then their width."""
    problem = Problem(labels, split, ap)
    sample = refit_rows(problem.y, TUNING_ITEMS, problem.split.number)
    items, y = problem.train[sample], problem.y[sample]
    mixtures = _mixtures(stores, items, y, width, tol)

    @cache
    def mean_ap(p: float, width: float) -> float:
        kernel = MixedKernel(stores, items, mixtures[p], width)
        scores = fit_ridge(kernel.train_block, y).score(kernel.against_training(problem.validation))
        result = float(problem.validation_ap(scores[..., None]).mean())
        logger.info("Split %d, p = %g, width %g: AP %.4f", problem.split.number, p, width, result)
        return result

    p = max(mixtures, key=lambda p: mean_ap(p, width))
    best_width = max((width * each for each in RELATIVE_WIDTHS), key=lambda each: mean_ap(p, each))

    kernel = MixedKernel(stores, problem.train, mixtures[p], best_width)
    ridge = fit_ridge(kernel.train_block, problem.y, groups=problem.groups)
    seconds = problem.seconds()
    scores = ridge.score(kernel.against_training(problem.items))
    scores[problem.train] = ridge.scores
    Tuning(p, mixtures[p], best_width, scores, seconds).save(out)


def _mixtures(
    stores: list[Path], items: np.ndarray, y: np.ndarray, width: float, tol: float
) -> dict[float, np.ndarray]:
    stack = KernelStack.of([SplitKernel(each, items, width=width).train_block for each in stores])
    return {p: shared_weights(stack, y, p, tol) for p in (NORMS if len(stack) > 1 else NORMS[:1])}
