"""Accuracy against training size."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.multiclass import methods
from mtmkl.figures.style import styled


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``method, train_per_class, accuracy, accuracy_sd``."""
    figure, axes = methods.line_axes(methods.SIZE_TITLE, methods.ACCURACY_TITLE)
    for method, rows in table.groupby("method", sort=False):
        spread = 100 * rows["accuracy_sd"] if rows["accuracy_sd"].notna().all() else None
        line = rows["train_per_class"], 100 * rows["accuracy"]
        axes.errorbar(*line, spread, elinewidth=0.7, capsize=1.5, **methods.look(method))
    axes.set_xticks(table["train_per_class"].unique())
    methods.legend_beside(axes)
    return figure
