"""The weight that each class gives to each other's output (the paper's figure 2, right)."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.heatmap import draw_heatmap, square_matrix
from mtmkl.figures.style import styled
from mtmkl.tables.second_stage import relations

tabulate = relations


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``source, target, weight``."""
    matrix = square_matrix(table, "target", "source", "weight")
    return draw_heatmap(matrix, "Class learnt", "Output kernel used", "Mean weight β")
