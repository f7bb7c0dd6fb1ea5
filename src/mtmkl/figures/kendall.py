"""How alike the classifiers of two classes rank the test items (the paper's figure 1, right)."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.evaluation.relations import score_correlations
from mtmkl.figures.heatmap import draw_heatmap, square_matrix
from mtmkl.figures.style import DIVERGING, styled
from mtmkl.results.run import Run


def tabulate(run: Run) -> pd.DataFrame:
    method = run.comparison.baseline or run.comparison.method or run.methods[0]
    return score_correlations(run.board.scores[method], run.data.classes)


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``source, target, tau``."""
    matrix = square_matrix(table, "target", "source", "tau")
    return draw_heatmap(matrix, "", "", "Kendall's τ of scores", DIVERGING, centred=True)
