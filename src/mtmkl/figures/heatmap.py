"""What the class-by-class figures share: square cells that grow the figure, never the crowding."""

import re

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from mtmkl.figures.rows import MOST_ROWS, say_shown
from mtmkl.figures.style import FONT_POINTS, INK, SEQUENTIAL
from mtmkl.tables.names import label

# Inches.
PREFERRED_SIDE, SMALLEST_CELL, LARGEST_CELL = 4.0, 0.14, 0.55
SMALLEST_CELL_WITH_NUMBER = 0.39
MOST_SHOWN_WHOLE = 110


def square_matrix(table: pd.DataFrame, rows: str, columns: str, values: str) -> pd.DataFrame:
    """Spread a table of ordered pairs into a matrix, with the classes in alphabetical order.

    Of very many classes, only those of the largest cells off the diagonal are kept.
    """
    classes = names = table[rows].unique()
    if len(names) > MOST_SHOWN_WHOLE:
        strength = table[values].abs().where(table[rows] != table[columns], 0).fillna(0)
        strongest = table.loc[strength.nlargest(MOST_ROWS**2).index, [rows, columns]]
        classes = pd.unique(strongest.to_numpy().ravel())[:MOST_ROWS]
    classes = sorted(classes, key=_reading_order)
    matrix = table[table[rows].isin(classes)].pivot(index=rows, columns=columns, values=values)
    matrix = matrix.reindex(index=classes, columns=classes)
    matrix.attrs["classes"] = len(names)
    return matrix


def draw_heatmap(
    matrix: pd.DataFrame,
    row_title: str,
    column_title: str,
    scale_title: str,
    colours: str = SEQUENTIAL,
    centred: bool = False,
    gamma: float = 1.0,
) -> Figure:
    """Draw a matrix, with missing cells in grey.

    The scale starts at zero or is centred on it. A ``gamma`` below 1 spreads the small values.
    """
    n_rows, n_columns = matrix.shape
    cell = float(np.clip(PREFERRED_SIDE / n_rows, SMALLEST_CELL, LARGEST_CELL))
    width, height = cell * n_columns, cell * n_rows
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((0, 0, 1, 1))

    values = np.ma.masked_invalid(matrix.to_numpy(dtype=float))
    limit = float(abs(values).max()) or 1.0
    mesh = axes.pcolormesh(
        values,
        cmap=colormaps[colours].with_extremes(bad="#D5D5D5"),
        norm=PowerNorm(gamma, vmin=-limit if centred else 0, vmax=limit),
        edgecolors="white",
        linewidth=0.4,
    )
    # The largest value gets two digits that are not zero, in thousandths if it must.
    power = 0 if limit >= 0.1 else 1 - int(np.floor(np.log10(limit)))
    if cell >= SMALLEST_CELL_WITH_NUMBER:
        if power:
            axes.set_title(f"Numbers are in units of {10**-power:g}", fontsize="medium")
        for (row, column), value in np.ma.ndenumerate(values):
            axes.text(
                column + 0.5,
                row + 0.5,
                f"{value * 10**power:z.{0 if power else 2}f}".replace("-", "−"),
                color="white" if (abs(value) / limit) ** gamma > 0.66 else INK,
                fontsize=FONT_POINTS - 1,
                ha="center",
                va="center",
            )

    axes.set_xticks(np.arange(n_columns) + 0.5, map(label, matrix.columns), rotation=90)
    axes.set_yticks(np.arange(n_rows) + 0.5, map(label, matrix.index))
    axes.set(xlabel=column_title, ylabel=row_title, ylim=(n_rows, 0), frame_on=False)
    axes.tick_params(length=0)
    say_shown(axes, n_rows, matrix.attrs.get("classes", 0), "classes with the largest cells")

    bar_share = min(1, PREFERRED_SIDE / height)
    bar = figure.add_axes((1 + 0.15 / width, 1 - bar_share, 0.12 / width, bar_share))
    figure.colorbar(mesh, cax=bar, label=scale_title)
    bar.set_frame_on(False)
    return figure


def _reading_order(name: str) -> tuple[str, str]:
    """Alphabetical in any case, with 2 before 10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()), name
