"""The held-out risks against what happened: Kaplan–Meier curves, and calibration at a horizon."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mtmkl.evaluation.formatting import amount, short_name
from mtmkl.evaluation.survival import kaplan_meier
from mtmkl.report.figures import style
from mtmkl.report.figures.style import BLUE, GREY, VERMILION
from mtmkl.tables.run import Run

GROUPS = {"Low": BLUE, "Middle": GREY, "High": VERMILION}
MOST_BINS, EVENTS_A_BIN = 10, 15
MOST_STEPS, MOST_TICKS = 2000, 150  # of a curve


def risk_groups(run: Run) -> pd.DataFrame:
    y, thirds = run.tested.labels[:, 0], _bins(run.model.predictions[:, 0], len(GROUPS))
    curves = (
        _estimate(y[thirds == at]).assign(risk=name)
        for at, name in enumerate(GROUPS)
        if at in thirds
    )
    thinned = (curve[:: 1 + len(curve) // MOST_STEPS] for curve in curves)
    return pd.concat(thinned).assign(outcome=run.tested.classes[0])


def draw_risk_groups(table: pd.DataFrame) -> Figure:
    last = table["time"].max() or 1
    figure, axes = style.new_axes(3.8, 2.3, xlim=(0, 1.02 * last), ylim=(0, 1.03))
    axes.set(xlabel=short_name(table["outcome"].iloc[0], 40), ylabel="Probability of no event")
    times = [time for time in axes.get_xticks() if 0 <= time <= last]
    below = axes.get_xaxis_transform()
    for row, (name, curve) in enumerate(table.groupby("risk", sort=False)):
        colour, ticks = GROUPS[name], curve[curve["censored"] > 0]
        axes.step(curve["time"], curve["survival"], where="post", color=colour, label=name)
        band = curve["time"], curve["survival_low"], curve["survival_high"]
        axes.fill_between(*band, step="post", color=colour, alpha=0.15, linewidth=0)
        if len(ticks) <= MOST_TICKS:
            axes.plot(ticks["time"], ticks["survival"], "|", color=colour, markersize=4, mew=0.6)
        for time in times:
            count = np.max(curve["at_risk"][curve["time"] >= time].to_numpy(), initial=0)
            axes.text(
                time, -0.29 - 0.075 * row, f"{count:,}", transform=below, ha="center", c=colour
            )
    style.legend_beside(axes, "Risk")
    return figure


def survival_calibration(run: Run) -> pd.DataFrame:
    times, curves, y = run.model.horizons, run.model.curves, run.tested.labels[:, 0]
    assert times is not None and curves is not None
    horizon, predicted = times[len(times) // 2], curves[:, len(times) // 2]
    bins = _bins(
        predicted, np.clip(np.sum((y >= 0) & (y <= horizon)) // EVENTS_A_BIN, 2, MOST_BINS)
    )
    rows = []
    for members in (bins == at for at in np.unique(bins)):
        curve = _estimate(y[members])
        observed = curve[curve["time"] <= horizon].iloc[-1].filter(like="survival")
        rows.append({"predicted": predicted[members].mean(), **observed, "count": members.sum()})
    return pd.DataFrame(rows).assign(horizon=horizon)


def draw_survival_calibration(table: pd.DataFrame) -> Figure:
    least = min(table["predicted"].min(), table["survival_low"].min(), 0.99)
    limits = least - 0.04 * (1 - least), 1 + 0.04 * (1 - least)
    figure, axes = style.new_axes(2.2, 2.2, xlim=limits, ylim=limits)
    axes.plot(limits, limits, **style.DOTTED)
    ends = table["survival_low"], table["survival_high"]
    axes.vlines(table["predicted"], *ends, BLUE, linewidth=0.7)
    axes.plot(table["predicted"], table["survival"], "o", color=BLUE)
    horizon = amount(table["horizon"].iloc[0])
    axes.set(xlabel=f"Predicted to have no event\nup to the time {horizon}", ylabel="Observed")
    axes.grid()
    return figure


def _bins(values: np.ndarray, count: int) -> np.ndarray:
    """Of about equal size. Equal values stay together."""
    return ((pd.Series(values).rank().to_numpy() - 0.5) * count / len(values)).astype(int)


def _estimate(y: np.ndarray) -> pd.DataFrame:
    """Kaplan and Meier's, from the time 0 on, with Greenwood's interval on the log-log scale."""
    times, survival, variances = np.c_[[0, 1, 0], kaplan_meier(y)]
    logs = np.log(survival.clip(1e-12, 1 - 1e-12))
    power = np.exp(np.minimum(1.96 * np.sqrt(variances) / -logs, 50))
    in_order, censored = np.sort(abs(y)), np.sort(-y[y < 0])
    columns = {
        "time": times,
        "survival": survival,
        "survival_low": survival**power,
        "survival_high": survival ** (1 / power),
        "at_risk": len(y) - in_order.searchsorted(times),
        "censored": censored.searchsorted(times, "right") - censored.searchsorted(times),
    }
    return pd.DataFrame(columns)
