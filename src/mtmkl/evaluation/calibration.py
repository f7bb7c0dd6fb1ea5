"""From scores to probabilities: a sigmoid for each class, or one softmax over all of them.

Both are Platt scaling, whose softened targets keep the slope finite on separable scores.
"""

import numpy as np

from mtmkl.solvers.losses import fit_link

_LEAST_SLOPE = 1e-3  # so that scores which know nothing still keep their order
_NO_PRIOR = 1e-6


def fit_sigmoids(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The (2, classes) slopes and offsets, from held-out scores and labels in {1, −1, 0}."""
    columns = zip(scores.T, labels.T, strict=True)
    return np.array([_sigmoid(score[sign != 0], sign[sign != 0] > 0) for score, sign in columns]).T


def _sigmoid(scores: np.ndarray, positive: np.ndarray) -> tuple[float, float]:
    targets = np.where(positive, 1 - 1 / (positive.sum() + 2), 1 / ((~positive).sum() + 2))
    mean = scores.mean()
    against_zero = np.c_[scores - mean, 0 * scores]
    slope, offsets = _link(against_zero, np.c_[targets, 1 - targets], scores.std(), _NO_PRIOR)
    return slope, offsets[0] - offsets[1] - slope * mean


def fit_softmax(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """One slope, and an offset a class: scores that treat all classes alike overrate rare ones."""
    known = (labels == 1).any(axis=1)
    scores, smoothing = scores[known], 1 / (known.sum() + 2)
    targets = (labels[known] == 1) * (1 - smoothing) + smoothing / labels.shape[1]
    slope, offsets = _link(scores, targets, scores.std(axis=1).mean(), 1)
    return np.array([np.full(len(offsets), slope), offsets])


def _link(
    scores: np.ndarray, targets: np.ndarray, spread: float, offset_precision: float
) -> tuple[float, np.ndarray]:
    spread, costs = spread or 1.0, np.ones((1, len(scores)))
    precisions = _NO_PRIOR, offset_precision
    link = fit_link(scores.T[None] / spread, targets.T[None], costs, precisions=precisions)
    return max(link.slopes[0], _LEAST_SLOPE) / spread, link.biases[0]


def best_thresholds(chances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each class, the probability from which predicting it has the best held-out F1."""

    def best(chance: np.ndarray, sign: np.ndarray) -> float:
        if not (sign > 0).any():
            return 0.5
        order = np.argsort(-chance)
        ranked, hits = np.append(chance[order], 0), np.cumsum(sign[order] > 0)
        f1 = hits / (np.arange(1, len(hits) + 1) + hits[-1]) * (ranked[:-1] > ranked[1:])
        return ranked[f1.argmax() :][:2].mean()

    columns = zip(chances.T, labels.T, strict=True)
    return np.array([best(chance[sign != 0], sign[sign != 0]) for chance, sign in columns])
