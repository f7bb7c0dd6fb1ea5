"""The share of the weight that each method gives to each kernel."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.multiclass import methods
from mtmkl.figures.style import INK, label, note_figure, styled

ROW_INCHES, PANEL_INCHES = 0.14, 1.4


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``method, kernel, share``."""
    learnt = table[table["method"] != "average"].groupby("method", sort=False)
    if not len(learnt):
        return note_figure("No method learnt kernel weights.")
    kernels = table["kernel"].unique()
    figure = Figure(figsize=(PANEL_INCHES * len(learnt), max(ROW_INCHES * len(kernels), 0.7)))
    edges = {"left": 0, "right": 1, "bottom": 0, "top": 1, "wspace": 0.15}
    (panels,) = figure.subplots(
        1, len(learnt), sharex=True, sharey=True, squeeze=False, gridspec_kw=edges
    )
    for axes, (method, rows) in zip(panels, learnt, strict=True):
        look = methods.look(method)
        shares = rows.set_index("kernel")["share"][kernels]
        axes.barh(range(len(kernels)), 100 * shares, height=0.7, color=look["color"])
        axes.axvline(100 / len(kernels), color=INK, linewidth=0.6, linestyle=":")
        axes.set_title(look["label"], fontsize="medium")
        axes.set_xlabel("Share of weight (%)")
        axes.grid(axis="x")
        axes.tick_params(axis="y", length=0)
    panels[0].set_yticks(range(len(kernels)), map(label, kernels))
    panels[0].set_ylim(len(kernels) - 0.4, -0.6)
    return figure
