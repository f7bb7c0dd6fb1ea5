"""Which classes are taken for which."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mtmkl.evaluation.accuracy import confusion_shares
from mtmkl.figures.heatmap import draw_heatmap, square_matrix
from mtmkl.figures.style import styled
from mtmkl.results.run import Run
from mtmkl.tables.names import label_of


def tabulate(run: Run) -> pd.DataFrame:
    """Only the pairs that occur: most cells of a large matrix are zero."""
    classes = run.data.classes
    truth, predicted = run.data.labels.argmax(axis=1), run.tags.argmax(axis=1)
    shares = confusion_shares(truth, predicted, len(classes))
    cells = np.argwhere((shares > 0) | np.eye(len(classes), dtype=bool))
    rows = [
        (run.model.method, classes[row], classes[column], shares[row, column])
        for row, column in cells
    ]
    return pd.DataFrame(rows, columns=["method", "class", "predicted", "share"])


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``method, class, predicted, share``. A pair that is not listed never occurred."""
    matrix = square_matrix(table, "class", "predicted", "share")
    was_tested = matrix.notna().any(axis=1)
    matrix[was_tested] = matrix[was_tested].fillna(0)
    predicted = f"Class predicted by {label_of(table['method'].iloc[0])}"
    return draw_heatmap(matrix, "True class", predicted, "Share of the true class's items")
