"""From scores to probabilities: a sigmoid for each class, or one softmax over all of them."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_softmax, softmax


def fit_calibration(scores: np.ndarray, labels: np.ndarray, exclusive: bool) -> np.ndarray:
    """The (2, classes) slopes and offsets, from held-out scores and labels in {1, −1, 0}."""
    if exclusive:
        n_classes = labels.shape[1]
        return np.array([np.full(n_classes, _softmax_slope(scores, labels)), np.zeros(n_classes)])
    columns = zip(scores.T, labels.T, strict=True)
    return np.array([_sigmoid(score[sign != 0], sign[sign != 0] > 0) for score, sign in columns]).T


def probabilities(scores: np.ndarray, calibration: np.ndarray, exclusive: bool) -> np.ndarray:
    logits = scores * calibration[0] + calibration[1]
    return softmax(logits, axis=1) if exclusive else expit(logits)


def _sigmoid(scores: np.ndarray, positive: np.ndarray) -> tuple[float, float]:
    """Platt's method. Its softened targets keep the slope finite on separable scores."""
    targets = np.where(positive, 1 - 1 / (positive.sum() + 2), 1 / ((~positive).sum() + 2))
    mean, spread = scores.mean(), scores.std() or 1.0
    design = np.column_stack([(scores - mean) / spread, np.ones(len(scores))])

    def loss_and_gradient(line: np.ndarray) -> tuple[float, np.ndarray]:
        logits = design @ line
        loss = np.logaddexp(0, logits).sum() - targets @ logits
        return loss, design.T @ (expit(logits) - targets)

    # A negative slope would be noise, and would turn the ranking upside down.
    bounds = [(1e-3, None), (None, None)]
    slope, offset = minimize(loss_and_gradient, [1.0, 0.0], jac=True, bounds=bounds).x
    return slope / spread, offset - slope * mean / spread


def _softmax_slope(scores: np.ndarray, labels: np.ndarray) -> float:
    doubt = 1 / (len(scores) + 2)
    targets = (labels == 1) * (1 - doubt) + doubt / labels.shape[1]
    spread = scores.std(axis=1).mean() or 1.0

    def loss(log_slope: float) -> float:
        return -(targets * log_softmax(scores * np.exp(log_slope) / spread, axis=1)).sum()

    return float(np.exp(minimize_scalar(loss, bounds=(-7, 7)).x) / spread)
