"""How alike the classifiers of two classes rank the test items (the paper's figure 1, right)."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.heatmap import draw_heatmap, square_matrix
from mtmkl.figures.style import DIVERGING, styled


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``source, target, tau``."""
    matrix = square_matrix(table, "target", "source", "tau")
    return draw_heatmap(matrix, "", "", "Kendall's τ of scores", DIVERGING, centred=True)
