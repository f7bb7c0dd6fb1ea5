"""Training time against training size."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures import lines
from mtmkl.figures.style import legend_beside, styled
from mtmkl.results.run import Run
from mtmkl.tables.multiclass import mean_accuracy
from mtmkl.tables.names import label_of


def tabulate(run: Run) -> pd.DataFrame:
    return mean_accuracy(run)[["method", "train_per_class", "seconds"]]


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``method, train_per_class, seconds``."""
    figure, axes = lines.line_axes(lines.SIZE_TITLE, "CPU seconds for one fit (log scale)")
    looks = lines.looks(table["method"])
    for method, rows in table.groupby("method", sort=False):
        axes.semilogy(
            rows["train_per_class"], rows["seconds"], label=label_of(method), **looks[method]
        )
    axes.set_xticks(table["train_per_class"].unique())
    lines.plain_log_ticks(axes.yaxis)
    legend_beside(axes)
    return figure
