"""Gradient boosting over a fixed set of weak learners, one for each kernel."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

STEP = 0.1


def boost(held_out: np.ndarray, y: np.ndarray, rounds: Sequence[int]) -> np.ndarray:
    """The learners' weights (len(rounds), learners) after each of these numbers of rounds.

    `held_out` (n, learners) are scores that the learners gave to items they had not seen, and y
    is 1, −1, or 0 for an item left out. Each round adds a part of the learner that lowers the
    logistic loss fastest. No weight is negative.
    """
    scores, is_positive = held_out[y != 0], y[y != 0] == 1
    spread = np.where(scores.std(axis=0) > 1e-9, scores.std(axis=0), np.inf)
    learners = (scores - scores.mean(axis=0)) / spread
    weights, total = np.zeros(learners.shape[1]), np.zeros(len(learners))
    history = []
    for _ in range(max(rounds)):
        chance = expit(total)
        errors, curvature = is_positive - chance, chance * (1 - chance) + 1e-9
        # A Newton step on the intercept and the learner together.
        centred = learners - curvature @ learners / curvature.sum()
        slopes, bends = np.maximum(errors @ centred, 0), curvature @ centred**2 + 1e-9
        best = np.argmax(slopes**2 / bends)
        step = STEP * slopes[best] / bends[best]
        weights[best] += step
        total += step * centred[:, best] + errors.sum() / curvature.sum()
        history.append(weights / spread)
    return np.array(history)[np.array(rounds) - 1]
