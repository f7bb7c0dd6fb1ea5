"""Losses of held-out scores, in nats, with their slopes in the scores.

Each first fits its own link from scores to targets, so that the ridge's shrinkage is not held
against it. All take scores, targets and costs of shape (n, k); a missing one costs 0.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Loss = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[float, np.ndarray]]

# Of the prior of a link's slope and biases, which keeps them finite on separated or rare classes.
PRECISIONS = 0.01, 0.3
_MOST_STEPS = 100


class Link(NamedTuple):
    """softmax(slope × scores + biases), for each of several problems."""

    slopes: np.ndarray
    biases: np.ndarray
    loss: float
    by_scores: np.ndarray


def squared(scores: np.ndarray, targets: np.ndarray, costs: np.ndarray) -> tuple[float, np.ndarray]:
    """Gaussian errors, with a variance for each column."""
    errors, counts = scores - targets, costs.sum(axis=0)
    variances = (costs * errors**2).sum(axis=0) / counts + 1e-9
    return float(counts @ np.log(variances)) / 2, costs * errors / variances


class LogLoss:
    """For labels that a sample has where its target is positive: one of them, or any number."""

    def __init__(self, exclusive: bool) -> None:
        self.exclusive = exclusive
        self._last: Link | None = None  # the next link starts from it

    def __call__(
        self, scores: np.ndarray, targets: np.ndarray, costs: np.ndarray
    ) -> tuple[float, np.ndarray]:
        if self.exclusive:
            self._last = fit_link(scores.T[None], targets.T[None] > 0, costs.T[:1], self._last)
            return self._last.loss, self._last.by_scores[0].T
        sides = np.array([[0.5], [-0.5]])  # each label is a problem with two classes
        truth = targets.T[:, None] * sides > 0
        self._last = fit_link(scores.T[:, None] * sides, truth, costs.T, self._last)
        return self._last.loss, (self._last.by_scores * sides).sum(axis=1).T


def fit_link(
    scores: np.ndarray,
    truth: np.ndarray,
    costs: np.ndarray,
    start: Link | None = None,
    precisions: tuple[float, float] = PRECISIONS,
) -> Link:
    """By Newton's method. Scores and truth are (problems, classes, n), costs (problems, n).

    No slope is negative. Held-out scores that know nothing run against the truth, since leaving
    a sample out moves the mean away from it, and that must earn nothing.
    """
    scores, costs = np.ascontiguousarray(scores), np.ascontiguousarray(costs)[:, None]
    truth = np.ascontiguousarray(truth)
    prior = np.repeat(precisions, [1, scores.shape[1]])
    link, diagonal = np.zeros((len(scores), len(prior))), np.arange(len(prior))
    if start is not None:
        link = np.column_stack([start.slopes, start.biases])
    # A start that is worse than no link at all counts as a step that went too far.
    losses, step, paid = costs.sum(axis=(1, 2)) * np.log(scores.shape[1]), -link, costs * truth
    errors = np.zeros_like(scores)
    for _ in range(_MOST_STEPS):
        logits = link[:, :1, None] * scores + link[:, 1:, None]
        logits -= logits.max(axis=1, keepdims=True)
        chances = np.exp(logits)
        totals = chances.sum(axis=1, keepdims=True)
        reached = link**2 @ prior / 2 - (paid * (logits - np.log(totals))).sum(axis=(1, 2))
        if (overshot := reached > losses + 1e-6).any():
            link[overshot] += 0.75 * step[overshot]
            step[overshot] /= 4
            continue
        losses, chances = reached, chances / totals
        errors = (costly := costs * chances) - paid
        centred = scores - (chances * scores).sum(axis=1, keepdims=True)
        first = np.c_[(errors * scores).sum(axis=(1, 2)), errors.sum(axis=2)] + prior * link
        second = np.empty((*link.shape, len(prior)))
        second[:, 0, 1:] = second[:, 1:, 0] = (costly * centred).sum(axis=2)
        second[:, 0, 0] = (costly * centred**2).sum(axis=(1, 2))
        second[:, 1:, 1:] = -costly @ chances.mT
        second[:, diagonal[1:], diagonal[1:]] += costly.sum(axis=2)
        second[:, diagonal, diagonal] += prior
        step = np.linalg.solve(second, first[..., None])[..., 0]
        # Where the slope would pass 0 it stops there, and the biases move as if it had.
        if (negative := step[:, 0] > link[:, 0]).any():
            rest = first[:, 1:] - second[:, 1:, 0] * link[:, :1]
            biases = np.linalg.solve(second[:, 1:, 1:], rest[..., None])[..., 0]
            step[negative] = np.c_[link[:, 0], biases][negative]
        if (step * first).sum() < 1e-6:
            break
        link -= step
    return Link(link[:, 0], link[:, 1:], float(losses.sum()), link[:, :1, None] * errors)
