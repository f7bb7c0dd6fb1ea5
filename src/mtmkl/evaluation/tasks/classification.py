"""What the tasks with classes share: their encoding, and each class's precision, recall and AP."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from mtmkl.evaluation.bootstrap import mean_of_splits
from mtmkl.evaluation.formatting import DECIMAL, PERCENT, WHOLE, Headings
from mtmkl.evaluation.metrics import average_precision, chance_aps, roc_auc
from mtmkl.evaluation.tasks.base import (
    HeldOutPredictions,
    SampledScore,
    Task,
    chance_notes,
    too_few,
)
from mtmkl.io.records import Labels

MEASURES = (
    "Precision: the fraction of a class's predicted labels that are right. Recall: the fraction of "
    "its samples that are found. AP (average precision) and AUC say how well its samples are "
    "ranked above the rest: 1 is perfect, and an AUC of 0.5 is chance."
)


class Classification(Task):
    clear_z = 2.5
    column_noun, entry_noun = "class", "label"
    too_rare = "Class {name!r} {reason}"
    score_headings: ClassVar[Headings] = {
        "positives": ("Samples", WHOLE),
        "precision": ("Precision", PERCENT),
        "recall": ("Recall", PERCENT),
        "ap": ("AP", DECIMAL),
        "chance_ap": ("AP by chance", DECIMAL),
        "auc": ("AUC", DECIMAL),
    }
    figures = ("curves", "calibration")

    @property
    def read_as(self) -> None:
        """New samples may have one label each, whichever task the model has."""

    @property
    def _ap_method(self) -> str:
        return self.average_precision

    def targets(self, y: np.ndarray) -> np.ndarray:
        return np.where(y == 0, np.nan, y.astype(np.float64))

    def outcomes(self, y: np.ndarray) -> np.ndarray:
        return np.where(y == 0, np.nan, y == 1)

    def signs(self, y: np.ndarray) -> np.ndarray:
        return y

    def interval(self, sampled: SampledScore) -> tuple[float, float]:
        """Each class's score is like a proportion of its positives, and gets a few made-up ones.

        That is Price and Bonett's (2004) cure for a rare class, whose variance may seem to be 0.
        """
        sizes = np.array([_effective_positives(own, sampled.units) for own in sampled.y.T])
        values = mean_of_splits(sampled.resampled.T)
        values, sizes = (own[np.isfinite(values) & (sizes > 0)] for own in (values, sizes))
        if not len(values):
            return np.nan, np.nan
        added = 4 / len(values)
        smoothed = (values * sizes + added / 2) / (sizes + added)
        more = smoothed * (1 - smoothed) / (sizes + added) - values * (1 - values) / sizes
        margin = sampled.margin(sampled.variance + more.clip(0).mean() / len(values))
        centre = sampled.value + (smoothed - values).mean()
        low, high = min(centre - margin, sampled.value), max(centre + margin, sampled.value)
        return max(low, 0.0), min(high, 1.0)

    def _side(self, targets: np.ndarray, costs: np.ndarray, sign: int) -> np.ndarray:
        """The costs of one sign, scaled so that each class counts the same."""
        side = costs * (targets == sign)
        # The extra sample keeps a class of one or two from deciding everything.
        return side / (side.sum(axis=0) + 1)

    def mistakes(self, y: np.ndarray, held_out: HeldOutPredictions) -> np.ndarray:
        return (y != 0) & (self._predicted(held_out) != (y == 1))

    def truth_columns(self, y: np.ndarray) -> dict[str, Any]:
        return {"truth": pd.array(self.outcomes(y)).astype("Int8")}

    def column_scores(self, data: Labels, held_out: HeldOutPredictions) -> pd.DataFrame:
        y, probabilities = data.labels, held_out.predictions
        positives, negatives = (pd.Series((y == sign).sum(axis=0)) for sign in (1, -1))
        table = pd.DataFrame(
            {"class": data.classes, "positives": positives, "negatives": negatives}
        )

        def add_precision_and_recall(predicted: np.ndarray, prefix: str = "") -> None:
            found = pd.Series((predicted & (y == 1)).sum(axis=0))
            table[f"{prefix}precision"] = found / (predicted & (y != 0)).sum(axis=0)
            table[f"{prefix}recall"] = found / positives

        add_precision_and_recall(self._predicted(held_out))
        table["ap"] = [
            average_precision(signs, column, self._ap_method) if np.ptp(signs) == 2 else np.nan
            for signs, column in zip(y.T, probabilities.T, strict=True)
        ]
        table["chance_ap"] = chance_aps(y, self._ap_method)
        table["auc"] = auc = pd.Series(roc_auc(y, probabilities))
        if held_out.thresholds is not None:
            table["threshold"] = held_out.thresholds
            add_precision_and_recall(probabilities >= held_out.thresholds, "tuned_")

        table["too_few"] = too_few(data, y == 1) | (
            too_few(data, y == -1) & (not self.is_exclusive)
        )
        # Twice the standard deviation of the AUC of random scores.
        margin = 2 * np.sqrt((1 / positives + 1 / negatives) / 12)
        return table.assign(note=chance_notes(auc < 0.5, auc < 0.5 + margin))

    def _predicted(self, held_out: HeldOutPredictions) -> np.ndarray:
        return self.predicted_labels(held_out.scores, held_out.predictions)


def _effective_positives(signs: np.ndarray, units: np.ndarray) -> float:
    """Their number, or that of their groups as far as a group's samples share their label."""
    is_positive, units = signs[signs != 0] == 1, units[signs != 0]
    deviations = is_positive - is_positive.sum() / max(len(is_positive), 1)
    design_effect = (np.bincount(units, deviations) ** 2).sum() / ((deviations**2).sum() or 1)
    return max(is_positive.sum() / max(design_effect, 1), len(np.unique(units[is_positive])))
