"""Multinomial recalibration, against masking: least squares on few features never picks a class
that lies between two others."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from mtmkl.evaluation.splitting import rows_for_a_link
from mtmkl.methods.auto.exact import Fitted

_MIXING_PRIOR = 0.3  # times the classes: the precision of each entry, for scores of unit variance


def recalibrated(fitted: Fitted) -> Fitted:
    """Logistic regression on the held-out scores of all classes, folded into the coefficients."""
    model, held_out, training = fitted
    rows = rows_for_a_link(training.y)
    targets, scores = training.targets[rows], held_out[rows]
    costs = training.task.costs(targets, training.sample_weights[rows])
    n, k = scores.shape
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
        model,
        coefficients=mixing.T @ model.coefficients,
        intercepts=model.intercepts @ mixing + offsets,
    )
    return Fitted(mixed, held_out @ mixing + offsets, training)
