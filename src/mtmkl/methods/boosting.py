"""Boosting over ridge regressions, one on each feature kernel and on each output kernel."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from mtmkl.methods.machine import Machine
from mtmkl.methods.method import Choice, Method
from mtmkl.methods.paper import Paper
from mtmkl.methods.training import Training
from mtmkl.solvers.boosting import boost
from mtmkl.solvers.ridge import fit_ridge

ROUNDS = (5, 10, 20, 50, 100, 200, 500)
PAPERS_STAGES = Paper("M_ave", np.inf, second_stage=True)


class Boosting(Method):
    def learn(self, training: Training) -> Choice:
        return PAPERS_STAGES.learn(training)

    def pool(self, learnt: Sequence[Choice]) -> Choice:
        return PAPERS_STAGES.pool(learnt)

    def candidates(self, training: Training) -> list[Choice]:
        return [{"rounds": rounds} for rounds in ROUNDS]

    def fit(self, training: Training, choice: Choice) -> Machine:
        return self.fit_each(training, choice)[ROUNDS.index(choice["rounds"])]

    def fit_each(self, training: Training, learnt: Choice) -> list[Machine]:
        problem, (kernels, features) = PAPERS_STAGES.problem(training, learnt), training.kernels()
        first, outputs, y = problem.first, problem.outputs, training.y
        assert outputs is not None
        blocks = chain(features, outputs.blocks(outputs.train_scores, float))
        learners = (fit_ridge(block, y, groups=training.groups) for block in blocks)
        coefficients, intercepts, held_out = map(np.array, zip(*learners, strict=True))
        classes = np.arange(y.shape[1])
        held_out[len(features) + classes, :, classes] = 0  # no class has its own output kernel
        by_class = [boost(held_out[:, :, at].T, y[:, at], ROUNDS) for at in classes]
        return [
            Machine(kernels, weights, coefficients, (weights * intercepts.T).sum(1), first, outputs)
            for weights in np.stack(by_class, axis=1)
        ]

    def describe(self, choice: Choice) -> str:
        return f"{choice['rounds']} rounds"
