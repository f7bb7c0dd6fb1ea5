"""How often each class appears with each other (the paper's figure 1, left)."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.evaluation.relations import cooccurrence
from mtmkl.figures.heatmap import draw_heatmap, square_matrix
from mtmkl.figures.style import INK, styled
from mtmkl.results.run import Run


def tabulate(run: Run) -> pd.DataFrame:
    return cooccurrence(run.data.labels, run.data.classes)


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``class, given, probability, overall_probability``."""
    matrix = square_matrix(table, "class", "given", "probability")
    overall = table.groupby("class")["overall_probability"].first()
    matrix.insert(len(matrix), "(overall)", overall, allow_duplicates=True)
    figure = draw_heatmap(matrix, "Class", "Given class", "P(class | given)", gamma=0.5)
    figure.axes[0].axvline(len(matrix), color=INK, linewidth=0.8)
    return figure
