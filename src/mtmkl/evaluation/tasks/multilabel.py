"""Any number of classes a sample, scored by each class's average precision."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit

from mtmkl.datasets.wording import counted
from mtmkl.evaluation.bootstrap import resampled_ap
from mtmkl.evaluation.calibration import best_thresholds, fit_sigmoids
from mtmkl.evaluation.formatting import PERCENT, Headings, named, short_name
from mtmkl.evaluation.metrics import Metric, average_precision, chance_aps
from mtmkl.evaluation.suspects import confidently_wrong
from mtmkl.evaluation.tasks.base import HeldOutPredictions
from mtmkl.evaluation.tasks.classification import MEASURES, Classification
from mtmkl.io.records import Labels
from mtmkl.solvers.losses import LogLoss, Loss
from mtmkl.task_specs import MULTILABEL


class Multilabel(Classification):
    name = MULTILABEL
    metric = Metric(
        "mean_ap",
        "Mean average precision",
        "mean average precision, which is 1 if each class's samples are ranked above all others",
    )
    unknown = 0
    scores_caption = f"A label is predicted if its probability is above ½. {MEASURES}"
    case_headings: ClassVar[Headings] = {
        "class": "Class",
        "truth": ("Label", lambda truth: "present" if truth else "absent"),
        "prediction": ("Probability of the class", PERCENT),
    }

    def score(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        columns = zip(y.T, scores.T, strict=True)
        return np.array([average_precision(*column, self.average_precision) for column in columns])

    def resampled_scores(self, y: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
        found = np.full((y.shape[1], counts.shape[1]), np.nan)
        for at in np.flatnonzero(np.ptp(y, axis=0) == 2):
            found[at] = resampled_ap(y[:, at], scores[:, at], counts, self.average_precision)
        return found

    def chance(self, y: np.ndarray) -> np.ndarray:
        return chance_aps(y, self.average_precision)

    def loss(self) -> Loss:
        return LogLoss(exclusive=False)

    def _balanced(self, targets: np.ndarray, costs: np.ndarray) -> np.ndarray:
        return self._side(targets, costs, 1) + self._side(targets, costs, -1)

    def calibrate(self, y: np.ndarray, held_out_scores: np.ndarray) -> np.ndarray:
        return fit_sigmoids(held_out_scores, y)

    def predictions(self, scores: np.ndarray, calibration: np.ndarray) -> np.ndarray:
        return expit(super().predictions(scores, calibration))

    def thresholds(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return best_thresholds(predictions, y)

    def predicted_labels(
        self, scores: np.ndarray, predictions: np.ndarray, thresholds: np.ndarray | float = 0.5
    ) -> np.ndarray:
        return predictions > thresholds

    def errors(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return abs(self.outcomes(y) - predictions)

    def suspects(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        found = np.zeros(y.shape, bool)
        for marks, signs, present in zip(found.T, y.T, predictions.T, strict=True):
            known = signs != 0
            marks[known] = confidently_wrong(signs[known] == 1, np.c_[1 - present, present][known])
        return found

    def commonest_error(self, data: Labels, held_out: HeldOutPredictions) -> dict[str, Any] | None:
        wrong = self.mistakes(data.labels, held_out)
        if not wrong.any():
            return None
        worst = wrong.sum(axis=0).argmax()
        missed, false = (wrong[data.labels[:, worst] == sign, worst].sum() for sign in (1, -1))
        return {"class": data.classes[worst], "missed": missed, "false": false}

    def describe_error(self, error: dict[str, Any], column_count: int) -> str:
        name, missed = named([error["class"]]), counted(error["missed"], "sample")
        false = counted(error["false"], "false positive")
        return f"The model errs most on {name}: it misses {missed} and has {false}."

    def describe_case(self, case: pd.Series) -> tuple[str, str]:
        verb = "has" if case["truth"] else "has no"
        return f"{verb} {short_name(case['class'], 14)}", PERCENT(case["prediction"])
