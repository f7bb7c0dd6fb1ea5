"""The time to an event, as one column of signed times. A score is a Cox model's log hazard."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit, logit, xlogy

from mtmkl.evaluation import survival
from mtmkl.evaluation.bootstrap import resampled_sums
from mtmkl.evaluation.formatting import DECIMAL, WHOLE, Headings, amount
from mtmkl.evaluation.metrics import Metric
from mtmkl.evaluation.tasks.base import (
    HeldOutPredictions,
    SampledScore,
    Task,
    chance_notes,
    too_few,
)
from mtmkl.io.records import Labels
from mtmkl.solvers.losses import Loss, squared
from mtmkl.task_specs import SURVIVAL

_LEAST_WEIGHT = 0.02  # of a sample in a step, whose end it does not change
_LARGEST_RISK = 30  # exp() of more would drown every other sample


class Survival(Task):
    name = SURVIVAL
    metric = Metric(
        "harrell_c",
        "Concordance",
        "Harrell's concordance, the share of the pairs of samples in which the one with the "
        "earlier event has the higher risk",
    )
    unknown = np.nan
    clear_z = 2.5
    is_least_squares, is_mostly_noise = False, True
    column_noun, entry_noun = "outcome", "time"
    too_rare = "The outcome {name!r} has too few events, or groups with one, to split."
    scores_caption = (
        "The integrated Brier score is the mean squared error of the survival curves, between two "
        "times. Lower is better, and one Kaplan–Meier curve for all samples is the score to beat."
    )
    score_headings: ClassVar[Headings] = {
        "items": ("Samples", WHOLE),
        "events": ("Events", WHOLE),
        "concordance": ("Concordance", DECIMAL),
        "brier": ("Integrated Brier score", "{:.3f}".format),
        "brier_kaplan_meier": ("That of Kaplan–Meier", "{:.3f}".format),
        "brier_from": ("From the time", amount),
        "brier_to": ("To", amount),
    }
    case_headings: ClassVar[Headings] = {
        "truth": ("Time", amount),
        "event": ("Event", WHOLE),
        "prediction": ("Risk", DECIMAL),
    }
    figures = ("risk_groups", "survival_calibration")

    def targets(self, y: np.ndarray) -> np.ndarray:
        """The martingale residuals of no model, on which kernels are weighted."""
        return self.residuals(y, np.zeros(y.shape), np.ones(len(y)))

    outcomes = targets

    def residuals(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        found, known = np.full(y.shape, np.nan), ~np.isnan(y[:, 0])
        expected = survival.expected_events(y[known, 0], _risks(scores)[known], weights[known])
        found[known, 0] = (y[known, 0] >= 0) - expected
        return found

    def least_squares_step(
        self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Newton's, with the curvature of the Poisson likelihood that has the same slopes.

        The weights have a mean of about 1, so the penalty that suits the `targets` suits it too.
        """
        residuals, rate = self.residuals(y, scores, weights), np.mean(y >= 0) or 1
        expected = np.maximum((y >= 0) - residuals, _LEAST_WEIGHT * rate)
        return scores + residuals / expected, weights * expected[:, 0] / rate

    def signs(self, y: np.ndarray) -> np.ndarray:
        """The events against the rest; if they are most samples, the earlier ones."""
        ranks = np.argsort(np.where(y >= 0, y, np.inf), axis=0, kind="stable").argsort(axis=0)
        return np.where((y >= 0) & (2 * ranks < len(y)), 1, -1).astype(np.int8)

    def score(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """A half where no pair can be compared."""
        concordant, comparable = survival.concordant_pairs(y[:, 0], scores[:, 0]).sum(axis=1)
        return np.array([concordant / comparable if comparable else 0.5])

    def resampled_scores(self, y: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """To first order, as for any ratio of two U-statistics."""
        (value,) = self.score(y, scores)
        concordant, comparable = survival.concordant_pairs(y[:, 0], scores[:, 0])
        influences = 2 * (concordant - value * comparable) / (comparable.sum() or 1)
        return value - influences.sum() + resampled_sums(influences[:, None], counts)

    def chance(self, y: np.ndarray) -> np.ndarray:
        return np.full(1, 0.5)

    def interval(self, sampled: SampledScore) -> tuple[float, float]:
        """On the logit scale, with two made-up events at chance, since a few may all agree."""
        events = len(np.unique(sampled.units[sampled.y[:, 0] >= 0]))
        centre = (sampled.value * events + 1) / (events + 2)
        variance = sampled.variance + 1 / (6 * (events + 1) ** 2)
        margin = sampled.margin(variance, max(events - 1, 1)) / (centre * (1 - centre))
        low, high = expit(logit(centre) + np.array([-margin, margin])).tolist()
        return min(low, sampled.value), max(high, sampled.value)

    def loss(self) -> Loss:
        return squared

    def calibrate_ridge(
        self, y: np.ndarray, held_out_scores: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """The baseline's cumulative hazard."""
        return survival.cumulative_hazard(y[:, 0], _risks(held_out_scores), weights)

    def predictions(self, scores: np.ndarray, calibration: np.ndarray) -> np.ndarray:
        return scores

    def horizons(self, y: np.ndarray) -> np.ndarray:
        return survival.horizons(y[:, 0])

    def curves(self, scores: np.ndarray, calibration: np.ndarray, times: np.ndarray) -> np.ndarray:
        return survival.survival_at(calibration, _risks(scores), times)

    def errors(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """The sizes of the deviance residuals."""
        residuals, had_event = self.residuals(y, predictions, np.ones(len(y))), y >= 0
        return np.sqrt(abs(2 * (residuals + xlogy(had_event, had_event - residuals))))

    def suspects(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """None: any time is possible at any risk."""
        return np.zeros(y.shape, bool)

    def truth_columns(self, y: np.ndarray) -> dict[str, Any]:
        return {"truth": abs(y), "event": (y >= 0).astype(np.int8)}

    def column_scores(self, data: Labels, held_out: HeldOutPredictions) -> pd.DataFrame:
        y, times, curves = data.labels[:, 0], held_out.horizons, held_out.curves
        if times is None or curves is None:  # of an estimator that gave only risks
            times, curves = self.horizons(data.labels), np.full((1, 1), np.nan)
        for_all = survival.at_times(survival.kaplan_meier(y), times, 1.0)
        table = pd.DataFrame(
            {
                "class": data.classes,
                "items": len(y),
                "events": np.sum(y >= 0),
                "concordance": self.score_where_defined(data.labels, held_out.predictions),
                "brier": survival.integrated_brier_score(y, curves, times),
                "brier_kaplan_meier": survival.integrated_brier_score(y, for_all[None], times),
                "brier_from": times[0],
                "brier_to": times[-1],
                "too_few": too_few(data, data.labels >= 0),
            }
        )
        lead = table["concordance"] - 0.5
        return table.assign(note=chance_notes(lead < 0, lead < 2 / np.sqrt(12 * table["events"])))

    def commonest_error(self, data: Labels, held_out: HeldOutPredictions) -> dict[str, Any] | None:
        (row,) = self.column_scores(data, held_out).to_dict("records")
        return {key: row[key] for key in ("class", "brier", "brier_kaplan_meier")}

    def describe_error(self, error: dict[str, Any], column_count: int) -> str:
        if error["brier"] is None:
            return "It gave risks, and no survival curves."
        return (
            f"Its survival curves have an integrated Brier score of {error['brier']:.3f}, where "
            f"one curve for all samples has {error['brier_kaplan_meier']:.3f}; lower is better."
        )

    def describe_case(self, case: pd.Series) -> tuple[str, str]:
        what = "Event" if case["event"] else "Censored"
        return f"{what} at {amount(case['truth'])}", f"Risk {case['prediction']:z.2f}"

    def aligned(self, given: pd.DataFrame, names: list[str]) -> np.ndarray:
        return given.to_numpy()


def _risks(scores: np.ndarray) -> np.ndarray:
    return scores[:, 0].astype(float).clip(-_LARGEST_RISK, _LARGEST_RISK)
