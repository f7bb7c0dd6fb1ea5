"""The gain of the paper's second stage against the scale of its output kernels."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.evaluation.comparison import gain_by_scale
from mtmkl.figures.style import GREY, INK, MARKERS, styled
from mtmkl.registry import row
from mtmkl.results.run import Run


def tabulate(run: Run) -> pd.DataFrame:
    rows = [
        (sweep.split, method, scale, mean_ap)
        for sweep in run.scale_sweeps
        for method, curve in zip(sweep.methods, sweep.mean_ap, strict=True)
        for scale, mean_ap in zip(sweep.scales, curve, strict=True)
    ]
    swept = pd.DataFrame(rows, columns=["split", "method", "scale", "ap"])
    return pd.concat(
        gain_by_scale(curve, run.by_class([other], "ap"), other)
        for method, curve in swept.groupby("method", sort=False)
        for other in [_compared_with(str(method), run)]
    )


def _compared_with(method: str, run: Run) -> str:
    twin = str(row(method).twin)
    if twin in run.board.scores and not run.settings["paper_comparison"]:
        return twin
    return str(run.comparison.baseline)


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``method, baseline, scale, gain, standard_error``."""
    figure = Figure(figsize=(4.6, 3.0))
    axes = figure.add_subplot(xscale="log")
    axes.axhline(0, color=INK, linewidth=0.6)
    axes.axvline(1, color=GREY, linewidth=0.8, linestyle=":")
    axes.text(1, 1.01, "as in the paper", ha="center", transform=axes.get_xaxis_transform())
    for (method, curve), marker in zip(table.groupby("method", sort=False), MARKERS, strict=False):
        curve = curve.sort_values("scale")
        axes.errorbar(
            curve["scale"],
            curve["gain"],
            curve["standard_error"].fillna(0),
            marker=marker,
            elinewidth=0.7,
            capsize=1.5,
            label=f"{method} over {curve['baseline'].iloc[0]}",
        )
    scales = table["scale"].unique()
    axes.set_xticks(scales, [f"{scale:g}" for scale in scales])
    axes.minorticks_off()
    axes.set_xlabel("Factor on every output kernel")
    axes.set_ylabel("Gain in mean AP")
    axes.grid(axis="y")
    axes.legend(frameon=True, framealpha=1, edgecolor="white")
    return figure
