"""Training time against training size."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.multiclass import methods
from mtmkl.figures.style import styled


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``method, train_per_class, seconds``."""
    figure, axes = methods.line_axes(methods.SIZE_TITLE, "CPU seconds for one fit (log scale)")
    for method, rows in table.groupby("method", sort=False):
        axes.semilogy(rows["train_per_class"], rows["seconds"], **methods.look(method))
    axes.set_xticks(table["train_per_class"].unique())
    methods.plain_log_ticks(axes.yaxis)
    methods.legend_beside(axes)
    return figure
