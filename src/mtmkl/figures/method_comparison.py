"""Every method's AP, its gain over the baseline, and the time that it takes to train."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mtmkl.figures.style import BLUE, GREY, INK, PAGE_WIDTH, VERMILION, styled

ROW_INCHES = 0.21


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``method, baseline, seconds``, and ``ap`` and ``gain`` with ``_low``, ``_high``."""
    table = table.sort_values("ap", ascending=False, kind="stable")
    rows = np.arange(len(table))
    colours = np.select([table["gain_low"] > 0, table["gain_high"] < 0], [BLUE, VERMILION], GREY)

    figure = Figure(figsize=(PAGE_WIDTH, ROW_INCHES * len(table) + 0.7), layout="constrained")
    ap, gain, seconds = figure.subplots(1, 3, sharey=True, width_ratios=(3, 4, 2.5))
    for axes, column in ((ap, "ap"), (gain, "gain")):
        axes.hlines(rows, table[f"{column}_low"], table[f"{column}_high"], colours.tolist())
        axes.scatter(table[column], rows, c=colours, s=16, zorder=3)
        axes.xaxis.set_major_locator(MaxNLocator(4))
    gain.axvline(0, color=INK, linewidth=0.6)
    seconds.bar_label(seconds.barh(rows, table["seconds"], 0.6, color=GREY), fmt=" {:.1f}")
    seconds.margins(x=0.3)

    ap.set_yticks(rows, table["method"])
    ap.set_ylim(len(table) - 0.4, -0.6)
    ap.set_xlabel("Mean AP,\nwith 95% interval")
    gain.set_xlabel(f"Gain over {table['baseline'].iloc[0]},\nwith 95% interval")
    seconds.set_xlabel("Training and search,\nCPU seconds a split")
    for axes in (ap, gain, seconds):
        axes.grid()
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    seconds.grid(False)
    return figure
