"""Numeric targets, scored by each one's R²."""

import warnings
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from mtmkl.datasets.wording import some
from mtmkl.evaluation.bootstrap import resampled_sums
from mtmkl.evaluation.formatting import DECIMAL, WHOLE, Headings, amount, named, short_name
from mtmkl.evaluation.metrics import Metric
from mtmkl.evaluation.suspects import OUTLYING, robust_residuals
from mtmkl.evaluation.tasks.base import (
    HeldOutPredictions,
    SampledScore,
    Task,
    chance_notes,
    too_few,
    varies,
)
from mtmkl.io.records import Labels
from mtmkl.solvers.losses import Loss, squared
from mtmkl.task_specs import REGRESSION

_MOST_SHARE = 0.9  # of a sum of squares, that one sample is taken to have


class Regression(Task):
    name = REGRESSION
    metric = Metric("r2", "R²", "R², the share of the variation that the predictions explain")
    unknown = np.nan
    clear_z = 10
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
        r2, influences = self.score_where_defined(y, scores), _influences(y, scores)
        return (r2 - influences.sum(axis=0))[:, None] + resampled_sums(influences, counts)

    def chance(self, y: np.ndarray) -> np.ndarray:
        """That of always predicting the mean."""
        return np.zeros(y.shape[1])

    def interval(self, sampled: SampledScore) -> tuple[float, float]:
        """On the scale of log(1 − R²), as for any ratio of two variances.

        Where a few samples decide the score, Satterthwaite's degrees of freedom are few. And a
        small sample of skewed targets tends to lack the tail, which is hardest to predict.
        """
        influences = _influences(sampled.y, sampled.scores).mean(axis=1)
        squares = np.bincount(sampled.units, influences) ** 2
        freedom = 2 * squares.sum() ** 2 / (squares @ squares) if squares.any() else np.inf
        skewness = (pd.DataFrame(sampled.y).skew().fillna(0) ** 2).mean()
        variance = sampled.variance * (1 + skewness / 4 / np.sqrt(np.count_nonzero(squares) or 1))
        rest = max(1 - sampled.value, 1e-12)
        factor = float(np.exp(min(sampled.margin(variance, freedom) / rest, 50)))
        return 1 - rest * factor, 1 - rest / factor

    def scores_within(
        self, y: np.ndarray, scores: np.ndarray, levels: np.ndarray
    ) -> dict[str, float]:
        """The R² of the deviations from each level's mean."""
        known = pd.DataFrame(y), pd.DataFrame(scores).where(~np.isnan(y))
        y, scores = ((own - own.groupby(levels).transform("mean")).to_numpy() for own in known)
        return {"score_within": float(pd.Series(self.score_where_defined(y, scores)).mean())}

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


def _influences(y: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """How much each sample raises its target's R², by the jackknife of log(1 − R²)."""
    errors, squares = (np.nan_to_num(own).astype(float) for own in ((y - scores) ** 2, _squares(y)))
    totals = [np.maximum(own.sum(axis=0), 1e-300) for own in (errors, squares)]
    shares = np.minimum([errors / totals[0], squares / totals[1]], _MOST_SHARE)
    logs = (np.log1p(-shares[0]) - np.log1p(-shares[1])) * varies(y)
    return logs * totals[0] / np.where(varies(y), totals[1], 1)


def _squares(y: np.ndarray) -> np.ndarray:
    return (y - np.nansum(y, axis=0) / np.maximum((~np.isnan(y)).sum(axis=0), 1)) ** 2
