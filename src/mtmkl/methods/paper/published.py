"""The methods of the multi-task paper's Table 1: B_ave, M_2mkl and their kin."""

from collections.abc import Sequence

import numpy as np

from mtmkl.methods.method import Choice, Search, validation_scores
from mtmkl.methods.model import Scorer
from mtmkl.methods.paper.exact import ExactMKL
from mtmkl.methods.paper.landmarks import LandmarkMKL, search_subsample
from mtmkl.methods.paper.mkl import MKL, MKLMethod
from mtmkl.methods.training import TrainingSet


class Paper(MKLMethod):
    chooses_by_class = True

    def __init__(self, name: str, p: float, second_stage: bool = False) -> None:
        super().__init__(name)
        self.p, self.second_stage = p, second_stage

    def learn(self, training: TrainingSet) -> Choice:
        """Stage 1 takes the C that B_ave would, so the scores of that search are kept."""
        if not self.second_stage or training.settings.stage1_C:
            return {}
        subsample, average = search_subsample(training), Paper("B_ave", np.inf)
        average.problem(subsample, {})  # outside the memo, which would charge its time twice
        cv_scores = training.memo.get(
            "B_ave's search", lambda: validation_scores(average.fit_each(subsample, {}), subsample)
        )
        return {"first_ratings": cv_scores.tolist()}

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
        settings = training.settings
        problem = (LandmarkMKL if settings.landmarks else ExactMKL).of(training, self.p)
        if not self.second_stage:
            return problem
        Cs = settings.stage1_C or np.take(settings.Cs, np.argmax(learnt["first_ratings"], axis=1))
        shape = settings.output_width, settings.standardise_outputs
        return problem.after(
            training.memo.get("stage 1", lambda: problem.svm_stage(Cs, training.folds, *shape))
        )
