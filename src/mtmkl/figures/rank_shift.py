"""How one class's ranking moves, by the rank under another class (the paper's figure 4)."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.style import BLUE, INK, PAGE_WIDTH, VERMILION, label, styled

PANEL_INCHES = 2.3
MOST_TICKS = 10
BOX_KEY_OF_COLUMN = {
    "lower_whisker": "whislo",
    "lower_quartile": "q1",
    "median": "med",
    "upper_quartile": "q3",
    "upper_whisker": "whishi",
}


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``source, target, first_rank, last_rank`` and the five figures of a box."""
    panels = table.groupby(["source", "target"], sort=False)
    figure = Figure(figsize=(PAGE_WIDTH, PANEL_INCHES * len(panels)), layout="constrained")
    all_axes = figure.subplots(len(panels), squeeze=False)[:, 0]
    for axes, ((source, target), boxes) in zip(all_axes, panels, strict=True):
        group_size = (boxes["last_rank"] - boxes["first_rank"] + 1).iloc[0]
        edges = boxes["first_rank"] - 1
        axes.axhline(0, color=INK, linewidth=0.6, zorder=1)
        axes.bxp(
            boxes.rename(columns=BOX_KEY_OF_COLUMN).to_dict("records"),
            positions=edges + group_size / 2,
            widths=0.62 * group_size,
            showfliers=False,
            manage_ticks=False,
            patch_artist=True,
            boxprops={"facecolor": "#D6E8F4", "edgecolor": BLUE, "linewidth": 0.6},
            whiskerprops={"color": BLUE, "linewidth": 0.6},
            capprops={"color": BLUE, "linewidth": 0.6},
            medianprops={"color": VERMILION, "linewidth": 1.4},
        )
        axes.set(
            title=f"{label(source)} → {label(target)}",
            xlabel=f"Baseline rank for {label(source)}, in groups of {group_size}",
            ylabel="Rank shift (a rise is positive)",
            xlim=(0, edges.max() + group_size),
        )
        axes.locator_params(axis="x", nbins=MOST_TICKS, integer=True)
        axes.grid(axis="y")
    return figure
