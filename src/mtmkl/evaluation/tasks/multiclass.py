"""One class a sample, scored by the mean of the classes' accuracies."""

from collections import Counter
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from mtmkl.datasets import words
from mtmkl.datasets.wording import counted
from mtmkl.errors import InputError
from mtmkl.evaluation.bootstrap import resampled_sums
from mtmkl.evaluation.calibration import fit_softmax
from mtmkl.evaluation.formatting import PERCENT, Headings, named, short_name
from mtmkl.evaluation.metrics import Metric, mean_class_accuracy
from mtmkl.evaluation.suspects import confidently_wrong
from mtmkl.evaluation.tasks.base import HeldOutPredictions
from mtmkl.evaluation.tasks.classification import MEASURES, Classification
from mtmkl.io.records import Labels
from mtmkl.solvers.losses import LogLoss, Loss
from mtmkl.task_specs import MULTICLASS

CASE_WORDS = words.YES | {"case", "cancer", "tumor", "tumour", "malignant", "disease"}
CONTROL_WORDS = words.NO | {"control", "healthy", "normal", "benign"}
_OPTIMISM = 0.8  # it gave the least log loss on new rows of small tables (docs/evaluation.md)
_MOST_SCORES = 3_000_000


class Multiclass(Classification):
    name = MULTICLASS
    metric = Metric(
        "balanced_accuracy",
        "Balanced accuracy",
        "the fraction of samples put in the right class, with each class counting the same",
    )
    unknown = -1  # a sample of another class does not have this one
    scores_caption = (
        f"The predicted label is the class that is likeliest for its frequency. {MEASURES}"
    )
    case_headings: ClassVar[Headings] = {
        "class": "Label",
        "predicted": "Predicted label",
        "prediction": ("Probability of the label", PERCENT),
    }
    _ap_method = "voc2009"  # the setting defines a metric, and AP is not this task's

    def score(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return np.array([mean_class_accuracy(y.argmax(axis=1), scores.argmax(axis=1))])

    score_where_defined = score

    def resampled_scores(self, y: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Each class's recall."""
        hits = resampled_sums((y == 1) & _highest(scores), counts)
        with np.errstate(invalid="ignore"):
            return hits / resampled_sums(y == 1, counts)

    def chance(self, y: np.ndarray) -> np.ndarray:
        return np.array([1 / max((y == 1).any(axis=0).sum(), 1)])

    def ranked(self, scores: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return scores

    def scores_within(
        self, y: np.ndarray, scores: np.ndarray, levels: np.ndarray
    ) -> dict[str, float]:
        """Two classes also get the AUC among the pairs of samples of one level."""
        found = super().scores_within(y, scores, levels)
        if y.shape[1] > 2:
            return found
        cells = pd.DataFrame({"is_second": y[:, 1] == 1, "odds": scores[:, 1] - scores[:, 0]})
        counts = cells.groupby(levels)["is_second"].agg(["sum", "size"])
        ranks = cells.groupby(levels)["odds"].rank()[cells["is_second"]]
        wins = ranks.sum() - (counts["sum"] * (counts["sum"] + 1) / 2).sum()
        pairs = (counts["sum"] * (counts["size"] - counts["sum"])).sum()
        return found | {"auc_within": float(wins / (pairs or np.nan))}

    def two_classes(self, data: Labels, held_out: HeldOutPredictions) -> dict[str, Any] | None:
        if len(data.classes) != 2:
            return None
        table, at = self.column_scores(data, held_out), positive_class(data.classes, data.labels)
        found = {
            "positive_class": data.classes[at],
            "auc": table["auc"][at],
            "sensitivity": table["recall"][at],
            "specificity": table["recall"][1 - at],
        }
        even = held_out.calibration  # the probability at which the two scores are equal
        return found | {"threshold": None if even is None else softmax(even[1])[at]}

    def loss(self) -> Loss:
        return LogLoss(exclusive=True)

    def _balanced(self, targets: np.ndarray, costs: np.ndarray) -> np.ndarray:
        of_samples = self._side(targets, costs, 1).sum(axis=1, keepdims=True)
        return of_samples.repeat(targets.shape[1], axis=1)

    def ridge_weights(self, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The classes count the same there too."""
        costs = self.costs(targets, weights)[:, 0]
        return np.where(costs > 0, costs / costs[costs > 0].mean(), 1)

    def calibrate(self, y: np.ndarray, held_out_scores: np.ndarray) -> np.ndarray:
        return fit_softmax(held_out_scores, y)

    def calibrate_ridge(
        self, y: np.ndarray, held_out_scores: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """Its scores are log odds already, but as if all classes were equally common.

        They also chose the kernel weights, which flatters them by about the same number of
        standard errors however many they lie above chance. So weak evidence is shrunk most.
        """
        counts = weights @ (y > 0) + 1
        offsets, step = np.log(counts / counts.mean()), 1 + y.size // _MOST_SCORES
        gains = log_softmax(held_out_scores[::step] + offsets, axis=1) - log_softmax(offsets)
        z = np.sqrt(max(2 * step * weights[::step] @ (gains * (y[::step] > 0)).sum(axis=1), 1e-4))
        return np.array([np.full(len(counts), z / (z + _OPTIMISM)), offsets])

    def predictions(self, scores: np.ndarray, calibration: np.ndarray) -> np.ndarray:
        return softmax(super().predictions(scores, calibration), axis=1)

    def predicted_labels(
        self, scores: np.ndarray, predictions: np.ndarray, thresholds: np.ndarray | float = 0.5
    ) -> np.ndarray:
        """The scores treat all classes as equally common, as the metric does."""
        return _highest(scores)

    def errors(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Only a sample's own class counts as a target."""
        return np.where(y == 1, 1 - predictions, np.nan)

    def suspects(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return (y == 1) & confidently_wrong(y.argmax(axis=1), predictions)[:, None]

    def checked_for_calibration(self, y: np.ndarray, held_out: HeldOutPredictions) -> np.ndarray:
        """Only the predicted class: the other probabilities are mostly near 0."""
        return (y != 0) & _highest(held_out.scores)

    def separate_columns(self, names: list[str]) -> list[str]:
        return []

    def commonest_error(self, data: Labels, held_out: HeldOutPredictions) -> dict[str, Any] | None:
        names = np.array(data.classes, object)
        given, predicted = names[data.labels.argmax(axis=1)], names[held_out.scores.argmax(axis=1)]
        pairs = Counter(pair for pair in zip(given, predicted, strict=True) if pair[0] != pair[1])
        if not pairs:
            return None
        (name, other), count = pairs.most_common(1)[0]
        return {"class": name, "taken_for": other, "items": count}

    def describe_error(self, error: dict[str, Any], column_count: int) -> str:
        mistake = f"the model takes {named([error['class']])} for {named([error['taken_for']])}"
        if error["items"] == 1:
            return f"No mistake occurs twice; in one, {mistake}."
        return f"Most often {mistake} ({counted(error['items'], 'sample')})."

    def describe_case(self, case: pd.Series) -> tuple[str, str]:
        return f"label: {short_name(case['class'], 14)}", short_name(case["predicted"], 12)

    def aligned(self, given: pd.DataFrame, names: list[str]) -> np.ndarray:
        if ((given == 1).sum(axis=1) > 1).any():
            raise InputError(
                "The model gives each sample one class, and some samples here have several."
            )
        return super().aligned(given, names)

    def can_be_scored(self, y: np.ndarray) -> np.ndarray:
        return (y == 1).any(axis=1)


def positive_class(names: list[str], y: np.ndarray) -> int:
    """Of two, the one whose name says so; or else the rarer."""
    says = [
        (name in CASE_WORDS) - (name in CONTROL_WORDS or name.startswith("not "))
        for name in map(str.casefold, names)
    ]
    counts = (y == 1).sum(axis=0)
    return int(says[1] > says[0] if says[0] != says[1] else counts[1] <= counts[0])


def _highest(scores: np.ndarray) -> np.ndarray:
    return np.arange(scores.shape[1]) == scores.argmax(axis=1, keepdims=True)
