"""How one class's ranking moves, by the rank under another class (the paper's figure 4)."""

from itertools import count

import numpy as np
import pandas as pd
from matplotlib.cbook import boxplot_stats
from matplotlib.figure import Figure

from mtmkl.evaluation.formatting import short_name
from mtmkl.evaluation.rank_shifts import Rankings
from mtmkl.report.figures.style import BLUE, INK, PAGE_WIDTH, VERMILION
from mtmkl.tables.run import Run
from mtmkl.tables.second_stage import rankings, shown_pairs

PANEL_INCHES = 2.3
MOST_TICKS, MOST_GROUPS = 10, 36
BOX_KEY_OF_COLUMN = {
    "lower_whisker": "whislo",
    "lower_quartile": "q1",
    "median": "med",
    "upper_quartile": "q3",
    "upper_whisker": "whishi",
}


def rank_shift(run: Run) -> pd.DataFrame:
    size = run.settings["group_size"]
    return shift_boxes(rankings(run), run.data.classes, shown_pairs(run), size)


def shift_boxes(
    ranked: Rankings, classes: list[str], pairs: list[tuple[str, str]], size: int | None = None
) -> pd.DataFrame:
    """Box-plot figures of the target's shifts, in groups of a size by the source's baseline rank.

    A remainder of less than half a group joins the last group.
    """
    n_ranks = int(np.ceil(ranked.baseline_ranks.max()))
    round_sizes = (digit * 10**power for power in count(1) for digit in (2, 5, 10))
    size = size or next(size for size in round_sizes if n_ranks <= MOST_GROUPS * size)
    last_group = max(round(n_ranks / size), 1) - 1
    rows = []
    for source, target in pairs:
        source_ranks = ranked.baseline_ranks[:, classes.index(source)]
        groups = np.minimum((source_ranks - 1) // size, last_group).astype(int)
        for group in np.unique(groups):
            shifts = ranked.shifts[groups == group, classes.index(target)]
            last_rank = n_ranks if group == last_group else (group + 1) * size
            box = map(boxplot_stats(shifts)[0].get, BOX_KEY_OF_COLUMN.values())
            rows.append((source, target, group * size + 1, last_rank, len(shifts), *box))
    columns = ["source", "target", "first_rank", "last_rank", "items", *BOX_KEY_OF_COLUMN]
    return pd.DataFrame(rows, columns=columns)


def draw_rank_shift(table: pd.DataFrame) -> Figure:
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
            title=f"{short_name(source)} → {short_name(target)}",
            xlabel=f"Baseline rank for {short_name(source)}, in groups of {group_size}",
            ylabel="Rank shift (a rise is positive)",
            xlim=(0, starts.max() + group_size),
        )
        axes.locator_params(axis="x", nbins=MOST_TICKS, integer=True)
        axes.grid(axis="y")
    return figure
