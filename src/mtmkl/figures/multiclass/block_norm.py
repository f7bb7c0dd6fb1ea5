"""The effect of the slides' p, the norm on the blocks of w."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.multiclass import methods
from mtmkl.figures.style import COLOURS, MARKERS, note_figure, styled


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``train_per_class, block_norm, accuracy``."""
    if table.empty:
        return note_figure("OBSCURE was not among the methods.")
    title = "p, the norm on the blocks of w (near 1: few kernels; 2: their sum)"
    figure, axes = methods.line_axes(title, methods.ACCURACY_TITLE)
    accuracy = 100 * table.pivot(index="block_norm", columns="train_per_class", values="accuracy")
    # Evenly spaced, since the values of interest crowd near 1.
    axes.set_xticks(range(len(accuracy)), [f"{norm:g}" for norm in accuracy.index])
    for index, size in enumerate(accuracy.columns[::-1]):
        colour, marker = COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]
        axes.plot(accuracy[size].to_numpy(), label=str(size), color=colour, marker=marker)
    methods.legend_beside(axes, "Training items\na class")
    return figure
