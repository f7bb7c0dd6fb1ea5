"""Losses of held-out scores, in nats, with their slopes in the scores.

Each first fits its own link from scores to targets, so that the ridge's shrinkage is not held
against it. All take scores, targets and costs of shape (n, k); a gap has the cost 0.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

Loss = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[float, np.ndarray]]

# Precisions of a link's prior. They keep it finite when the classes are separated, or one is rare.
_SLOPE_PRIOR, _BIAS_PRIOR = 0.01, 0.3
_MOST_STEPS = 50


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


def logistic(
    scores: np.ndarray, targets: np.ndarray, costs: np.ndarray
) -> tuple[float, np.ndarray]:
    """Each column is a label, which an item has where the target is positive."""
    sides = np.array([[1], [-1]])
    link = fit_link(scores.T[:, None] * sides / 2, targets.T[:, None] * sides > 0, costs.T)
    return link.loss, (link.by_scores[:, 0] - link.by_scores[:, 1]).T / 2


def softmax(scores: np.ndarray, targets: np.ndarray, costs: np.ndarray) -> tuple[float, np.ndarray]:
    """Each item has one class, the column whose target is positive."""
    link = fit_link(scores.T[None], targets.T[None] > 0, costs.T[:1])
    return link.loss, link.by_scores[0].T


def fit_link(scores: np.ndarray, truth: np.ndarray, costs: np.ndarray) -> Link:
    """By Newton's method. Scores and truth are (problems, classes, n), costs (problems, n).

    No slope is negative. Held-out scores that know nothing run against the truth, since leaving
    an item out moves the mean away from it, and that must earn nothing.
    """
    scores, costs = np.ascontiguousarray(scores), np.ascontiguousarray(costs)[:, None]
    truth = np.ascontiguousarray(truth)
    prior = np.r_[_SLOPE_PRIOR, np.full(scores.shape[1], _BIAS_PRIOR)]
    link, diagonal = np.zeros((len(scores), len(prior))), np.arange(len(prior))
    losses, step = np.full(len(scores), np.inf), np.zeros_like(link)
    for _ in range(_MOST_STEPS):
        logs = log_softmax(link[:, :1, None] * scores + link[:, 1:, None], axis=1)
        reached = link**2 @ prior / 2 - (costs * truth * logs).sum(axis=(1, 2))
        if (overshot := reached > losses + 1e-9).any():
            step[overshot] /= 2
            link[overshot] += step[overshot]
            continue
        losses, chances = reached, np.exp(logs)
        errors, costly = costs * (chances - truth), costs * chances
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
