"""Each task's score: its name, its value for each class, and that under resampling."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mtmkl.evaluation.bootstrap import resampled_ap
from mtmkl.registry import MULTICLASS, MULTILABEL, REGRESSION
from mtmkl.tasks import Multilabel, Task


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    meaning: str
    is_share: bool = False

    def show(self, value: float, digits: int = 2) -> str:
        if digits == 2 and 0.0005 < min(value, 1 - value) <= 0.005:  # neither nothing nor perfect
            digits = 3
        text = f"{value:z.{digits - 2}%}" if self.is_share else f"{value:z.{digits}f}"
        return text.replace("-", "−")

    def show_finely(self, value: float) -> str:
        return self.show(value, 3)


MEASURES = {
    MULTILABEL: Measure(
        "mean_ap",
        "Mean average precision",
        "mean average precision, which is 1 if each class's items are ranked above all others",
    ),
    MULTICLASS: Measure(
        "balanced_accuracy",
        "Balanced accuracy",
        "the share of items put in the right class, with each class counting the same",
        is_share=True,
    ),
    REGRESSION: Measure("r2", "R²", "R², the share of the variation that the predictions explain"),
}


def targets_of(task: str, truth: np.ndarray) -> np.ndarray:
    """1 and 0 for present and absent, or a regression's values; NaN where it is not known."""
    return truth if task == "regression" else np.where(truth == 0, np.nan, truth == 1)


def rate_classes(task: Task, truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """As `Task.rate`, with NaN for a class whose known values are all the same."""
    if task.name == MULTICLASS:
        return task.rate(truth, scores)
    targets = targets_of(task.name, truth)
    varies = np.fmax.reduce(targets, axis=0) > np.fmin.reduce(targets, axis=0)
    rated = np.full(len(varies), np.nan)
    rated[varies] = task.rate(truth[:, varies], scores[:, varies])
    return rated


def resampled_scores(
    task: Task, truth: np.ndarray, scores: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """(classes, resamples): AP, recall or R², with each item repeated as ``counts`` says."""
    if isinstance(task, Multilabel):
        nothing, ap_method = np.full(counts.shape[1], np.nan), task.average_precision
        return np.array(
            [
                resampled_ap(y, each, counts, ap_method) if y.max() - y.min() == 2 else nothing
                for y, each in zip(truth.T, scores.T, strict=True)
            ]
        )

    weights = counts.astype(float)

    def totals(values: np.ndarray) -> np.ndarray:
        return np.nan_to_num(values.astype(float)).T @ weights

    with np.errstate(invalid="ignore", divide="ignore"):
        if task.name == MULTICLASS:
            return totals((truth == 1) & tags_of(task.name, scores)) / totals(truth == 1)
        # To first order: a resample that loses a few large values would divide by next to nothing.
        squares = (truth - np.nansum(truth, axis=0) / (~np.isnan(truth)).sum(axis=0)) ** 2
        r2 = rate_classes(task, truth, scores)
        pulls = ((1 - r2) * squares - (scores - truth) ** 2) / np.nansum(squares, axis=0)
        return r2[:, None] + totals(pulls)


def tags_of(task: str, probabilities: np.ndarray) -> np.ndarray:
    """The classes that ``mtmkl predict --tags`` gives: those above ½, or else the best one."""
    if task == "multilabel":
        return probabilities > 0.5
    return np.arange(probabilities.shape[1]) == probabilities.argmax(axis=1, keepdims=True)


def auc(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """(classes,): the chance that an item with the class outranks one without it."""
    ranks = pd.DataFrame(scores).where(truth != 0).rank()
    positives, negatives = (truth == 1).sum(axis=0), (truth == -1).sum(axis=0)
    return ((ranks.where(truth == 1).mean() - (positives + 1) / 2) / negatives).to_numpy()
