"""The methods of the multi-task paper's Table 1: B_ave, M_2mkl and their kin."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from mtmkl.methods.machine import Scorer
from mtmkl.methods.method import Choice, Search, rate
from mtmkl.methods.mkl import MKL, MKLMethod, Stage, svm_stage
from mtmkl.methods.primal import PrimalMKL, searched
from mtmkl.methods.training import Training
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks


class Paper(MKLMethod):
    chooses_by_class = True

    def __init__(self, name: str, p: float, second_stage: bool = False) -> None:
        super().__init__(name)
        self.p, self.second_stage = p, second_stage

    def learn(self, training: Training) -> Choice:
        """Stage 1 takes the C that B_ave would, so the ratings of that search are kept."""
        if not self.second_stage or training.settings.stage1_C:
            return {}
        sample, average = searched(training), Paper("B_ave", np.inf)
        average.problem(sample, {})
        ratings = training.memo.get(
            "B_ave's ratings", lambda: rate(average.fit_each(sample, {}), sample)
        )
        return {"first_ratings": ratings.tolist()}

    def pool(self, learnt: Sequence[Choice]) -> Choice:
        return {key: np.mean([each[key] for each in learnt], axis=0).tolist() for key in learnt[0]}

    def validate(self, training: Training, learnt: Choice) -> tuple[np.ndarray, Scorer]:
        if (sample := searched(training)) is training:
            return super().validate(training, learnt)
        ratings = rate(self.fit_each(sample, learnt), sample)
        fit = self.fit(training, self.choice(Search(learnt, self.candidates(training), ratings)))
        # The sample orders the candidates. The fit on all items says how good the best one is.
        return ratings - ratings.max(axis=1, keepdims=True) + rate([fit], training), fit

    def problem(self, training: Training, learnt: Choice) -> MKL:
        if training.settings.landmarks:
            return cast(MKL, self._primal(training, learnt))
        kernels, features = training.kernels()[0], _feature_stack(training)
        tasks = Tasks.classification(training.y.T)
        problem = MKL(kernels, features, tasks, self.p, training.settings.tol, averages=True)
        if not self.second_stage:
            return problem
        return problem.after(
            training.memo.get("stage 1", lambda: _first_stage(problem, training, learnt))
        )

    def _primal(self, training: Training, learnt: Choice) -> PrimalMKL:
        problem = PrimalMKL.of(training, self.p)
        if not self.second_stage:
            return problem
        first, scores = training.memo.get(
            "stage 1", lambda: problem.first_stage(_first_Cs(training, learnt))
        )
        return replace(problem, first=first).with_scores(scores)


def _first_Cs(training: Training, learnt: Choice) -> ArrayLike:
    settings = training.settings
    return settings.stage1_C or np.take(settings.Cs, np.argmax(learnt["first_ratings"], axis=1))


def _feature_stack(training: Training) -> KernelStack:
    kernels, blocks = training.kernels()
    return training.memo.get("stack", lambda: KernelStack.of(list(blocks), kernels.names))


def _first_stage(problem: MKL, training: Training, learnt: Choice) -> Stage:
    settings, count = training.settings, len(problem.features)
    Cs = _first_Cs(training, learnt)
    mean = problem.features.weighted_sum(np.full(count, 1 / count))
    shape = {"width": settings.output_width, "standardise": settings.standardise_outputs}
    return svm_stage(mean, problem.tasks, Cs, training.folds, settings.tol, **shape)  # type: ignore[arg-type]
