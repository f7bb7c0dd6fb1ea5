"""Numeric targets, scored by each one's R²."""

import warnings
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from mtmkl.datasets.wording import some
from mtmkl.evaluation.formatting import DECIMAL, WHOLE, Headings, amount, named, short_name
from mtmkl.evaluation.metrics import Metric
from mtmkl.evaluation.suspects import OUTLYING, robust_residuals
from mtmkl.evaluation.tasks.base import HeldOutPredictions, Task, chance_notes, too_few, varies
from mtmkl.io.records import Labels
from mtmkl.solvers.losses import Loss, squared
from mtmkl.task_specs import REGRESSION


class Regression(Task):
    name = REGRESSION
    metric = Metric("r2", "R²", "R², the share of the variation that the predictions explain")
    unknown = np.nan
    column_noun, entry_noun = "target", "value"
    too_rare = (
        "The target {name!r} is known for too few samples, or groups of them, to split. "
        "Add samples or leave the target out."
    )
    scores_caption = "Errors are in each target's own units; predicting the mean errs by the SD."
    score_headings: ClassVar[Headings] = {
        "items": ("Samples", WHOLE),
        "r2": ("R²", DECIMAL),
        "rmse": ("RMS error", amount),
        "mae": ("Mean absolute error", amount),
        "bias": ("Bias", amount),
        "sd": ("SD of the values", amount),
    }
    case_headings: ClassVar[Headings] = {
        "class": "Target",
        "truth": ("Given value", amount),
        "prediction": ("Prediction", amount),
    }
    figures = ("errors",)

    def targets(self, y: np.ndarray) -> np.ndarray:
        return y.astype(np.float64)

    outcomes = targets

    def signs(self, y: np.ndarray) -> np.ndarray:
        """The upper and the lower half of each target's known values."""
        ranks, known = np.argsort(y, axis=0, kind="stable").argsort(axis=0), ~np.isnan(y)
        return (np.where(2 * ranks >= known.sum(axis=0), 1, -1) * known).astype(np.int8)

    def score(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """0 where the known values are all the same."""
        errors, spread = np.nansum((y - scores) ** 2, axis=0), np.nansum(_squares(y), axis=0)
        return 1 - np.divide(errors, spread, out=np.ones(len(spread)), where=varies(y))

    def resampled_scores(self, y: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """To first order: a resample that loses a few large values would divide by nearly 0."""
        squares, r2 = _squares(y), self.score_where_defined(y, scores)
        with np.errstate(invalid="ignore", divide="ignore"):
            influence = ((1 - r2) * squares - (scores - y) ** 2) / np.nansum(squares, axis=0)
        return r2[:, None] + np.nan_to_num(influence.astype(float)).T @ counts.astype(float)

    def chance(self, y: np.ndarray) -> np.ndarray:
        """That of always predicting the mean."""
        return np.zeros(y.shape[1])

    def loss(self) -> Loss:
        return squared

    def errors(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return robust_residuals(y, predictions)

    def suspects(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return self.errors(y, predictions) > OUTLYING

    def column_scores(self, data: Labels, held_out: HeldOutPredictions) -> pd.DataFrame:
        truth = pd.DataFrame(data.labels)
        errors = held_out.predictions - truth
        table = pd.DataFrame(
            {
                "class": data.classes,
                "items": truth.count(),
                "r2": self.score_where_defined(data.labels, held_out.predictions),
                "rmse": (errors**2).mean() ** 0.5,
                "mae": errors.abs().mean(),
                "bias": errors.mean(),
                "sd": truth.std(ddof=0),
                "too_few": too_few(data, ~np.isnan(data.labels)),
            }
        )
        return table.assign(note=chance_notes(table["r2"] < 0, table["r2"] < 4 / table["items"]))

    def commonest_error(self, data: Labels, held_out: HeldOutPredictions) -> dict[str, Any] | None:
        worst = self.column_scores(data, held_out).dropna(subset="r2").nsmallest(1, "r2")
        return next(iter(worst[["class", "mae", "sd"]].to_dict("records")), None)

    def describe_error(self, error: dict[str, Any], column_count: int) -> str:
        worst = ", which it predicts worst," if column_count > 1 else ""
        return (
            f"For {named([error['class']])}{worst} the model is off by {amount(error['mae'])} on "
            f"average; the values have a standard deviation of {amount(error['sd'])}."
        )

    def describe_case(self, case: pd.Series) -> tuple[str, str]:
        return f"{short_name(case['class'], 14)}: {case['truth']:.3g}", f"{case['prediction']:.3g}"

    def aligned(self, given: pd.DataFrame, names: list[str]) -> np.ndarray:
        """A single target needs no name to be matched by."""
        if len(names) == given.shape[1] == 1 and names != list(given):
            warnings.warn(f"Took {some(given)} for the model's {some(names)}.", stacklevel=1)
            return given.to_numpy()
        return super().aligned(given, names)


def _squares(y: np.ndarray) -> np.ndarray:
    return (y - np.nansum(y, axis=0) / np.maximum((~np.isnan(y)).sum(axis=0), 1)) ** 2
