"""Every method's AP, its gain over the baseline, and the time that it takes to train."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.rows import draw_intervals, row_panels
from mtmkl.figures.style import BLUE, GREY, INK, VERMILION, styled
from mtmkl.tables.multilabel import method_comparison

tabulate = method_comparison


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``method, baseline, seconds``, and ``ap`` and ``gain`` with ``_low``, ``_high``."""
    table = table.sort_values("ap", ascending=False, kind="stable")
    colours = np.select([table["gain_low"] > 0, table["gain_high"] < 0], [BLUE, VERMILION], GREY)

    figure, (ap, gain, seconds) = row_panels(table["method"], [1.8, 2.4, 1.4])
    draw_intervals(ap, table, "ap", colours)
    draw_intervals(gain, table, "gain", colours)
    gain.axvline(0, color=INK, linewidth=0.6)
    bars = seconds.barh(range(len(table)), table["seconds"], 0.6, color=GREY)
    seconds.bar_label(bars, fmt=" {:.1f}")
    seconds.margins(x=0.3)
    ap.set_xlabel("Mean AP,\nwith 95% interval")
    gain.set_xlabel(f"Gain over {table['baseline'].iloc[0]},\nwith 95% interval")
    seconds.set_xlabel("Training and search,\nCPU seconds a split")
    seconds.grid(False)
    return figure
