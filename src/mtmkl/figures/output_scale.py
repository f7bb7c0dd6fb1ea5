"""The gain of the paper's second stage against the scale of its output kernels."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.style import GREY, INK, MARKERS, styled

COMBINATION = {"M_ave": "average kernel", "M_2mkl": "2-norm MKL"}


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``method, baseline, scale, gain, standard_error``."""
    figure = Figure(figsize=(4.2, 2.8), layout="constrained")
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
            label=f"{method} ({COMBINATION[str(method)]})",
        )
    scales = table["scale"].unique()
    axes.set_xticks(scales, [f"{scale:g}" for scale in scales])
    axes.minorticks_off()
    axes.set_xlabel("Factor on every output kernel")
    axes.set_ylabel(f"Gain in mean AP over {table['baseline'].iloc[0]}")
    axes.grid(axis="y")
    axes.legend(frameon=True, framealpha=1, edgecolor="white")
    return figure
