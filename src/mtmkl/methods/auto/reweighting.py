"""Iteratively reweighted least squares, by which a ridge back end fits any task's likelihood."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from mtmkl.methods.training import TrainingSet

Fit = TypeVar("Fit")
Solve = Callable[[np.ndarray, np.ndarray], tuple[Fit, np.ndarray]]
"""From targets (n, k) and weights (n,) to a fit, and its values for those samples."""

TOL = 0.02  # the root mean square of a step in the scores
_MOST_STEPS, _LONGEST_STEP = 20, 1.5


def reweighted(training: TrainingSet, solve: Solve[Fit]) -> Fit:
    task, scores = training.task, np.zeros(training.y.shape)
    for _ in range(_MOST_STEPS):
        targets, weights = task.least_squares_step(training.y, scores, training.sample_weights)
        fit, fitted = solve(np.where(np.isnan(training.targets), np.nan, targets), weights)
        if task.is_least_squares or np.sqrt(np.cov((fitted - scores).T, aweights=weights)) < TOL:
            break
        # The likelihood does not see a constant, so the scores are kept centred.
        scores = scores + (fitted - fitted.mean() - scores).clip(-_LONGEST_STEP, _LONGEST_STEP)
    return fit
