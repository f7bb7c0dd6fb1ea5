"""Accuracy against training time, for more and fewer kernels."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures import lines
from mtmkl.figures.style import INK, legend_beside, note_figure, styled
from mtmkl.results.run import Run
from mtmkl.tables.multiclass import study

POINTS = 40


def tabulate(run: Run) -> pd.DataFrame:
    """Each curve's mean over splits, from when all have begun until all have ended."""
    points = study(run, "convergence", ["kernels", "seconds", "accuracy"])
    rows = []
    for (method, kernels), curve in points.groupby(["method", "kernels"]):
        splits = curve.groupby("split")
        first = max(splits["seconds"].min().max(), 1e-6)
        times = np.geomspace(first, max(curve["seconds"].max(), first), POINTS)
        each = [np.interp(times, one["seconds"], one["accuracy"]) for _, one in splits]
        mean = np.mean(each, axis=0)
        rows += [(method, kernels, *point) for point in zip(times, mean, strict=True)]
    return pd.DataFrame(rows, columns=["method", "kernels", "seconds", "accuracy"])


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``method, kernels, seconds, accuracy``."""
    if table.empty:
        return note_figure("OBSCURE was not among the methods.")
    figure, axes = lines.line_axes("CPU seconds (log scale)", lines.ACCURACY_TITLE)
    most_first = table.sort_values("kernels", ascending=False, kind="stable")
    for (method, count), rows in most_first.groupby(["method", "kernels"], sort=False):
        name = f"{count} kernel{'s' if count > 1 else ''}"
        look = {"label": f"{name}, stochastic"}
        if method == "obscure_dual":
            look = {"label": f"{name}, dual", "color": INK, "linestyle": "--"}
        axes.semilogx(rows["seconds"], 100 * rows["accuracy"], marker="o", markevery=[-1], **look)
    lines.plain_log_ticks(axes.xaxis)
    legend_beside(axes)
    return figure
