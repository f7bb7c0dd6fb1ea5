"""Which classes are taken for which."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.heatmap import draw_heatmap, square_matrix
from mtmkl.figures.multiclass.methods import METHOD_LABELS
from mtmkl.figures.style import styled


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``method, class, predicted, share``. A pair that is not listed never occurred."""
    matrix = square_matrix(table, "class", "predicted", "share")
    was_tested = matrix.notna().any(axis=1)
    matrix[was_tested] = matrix[was_tested].fillna(0)
    predicted = f"Class predicted by {METHOD_LABELS[table['method'].iloc[0]]}"
    return draw_heatmap(matrix, "True class", predicted, "Share of the true class's test items")
