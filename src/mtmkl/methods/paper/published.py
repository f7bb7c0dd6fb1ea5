"""The methods of the multi-task paper's Table 1: B_ave, M_2mkl and their kin."""

from collections.abc import Sequence

import numpy as np

from mtmkl.methods.method import Choice, Search, validation_scores
from mtmkl.methods.model import KernelModel, Scorer
from mtmkl.methods.paper.exact import ExactMKL
from mtmkl.methods.paper.landmarks import LandmarkMKL, search_subsample
from mtmkl.methods.paper.mkl import MKL, MKLMethod, on_mean_kernel, svm_stage
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.held_out import RidgeFit


class Paper(MKLMethod):
    chooses_by_class = True
    stage1_keys = "B_ave's search", "SVMs"

    def __init__(self, name: str, p: float, second_stage: bool = False) -> None:
        super().__init__(name)
        self.p, self.second_stage = p, second_stage

    def learn(self, training: TrainingSet) -> Choice:
        """Stage 1 takes the C that B_ave would, so the scores of that search are kept."""
        if not self.second_stage:
            return {}

        def search() -> Choice:
            if training.settings.stage1_C:
                return {}
            fits = Paper("B_ave", np.inf).fit_each(subsample, {})
            return {"first_ratings": validation_scores(fits, subsample).tolist()}

        subsample = search_subsample(training)
        self._on_features(subsample)  # outside the memo, which would charge its time twice
        return training.memo.get(self.stage1_keys[0], search)

    def pool(self, learnt: Sequence[Choice]) -> Choice:
        return {key: np.mean([split[key] for split in learnt], 0).tolist() for key in learnt[0]}

    def validate(self, training: TrainingSet, learnt: Choice) -> tuple[np.ndarray, Scorer]:
        if (subsample := search_subsample(training)) is training:
            return super().validate(training, learnt)
        cv_scores = validation_scores(self.fit_each(subsample, learnt), subsample)
        fit = self.fit(training, self.choice(Search(learnt, self.candidates(training), cv_scores)))
        # The subsample orders the candidates. The fit on all samples says how good the best one is.
        below_best = cv_scores - cv_scores.max(axis=1, keepdims=True)
        return below_best + validation_scores([fit], training), fit

    def problem(self, training: TrainingSet, learnt: Choice) -> MKL:
        problem, settings = self._on_features(training), training.settings
        if not self.second_stage:
            return problem
        _, svms = self.first_stage(training, learnt)
        return problem.after(svm_stage(svms, settings.output_width, settings.standardise_outputs))

    def first_stage(self, training: TrainingSet, learnt: Choice) -> tuple[KernelModel, RidgeFit]:
        problem, settings = self._on_features(training), training.settings
        Cs = settings.stage1_C or np.take(settings.Cs, np.argmax(learnt["first_ratings"], axis=1))
        svms = training.memo.get(
            self.stage1_keys[1], lambda: problem.svms_on_mean(Cs, training.folds)
        )
        return on_mean_kernel(problem.kernels, len(problem.features), svms), svms

    def _on_features(self, training: TrainingSet) -> MKL:
        return (LandmarkMKL if training.settings.landmarks else ExactMKL).of(training, self.p)
