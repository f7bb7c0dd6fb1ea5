"""Accuracy against training time, for more and fewer kernels."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.multiclass import methods
from mtmkl.figures.style import INK, note_figure, styled


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``method, kernels, seconds, accuracy``."""
    if table.empty:
        return note_figure("OBSCURE was not among the methods.")
    figure, axes = methods.line_axes("CPU seconds (log scale)", methods.ACCURACY_TITLE)
    most_first = table.sort_values("kernels", ascending=False, kind="stable")
    for (method, count), rows in most_first.groupby(["method", "kernels"], sort=False):
        name = f"{count} kernel{'s' if count > 1 else ''}"
        look = {"label": f"{name}, stochastic"}
        if method == "obscure_dual":
            look = {"label": f"{name}, dual", "color": INK, "linestyle": "--"}
        axes.semilogx(rows["seconds"], 100 * rows["accuracy"], marker="o", markevery=[-1], **look)
    methods.plain_log_ticks(axes.xaxis)
    methods.legend_beside(axes)
    return figure
