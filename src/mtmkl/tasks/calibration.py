"""From scores to probabilities: a sigmoid for each class, or one softmax over all of them."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax


def fit_calibration(scores: np.ndarray, labels: np.ndarray, exclusive: bool) -> np.ndarray:
    """The (2, classes) slopes and offsets, from held-out scores and labels in {1, −1, 0}."""
    if exclusive:
        return _softmax(scores, labels)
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


def _softmax(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """One slope, and an offset a class: scores that treat all classes alike overrate rare ones."""
    scores, labels = scores[(labels == 1).any(axis=1)], labels[(labels == 1).any(axis=1)]
    doubt = 1 / (len(scores) + 2)
    targets = (labels == 1) * (1 - doubt) + doubt / labels.shape[1]
    spread = scores.std(axis=1).mean() or 1.0

    def loss_and_gradient(line: np.ndarray) -> tuple[float, np.ndarray]:
        slope, offsets = line[0] / spread, line[1:]
        logs = log_softmax(scores * slope + offsets, axis=1)
        errors = np.exp(logs) - targets
        loss = offsets @ offsets / 2 - (targets * logs).sum()  # a unit Gaussian prior
        return loss, np.append((errors * scores).sum() / spread, errors.sum(axis=0) + offsets)

    start = np.append(1.0, np.zeros(labels.shape[1]))
    bounds = [(1e-3, None), *[(None, None)] * labels.shape[1]]
    line = minimize(loss_and_gradient, start, jac=True, bounds=bounds).x
    return np.array([np.full(labels.shape[1], line[0] / spread), line[1:]])


def best_thresholds(chances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each class, the probability from which tagging has the best F1 on held-out items."""

    def best(chance: np.ndarray, sign: np.ndarray) -> float:
        order = np.argsort(-chance)
        ranked, hits = np.append(chance[order], 0), np.cumsum(sign[order] > 0)
        f1 = hits / (np.arange(1, len(hits) + 1) + hits[-1]) * (ranked[:-1] > ranked[1:])
        return ranked[f1.argmax() :][:2].mean()

    columns = zip(chances.T, labels.T, strict=True)
    return np.array([best(chance[sign != 0], sign[sign != 0]) for chance, sign in columns])
