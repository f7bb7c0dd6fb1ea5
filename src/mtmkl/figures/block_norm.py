"""The effect of the slides' p, the norm on the blocks of w."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures import lines
from mtmkl.figures.style import legend_beside, note_figure, styled
from mtmkl.results.run import Run
from mtmkl.tables.multiclass import means_by, study, with_p


def tabulate(run: Run) -> pd.DataFrame:
    rows = study(run, "block_norm", ["block_norm", "accuracy", "seconds", "validation_accuracy"])
    return with_p(means_by(rows, "block_norm")).drop(columns=["seconds", "splits"])


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``train_per_class, block_norm, accuracy``."""
    if table.empty:
        return note_figure("OBSCURE was not among the methods.")
    title = "p, the norm on the blocks of w (near 1: few kernels; 2: their sum)"
    figure, axes = lines.line_axes(title, lines.ACCURACY_TITLE)
    accuracy = 100 * table.pivot(index="block_norm", columns="train_per_class", values="accuracy")
    # Evenly spaced, since the values of interest crowd near 1.
    axes.set_xticks(range(len(accuracy)), [f"{norm:g}" for norm in accuracy.index])
    for size, look in lines.looks(accuracy.columns[::-1]).items():
        axes.plot(accuracy[size].to_numpy(), label=str(size), **look)
    legend_beside(axes, "Training items\na class, at most")
    return figure
