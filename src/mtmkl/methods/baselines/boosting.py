"""Gradient boosting over ridge regressions, one on each feature kernel and output kernel."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.special import expit

from mtmkl.methods.method import Choice
from mtmkl.methods.model import KernelModel
from mtmkl.methods.paper.published import Paper
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.held_out import fit_ridge

STEP = 0.1
ROUNDS = (5, 10, 20, 50, 100, 200, 500)


class Boosting(Paper):
    """Its first stage and its kernels are those of M_ave."""

    chooses_by_class = False

    def __init__(self, name: str) -> None:
        super().__init__(name, np.inf, second_stage=True)

    def candidates(self, training: TrainingSet) -> list[Choice]:
        return [{"rounds": rounds} for rounds in ROUNDS]

    def fit(self, training: TrainingSet, choice: Choice) -> KernelModel:
        return self.fit_each(training, choice)[ROUNDS.index(choice["rounds"])]

    def fit_each(self, training: TrainingSet, learnt: Choice) -> list[KernelModel]:
        problem, (kernels, features) = self.problem(training, learnt), training.kernels()
        outputs, y = problem.outputs, training.y
        assert outputs is not None
        stages = problem.first, outputs
        blocks = chain(features, outputs.blocks(outputs.train_scores, float))
        learners = (fit_ridge(block, y, groups=training.groups) for block in blocks)
        coefficients, intercepts, held_out = map(np.array, zip(*learners, strict=True))
        classes = np.arange(y.shape[1])
        held_out[len(features) + classes, :, classes] = 0  # no class has its own output kernel
        by_class = [boost(held_out[:, :, at].T, y[:, at], ROUNDS) for at in classes]
        return [
            KernelModel(kernels, weights, coefficients, np.vecdot(weights, intercepts.T), *stages)
            for weights in np.stack(by_class, axis=1)
        ]

    def describe(self, choice: Choice) -> str:
        return f"{choice['rounds']} rounds"


def boost(held_out: np.ndarray, y: np.ndarray, rounds: Sequence[int]) -> np.ndarray:
    """The learners' weights (len(rounds), learners) after each of these numbers of rounds.

    `held_out` (n, learners) are scores that the learners gave to samples they had not seen, and y
    is 1, −1, or 0 for a sample left out. Each round adds a part of the learner that lowers the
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
