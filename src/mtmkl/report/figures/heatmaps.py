"""Class-by-class figures, with square cells that grow the figure, never the crowding."""

import re

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from mtmkl.evaluation import relations
from mtmkl.evaluation.formatting import short_name
from mtmkl.report.figures import style
from mtmkl.report.figures.style import INK, MOST_ROWS
from mtmkl.tables import second_stage
from mtmkl.tables.run import Run, method_title

# Inches.
PREFERRED_SIDE, SMALLEST_CELL, LARGEST_CELL = 4.0, 0.14, 0.55
SMALLEST_CELL_WITH_NUMBER = 0.39
MOST_SHOWN_WHOLE = 110


def cooccurrence(run: Run) -> pd.DataFrame:
    """The paper's figure 1, left."""
    return relations.cooccurrence(run.data.labels, run.data.classes)


def draw_cooccurrence(table: pd.DataFrame) -> Figure:
    matrix = _square_matrix(table, "class", "given", "probability")
    overall = table.groupby("class")["overall_probability"].first()
    matrix.insert(len(matrix), "(overall)", overall, allow_duplicates=True)
    figure = _heatmap(matrix, "Class", "Given class", "P(class | given)", gamma=0.5)
    figure.axes[0].axvline(len(matrix), color=INK, linewidth=0.8)
    return figure


def kendall(run: Run) -> pd.DataFrame:
    """The paper's figure 1, right."""
    method = run.comparison.baseline or run.comparison.method or run.methods[0]
    return relations.score_correlations(run.board.scores[method], run.data.classes)


def draw_kendall(table: pd.DataFrame) -> Figure:
    matrix = _square_matrix(table, "target", "source", "tau")
    return _heatmap(matrix, "", "", "Kendall's τ of scores", style.DIVERGING, centred=True)


beta = second_stage.relations  # the paper's figure 2, right


def draw_beta(table: pd.DataFrame) -> Figure:
    matrix = _square_matrix(table, "target", "source", "weight")
    return _heatmap(matrix, "Class learnt", "Output kernel used", "Mean weight β")


def confusion(run: Run) -> pd.DataFrame:
    """Only the diagonal and the pairs that occur: most cells of a large matrix are zero."""
    classes = np.array(run.data.classes, object)
    labels = run.task.predicted_labels(run.model.scores, run.model.predictions)
    counts = np.zeros((len(classes), len(classes)))
    np.add.at(counts, (run.tested.labels.argmax(axis=1), labels.argmax(axis=1)), 1)
    true, predicted = np.nonzero(counts + np.eye(len(classes)))
    fractions = pd.Series(counts[true, predicted]) / counts.sum(axis=1)[true]
    pairs = {"class": classes[true], "predicted": classes[predicted]}
    return pd.DataFrame({"method": run.model.method, **pairs, "share": fractions})


def draw_confusion(table: pd.DataFrame) -> Figure:
    """A pair that is not listed never occurred."""
    matrix = _square_matrix(table, "class", "predicted", "share")
    was_tested = matrix.notna().any(axis=1)
    matrix[was_tested] = matrix[was_tested].fillna(0)
    predicted = f"Class predicted by {method_title(table['method'].iloc[0])}"
    return _heatmap(matrix, "True class", predicted, "Fraction of the true class's samples")


def _square_matrix(table: pd.DataFrame, rows: str, columns: str, values: str) -> pd.DataFrame:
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


def _heatmap(
    matrix: pd.DataFrame,
    row_title: str,
    column_title: str,
    scale_title: str,
    colours: str = style.SEQUENTIAL,
    centred: bool = False,
    gamma: float = 1.0,
) -> Figure:
    """Draw a matrix, with missing cells in grey.

    The scale starts at zero or is centred on it. A ``gamma`` below 1 spreads the small values.
    """
    n_rows, n_columns = matrix.shape
    cell = float(np.clip(PREFERRED_SIDE / n_rows, SMALLEST_CELL, LARGEST_CELL))
    width, height = cell * n_columns, cell * n_rows
    figure, axes = style.new_axes(width, height)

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
            text = f"{value * 10**power:z.{0 if power else 2}f}".replace("-", "−")
            colour = "white" if (abs(value) / limit) ** gamma > 0.66 else INK
            size = style.FONT_POINTS - 1
            axes.text(column + 0.5, row + 0.5, text, color=colour, size=size, **style.CENTRED)

    axes.set_xticks(np.arange(n_columns) + 0.5, map(short_name, matrix.columns), rotation=90)
    axes.set_yticks(np.arange(n_rows) + 0.5, map(short_name, matrix.index))
    axes.set(xlabel=column_title, ylabel=row_title, ylim=(n_rows, 0), frame_on=False)
    axes.tick_params(length=0)
    style.say_shown(axes, n_rows, matrix.attrs.get("classes", 0), "classes with the largest cells")

    bar_length = min(1, PREFERRED_SIDE / height)
    bar = figure.add_axes((1 + 0.15 / width, 1 - bar_length, 0.12 / width, bar_length))
    figure.colorbar(mesh, cax=bar, label=scale_title)
    bar.set_frame_on(False)
    return figure


def _reading_order(name: str) -> tuple[str, str]:
    """Alphabetical in any case, with 2 before 10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()), name
