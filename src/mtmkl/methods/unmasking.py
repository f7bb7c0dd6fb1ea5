"""Least squares on few features never picks a class that lies between two others."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from mtmkl.methods import weighing
from mtmkl.methods.ridge import Fitted
from mtmkl.methods.training import Training
from mtmkl.registry import MULTICLASS
from mtmkl.tasks.splitting import rows_for_a_link

_MIXING_PRIOR = 0.3  # times the classes: the precision of each entry, for scores of unit variance


def unmasked(fitted: Fitted, training: Training) -> Fitted:
    """Logistic regression on the held-out scores of all classes, folded into the coefficients."""
    machine, rows = fitted.machine, rows_for_a_link(training.y)
    targets, scores = weighing.targets_of(training)[rows], fitted.held_out[rows]
    (n, k), costs = (
        scores.shape,
        weighing.costs_of(targets, weighing.weights_of(training)[rows], MULTICLASS),
    )
    units, precision = np.maximum(scores.std(axis=0), 0.1), _MIXING_PRIOR * k
    design = np.c_[(scores - scores.mean(axis=0)) / units, np.ones(n)]

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(scores + design @ flat.reshape(-1, k), axis=1)
        gradient = design.T @ (costs * (np.exp(logs) - (targets > 0)))
        loss = -costs[targets > 0] @ logs[targets > 0] + precision * flat @ flat / 2
        return loss, gradient.ravel() + precision * flat

    found = minimize(
        loss_and_gradient, np.zeros(k * k + k), jac=True, method="L-BFGS-B", tol=1e-6
    ).x.reshape(-1, k)
    change = found[:-1] / units[:, None]
    mixing, offsets = np.eye(k) + change, found[-1] - scores.mean(axis=0) @ change
    mixed = replace(
        machine,
        coefficients=mixing.T @ machine.coefficients,
        intercepts=machine.intercepts @ mixing + offsets,
    )
    return Fitted(mixed, fitted.held_out @ mixing + offsets)
