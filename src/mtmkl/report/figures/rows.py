"""Figures with one named row for each model, view, class, method or kernel."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mtmkl.evaluation.confounders import LEFT_OUT, MISSING
from mtmkl.evaluation.cross_validated import COVARIATES_ALONE, LINEAR
from mtmkl.evaluation.formatting import format_p, short_name
from mtmkl.evaluation.significance import SIGNIFICANCE_LEVEL
from mtmkl.evaluation.tasks import task_named
from mtmkl.report.figures import style
from mtmkl.report.figures.style import BLUE, GREY, INK, MOST_ROWS, ORANGE, SKY, VERMILION
from mtmkl.tables import by_split, fits, model
from mtmkl.tables.run import Run, method_title

MODEL, TOGETHER = "The model", "With near-duplicates kept together"
BAR_COLOURS = {MODEL: BLUE, TOGETHER: VERMILION, "A linear model": SKY, "Chance": GREY}
BAR_COLOURS["A naive forecast"] = GREY
VERDICT_COLOURS = {"adds": BLUE, "redundant": SKY, "inconclusive": ORANGE, "none": GREY}
P_VALUE_TITLES = {"p": "p", "p_corrected": "corrected", "p_corrected_train_only": "train only"}


def performance(run: Run) -> pd.DataFrame:
    board, method = run.evidence, run.model.method
    estimates = {MODEL: board.score(method)}
    if run.together and run.is_inflated:
        estimates[TOGETHER] = run.together.score(method)
    if run.by_batch:
        estimates["Leaving one batch out"] = run.by_batch.score(method)
    if LINEAR in board.scores and method != LINEAR:
        estimates["A linear model"] = board.score(LINEAR)
    if COVARIATES_ALONE in board.scores:
        estimates["The covariates alone"] = board.score(COVARIATES_ALONE)
    rows = [(name, *score.with_interval) for name, score in estimates.items()]
    for own in (own for own in run.confounders[:1] if own["kind"] != LEFT_OUT):
        what = f"{'Missing values in ' * (own['kind'] == MISSING)}“{short_name(own['column'], 16)}”"
        rows.append((f"{what} alone", own["score_alone"], np.nan, np.nan))
    is_naive = board.chance > board.blind_chance
    rows.append(("A naive forecast" if is_naive else "Chance", board.chance, np.nan, np.nan))
    table = pd.DataFrame(rows, columns=["what", "score", "score_low", "score_high"])
    return table.assign(task=run.task.name)


def draw_performance(table: pd.DataFrame) -> Figure:
    metric, rows = task_named(table["task"].iloc[0]).metric, np.arange(len(table))
    figure, (axes,) = _row_panels(table["what"], [2.2], row_inches=0.24)
    least = table[["score", "score_low"]].fillna(0).clip(-1, 0).min(axis=None)
    axes.barh(rows, table["score"], 0.62, color=table["what"].map(BAR_COLOURS).fillna(ORANGE))
    axes.hlines(rows, table["score_low"].clip(least), table["score_high"], INK, linewidth=1)
    for row, score in table["score"].dropna().items():
        axes.text(1.02, row, metric.show(score), va="center", weight="bold")
    axes.axvline(0, color=INK, linewidth=0.6)
    axes.set(xlim=(least, 1), xlabel=f"{metric.title}, with 95% CI")
    return figure


def importance(run: Run) -> pd.DataFrame:
    """Chance may depend on the number of samples, and views are judged on all of them."""
    chance = pd.Series(run.task.chance(run.data.labels)).mean()
    return model.importance(run).assign(
        chance=run.evidence.chance if run.evidence.forecasts else chance
    )


def draw_importance(table: pd.DataFrame) -> Figure:
    shown = table.sort_values(["matters", "drop"], ascending=False, kind="stable")[:MOST_ROWS]
    colours = shown["verdict"].map(VERDICT_COLOURS).to_numpy(str)
    figure, (drop, alone) = _row_panels(shown["view"], [3.0, 2.0])
    _draw_intervals(drop, shown, "drop", colours)
    drop.axvline(0, color=INK, linewidth=0.6)
    drop.set_xlabel("Score lost without the view,\nwith 95% confidence interval")
    alone.barh(range(len(shown)), shown["alone"], 0.6, color=colours)
    alone.axvline(table["chance"].iloc[0], color=INK, linewidth=0.8, linestyle=":")
    alone.set_xlabel("Score of the view alone")
    for row, verdict in enumerate(shown["verdict"]):
        alone.text(1.04, row, verdict, va="center", transform=alone.get_yaxis_transform())
    style.say_shown(drop, len(shown), len(table), "views that are missed most")
    return figure


def class_gain(run: Run) -> pd.DataFrame:
    """Each class's relative change in AP (the paper's figure 2, left)."""
    after, before = map(run.by_class, run.pair)
    change = 100 * (after - before) / before
    tests = by_split.paired_tests(run, [run.pair]).query("scope == 'class'")
    gains = {
        "ap": after.mean(),
        "baseline_ap": before.mean(),
        "gain_percent": change.mean(),
        "standard_error": change.sem(),
    }
    table = tests[["class", "method", "baseline"]].join(pd.DataFrame(gains), on="class")
    return table.join(tests[list(P_VALUE_TITLES)])


def draw_class_gain(table: pd.DataFrame) -> Figure:
    classes, largest = len(table), table["gain_percent"].abs().nlargest(2 * MOST_ROWS).index
    table = table.loc[largest].sort_values("gain_percent", ascending=False, kind="stable")
    gains, errors = table["gain_percent"].to_numpy(), table["standard_error"].to_numpy()
    rows = np.arange(len(table))

    figure, (axes,) = _row_panels(table["class"], [4.0], row_inches=0.18)
    style.say_shown(axes, len(table), classes, "classes that changed most")
    axes.barh(rows, gains, height=0.7, color=np.where(gains >= 0, BLUE, VERMILION))
    if np.isfinite(errors).any():
        axes.errorbar(gains, rows, xerr=errors, fmt="none", ecolor=INK, elinewidth=0.7, capsize=1.5)
    axes.axvline(0, color=INK, linewidth=0.6)
    axes.set_xlabel(f"Change in AP, {table['method'].iloc[0]} over {table['baseline'].iloc[0]} (%)")

    if table["p"].notna().any():
        beside = axes.get_yaxis_transform()
        for (column, title), x in zip(P_VALUE_TITLES.items(), (1.09, 1.26, 1.46), strict=True):
            axes.text(x, 1, title, transform=axes.transAxes, ha="center", va="bottom")
            for row, p in enumerate(table[column]):
                weight = "bold" if p < SIGNIFICANCE_LEVEL else "normal"
                axes.text(x, row, format_p(p), weight=weight, transform=beside, **style.CENTRED)
    return figure


method_comparison = by_split.method_comparison


def draw_method_comparison(table: pd.DataFrame) -> Figure:
    table = table.sort_values("ap", ascending=False, kind="stable")
    colours = np.select([table["gain_low"] > 0, table["gain_high"] < 0], [BLUE, VERMILION], GREY)

    figure, (ap, gain, seconds) = _row_panels(table["method"], [1.8, 2.4, 1.4])
    _draw_intervals(ap, table, "ap", colours)
    _draw_intervals(gain, table, "gain", colours)
    gain.axvline(0, color=INK, linewidth=0.6)
    bars = seconds.barh(range(len(table)), table["seconds"], 0.6, color=GREY)
    seconds.bar_label(bars, fmt=" {:.1f}")
    seconds.margins(x=0.3)
    ap.set_xlabel("Mean AP, with\n95% confidence interval")
    gain.set_xlabel(f"Gain over {table['baseline'].iloc[0]}, with\n95% confidence interval")
    seconds.set_xlabel("Training and search,\nCPU seconds a split")
    seconds.grid(False)
    return figure


kernel_weights = fits.kernel_shares


def draw_kernel_weights(table: pd.DataFrame) -> Figure:
    learnt = 100 * fits.learnt_weights(table)
    if learnt.empty:
        return style.note_figure("No method learnt kernel weights.")
    shown = learnt[learnt.max(axis=1).rank(method="first", ascending=False) <= 2 * MOST_ROWS]
    figure, panels = _row_panels(shown.index, [1.4] * len(shown.columns), row_inches=0.14)
    look = style.looks(table["method"])
    for axes, (method, column) in zip(panels, shown.items(), strict=True):
        axes.barh(range(len(shown)), column, height=0.7, color=look[method]["color"])
        axes.axvline(100 / learnt[method].count(), color=INK, linewidth=0.6, linestyle=":")
        axes.set_xlabel(f"{method_title(method)},\nkernel weight (%)")
        axes.set_xlim(0, 1.05 * shown.max(axis=None))
    style.say_shown(panels[0], len(shown), len(learnt), "heaviest kernels")
    return figure


def _row_panels(
    names: Iterable[str], widths: Sequence[float], row_inches: float = 0.2
) -> tuple[Figure, list[Axes]]:
    """Panels of these widths in inches, side by side. Row 0 is on top."""
    labels = list(map(short_name, names))
    figure = Figure(figsize=(sum(widths), max(row_inches * len(labels), 0.6)))
    edges = {"left": 0, "right": 1, "bottom": 0, "top": 1, "wspace": 0.15}
    (panels,) = figure.subplots(
        1, len(widths), squeeze=False, width_ratios=widths, gridspec_kw=edges
    )
    for axes in panels:
        axes.set(ylim=(len(labels) - 0.4, -0.6), yticks=[])
        axes.grid(axis="x")
        axes.locator_params(axis="x", nbins=5)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    panels[0].set_yticks(range(len(labels)), labels)
    return figure, list(panels)


def _draw_intervals(axes: Axes, table: pd.DataFrame, column: str, colours: np.ndarray) -> None:
    """A dot for ``column``, on a line from ``column_low`` to ``column_high``."""
    rows = np.arange(len(table))
    axes.hlines(rows, table[f"{column}_low"], table[f"{column}_high"], colours.tolist())
    axes.scatter(table[column], rows, c=colours, s=16, zorder=3)
