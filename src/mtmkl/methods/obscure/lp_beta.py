"""LP-β: SVMs on each kernel alone, mixed by a linear programme on their out-of-fold outputs."""

import numpy as np

from mtmkl.methods.method import Choice, Method, score_held_out
from mtmkl.methods.model import KernelModel
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.multiclass import lp_beta
from mtmkl.solvers.multiclass.one_vs_rest import one_vs_rest


class LPBeta(Method):
    def learn(self, training: TrainingSet) -> Choice:
        """For each kernel, the C at which its SVMs do best alone."""
        Cs, tol, blocks = list(training.settings.Cs), training.settings.tol, training.kernels()[1]

        def best_C(block: np.ndarray) -> float:
            def scores(mask: np.ndarray) -> np.ndarray:
                return one_vs_rest(block, training.y, Cs, tol, mask).scores[:, mask]

            return Cs[self.best(score_held_out(scores, training))[0]]

        return {"expert_Cs": list(map(best_C, blocks)) if len(Cs) > 1 else Cs * len(blocks)}

    def candidates(self, training: TrainingSet) -> list[Choice]:
        """Among equals the largest ν wins: it rests on the most samples."""
        return [{"nu": nu} for nu in sorted(training.settings.nus, reverse=True)]

    def held_out_scores(
        self, training: TrainingSet, learnt: Choice, mask: np.ndarray
    ) -> np.ndarray:
        """Only the programme is solved again: the out-of-fold outputs serve for every ν."""
        nus = [choice["nu"] for choice in self.candidates(training)]
        return _experts(training, learnt).scores_for_each_nu(mask, nus)

    def fit(self, training: TrainingSet, choice: Choice) -> KernelModel:
        return self.fit_with_margin(training, choice)[0]

    def fit_with_margin(self, training: TrainingSet, choice: Choice) -> tuple[KernelModel, float]:
        mixed, margin = _experts(training, choice).mix(choice["nu"])
        return KernelModel.of(training.kernels()[0], mixed), margin


def _experts(training: TrainingSet, learnt: Choice) -> lp_beta.Experts:
    problem = training.kernels()[1], training.y, learnt["expert_Cs"], training.folds
    return training.memo.get("experts", lambda: lp_beta.Experts(*problem, training.settings.tol))
