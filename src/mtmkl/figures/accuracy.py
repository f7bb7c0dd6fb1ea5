"""Accuracy against training size."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures import lines
from mtmkl.figures.style import legend_beside, styled
from mtmkl.results.run import Run
from mtmkl.tables.multiclass import mean_accuracy
from mtmkl.tables.names import label_of


def tabulate(run: Run) -> pd.DataFrame:
    return mean_accuracy(run)[["method", "train_per_class", "accuracy", "accuracy_sd"]]


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``method, train_per_class, accuracy, accuracy_sd``."""
    figure, axes = lines.line_axes(lines.SIZE_TITLE, lines.ACCURACY_TITLE)
    looks = lines.looks(table["method"])
    for method, rows in table.groupby("method", sort=False):
        spread = 100 * rows["accuracy_sd"] if rows["accuracy_sd"].notna().all() else None
        line = rows["train_per_class"], 100 * rows["accuracy"]
        axes.errorbar(
            *line, spread, elinewidth=0.7, capsize=1.5, label=label_of(method), **looks[method]
        )
    axes.set_xticks(table["train_per_class"].unique())
    legend_beside(axes)
    return figure
