"""LP-β: SVMs on each kernel alone, mixed by a linear programme on their out-of-fold outputs."""

from functools import partial

import numpy as np

from mtmkl.methods.machine import Machine
from mtmkl.methods.method import Choice, Method, rate_held_out
from mtmkl.methods.training import Training
from mtmkl.solvers.multiclass import lp_beta


class LPBeta(Method):
    def learn(self, training: Training) -> Choice:
        """For each kernel, the C at which its SVMs do best alone."""
        Cs, tol, blocks = list(training.settings.Cs), training.settings.tol, training.kernels()[1]
        labels = (training.class_numbers, training.y.shape[1])

        def best_C(block: np.ndarray) -> float:
            scores = partial(lp_beta.held_out_scores, block, *labels, Cs=Cs, tol=tol)
            return Cs[self.best(rate_held_out(scores, training))[0]]

        return {"expert_Cs": list(map(best_C, blocks)) if len(Cs) > 1 else Cs * len(blocks)}

    def candidates(self, training: Training) -> list[Choice]:
        """Among equals the largest ν wins: it rests on the most items."""
        return [{"nu": nu} for nu in sorted(training.settings.nus, reverse=True)]

    def held_out_scores(self, training: Training, learnt: Choice, mask: np.ndarray) -> np.ndarray:
        """Only the programme is solved again: the out-of-fold outputs serve for every ν."""
        outputs = _experts(training, learnt).held_out_outputs
        nus = [each["nu"] for each in self.candidates(training)]
        return lp_beta.scores_for_each_nu(outputs, training.class_numbers, mask, nus)

    def fit(self, training: Training, choice: Choice) -> Machine:
        return self.fit_with_margin(training, choice)[0]

    def fit_with_margin(self, training: Training, choice: Choice) -> tuple[Machine, float]:
        mixed, margin = _experts(training, choice).mix(training.class_numbers, choice["nu"])
        return Machine.of(training.kernels()[0], mixed), margin


def _experts(training: Training, learnt: Choice) -> lp_beta.Experts:
    problem = (training.kernels()[1], training.class_numbers, training.y.shape[1])
    settings = (learnt["expert_Cs"], training.folds, training.settings.tol)
    return training.memo.get("experts", lambda: lp_beta.train_experts(*problem, *settings))
