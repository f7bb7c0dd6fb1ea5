"""What the figures with one named row for each class, view or method share."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mtmkl.tables.names import label

MOST_ROWS = 40


def row_panels(
    names: Iterable[str], widths: Sequence[float], row_inches: float = 0.2
) -> tuple[Figure, list[Axes]]:
    """Panels of these widths in inches, side by side. Row 0 is on top."""
    labels = list(map(label, names))
    figure = Figure(figsize=(sum(widths), max(row_inches * len(labels), 0.6)))
    edges = {"left": 0, "right": 1, "bottom": 0, "top": 1, "wspace": 0.15}
    (panels,) = figure.subplots(
        1, len(widths), squeeze=False, width_ratios=widths, gridspec_kw=edges
    )
    for axes in panels:
        axes.set(ylim=(len(labels) - 0.4, -0.6), yticks=[])
        axes.grid(axis="x")
        axes.locator_params(axis="x", nbins=5)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    panels[0].set_yticks(range(len(labels)), labels)
    return figure, list(panels)


def draw_intervals(axes: Axes, table: pd.DataFrame, column: str, colours: np.ndarray) -> None:
    """A dot for ``column``, on a line from ``column_low`` to ``column_high``."""
    rows = np.arange(len(table))
    axes.hlines(rows, table[f"{column}_low"], table[f"{column}_high"], colours.tolist())
    axes.scatter(table[column], rows, c=colours, s=16, zorder=3)


def say_shown(axes: Axes, shown: int, total: int, which: str) -> None:
    if shown < total:
        axes.set_title(f"The {shown} of {total:,} {which}", fontsize="medium")
