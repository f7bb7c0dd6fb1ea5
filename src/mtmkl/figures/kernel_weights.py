"""The share of the weight that each method gives to each kernel."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.lines import looks
from mtmkl.figures.rows import MOST_ROWS, row_panels, say_shown
from mtmkl.figures.style import INK, note_figure, styled
from mtmkl.tables.fits import kernel_shares
from mtmkl.tables.names import label_of

tabulate = kernel_shares


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``method, kernel, share``. A method whose weights are all equal is left out."""
    shares = 100 * table.pivot_table("share", "kernel", "method", sort=False)
    learnt = shares.loc[:, shares.max() - shares.min() > 1e-6]
    if learnt.empty:
        return note_figure("No method learnt kernel weights.")
    shown = learnt[learnt.max(axis=1).rank(method="first", ascending=False) <= 2 * MOST_ROWS]
    figure, panels = row_panels(shown.index, [1.4] * len(shown.columns), row_inches=0.14)
    look = looks(table["method"])
    for axes, (method, column) in zip(panels, shown.items(), strict=True):
        axes.barh(range(len(shown)), column, height=0.7, color=look[method]["color"])
        axes.axvline(100 / learnt[method].count(), color=INK, linewidth=0.6, linestyle=":")
        axes.set(
            xlabel=f"{label_of(method)},\nshare of weight (%)",
            xlim=(0, 1.05 * shown.max(axis=None)),
        )
    say_shown(panels[0], len(shown), len(learnt), "heaviest kernels")
    return figure
