"""How one class's ranking moves, by the rank under another class (the paper's figure 4)."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.evaluation.rank_shifts import Rankings, shift_boxes
from mtmkl.figures.style import BLUE, INK, PAGE_WIDTH, VERMILION, styled
from mtmkl.results.run import Run
from mtmkl.tables.names import label
from mtmkl.tables.second_stage import rankings, shown_pairs

PANEL_INCHES = 2.3
MOST_TICKS = 10
BOX_KEY_OF_COLUMN = {
    "lower_whisker": "whislo",
    "lower_quartile": "q1",
    "median": "med",
    "upper_quartile": "q3",
    "upper_whisker": "whishi",
}


def tabulate(run: Run) -> pd.DataFrame:
    pooled = Rankings.pooled(rankings(run))
    return shift_boxes(pooled, run.data.classes, shown_pairs(run), run.settings["group_size"])


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``source, target, first_rank, last_rank`` and the five figures of a box."""
    panels = table.groupby(["source", "target"], sort=False)
    figure = Figure(figsize=(PAGE_WIDTH, PANEL_INCHES * len(panels)))
    edges = {"left": 0.1, "right": 1, "bottom": 0.1, "top": 0.95, "hspace": 0.45}
    all_axes = figure.subplots(len(panels), squeeze=False, gridspec_kw=edges)[:, 0]
    for axes, ((source, target), boxes) in zip(all_axes, panels, strict=True):
        group_size = (boxes["last_rank"] - boxes["first_rank"] + 1).iloc[0]
        starts = boxes["first_rank"] - 1
        axes.axhline(0, color=INK, linewidth=0.6, zorder=1)
        axes.bxp(
            boxes.rename(columns=BOX_KEY_OF_COLUMN).to_dict("records"),
            positions=starts + group_size / 2,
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
            xlim=(0, starts.max() + group_size),
        )
        axes.locator_params(axis="x", nbins=MOST_TICKS, integer=True)
        axes.grid(axis="y")
    return figure
