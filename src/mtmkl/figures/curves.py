"""Each class's precision and false alarms, as its threshold falls and more of it is found."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from mtmkl.figures.style import COLOURS, GREY, PALE, legend_beside, note_figure, styled
from mtmkl.results.run import Run
from mtmkl.tables.names import label

RECALLS = np.arange(51) / 50
COLUMNS = ["class", "recall", "precision", "false_positive_rate"]


def tabulate(run: Run) -> pd.DataFrame:
    """The best precision, and the fewest false alarms, at which each recall is reached."""
    rows = []
    for name, y, scores in zip(
        run.data.classes, run.data.labels.T, run.model.predictions.T, strict=True
    ):
        positives, negatives = np.sort(-scores[y == 1]), np.sort(-scores[y == -1])
        if len(positives) and len(negatives):
            hits, alarms = (
                each.searchsorted(positives, "right") for each in (positives, negatives)
            )
            precision = np.maximum.accumulate((hits / (hits + alarms))[::-1])[::-1]
            at = (hits / len(positives)).searchsorted(RECALLS)
            rates = np.where(RECALLS > 0, alarms[at] / len(negatives), 0)
            rows += [(name, *point) for point in zip(RECALLS, precision[at], rates, strict=True)]
    return pd.DataFrame(rows, columns=COLUMNS)


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Of many classes, those with the most false alarms are named and the others are grey."""
    if table.empty:
        return note_figure("No class has both items with it and items without.")
    curves = dict(list(table.groupby("class", sort=False)))
    named = sorted(curves, key=lambda name: -curves[name]["false_positive_rate"].mean())
    named = named[: len(COLOURS)]
    figure = Figure(figsize=(4.9, 2.2))
    panels = figure.add_axes((0, 0, 0.44, 1)), figure.add_axes((0.56, 0, 0.44, 1))
    titles = {
        "recall": "Recall: share of the class found",
        "precision": "Precision: share of tags that are right",
        "false_positive_rate": "Share of the other items tagged",
    }
    pairs = ("recall", "precision"), ("false_positive_rate", "recall")
    for axes, (x, y) in zip(panels, pairs, strict=True):
        others = [np.c_[rows[x], rows[y]] for name, rows in curves.items() if name not in named]
        axes.add_collection(LineCollection(others, colors=PALE, linewidths=0.5))
        lines = [axes.plot(curves[name][x], curves[name][y])[0] for name in named]
        axes.set(xlabel=titles[x], ylabel=titles[y], xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    panels[1].plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":")
    title = f"The weakest of {len(curves):,}" if len(named) < len(curves) else None
    legend_beside(panels[1], title, lines, list(map(label, named)))
    return figure
