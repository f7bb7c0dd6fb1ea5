"""The model's score, beside those of guessing and of a plain linear model."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from mtmkl.figures.rows import row_panels
from mtmkl.figures.style import BLUE, GREY, INK, SKY, VERMILION, styled
from mtmkl.results.measures import MEASURES
from mtmkl.results.run import LINEAR, Run

MODEL, TOGETHER = "The model", "With near-copies kept together"
COLOURS = {MODEL: BLUE, TOGETHER: VERMILION, "A linear model": SKY, "Guessing": GREY}


def tabulate(run: Run) -> pd.DataFrame:
    estimates = {MODEL: run.board.score(run.model.method)}
    if run.together and run.is_inflated:
        estimates[TOGETHER] = run.together.score(run.model.method)
    if LINEAR in run.board.scores and run.model.method != LINEAR:
        estimates["A linear model"] = run.board.score(LINEAR)
    rows = [(name, each.value, each.low, each.high) for name, each in estimates.items()]
    rows.append(("Guessing", run.board.chance, np.nan, np.nan))
    table = pd.DataFrame(rows, columns=["what", "score", "score_low", "score_high"])
    return table.assign(task=run.task)


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``what, score, score_low, score_high, task``."""
    measure, rows = MEASURES[table["task"].iloc[0]], np.arange(len(table))
    figure, (axes,) = row_panels(table["what"], [4.0], row_inches=0.28)
    least = table[["score", "score_low"]].fillna(0).clip(-1, 0).min(axis=None)
    axes.barh(rows, table["score"], 0.62, color=table["what"].map(COLOURS))
    axes.hlines(rows, table["score_low"].clip(least), table["score_high"], INK, linewidth=1)
    for row, score in table["score"].dropna().items():
        axes.text(1.02, row, measure.show(score), va="center", weight="bold")
    axes.axvline(0, color=INK, linewidth=0.6)
    axes.set(xlim=(least, 1), xlabel=f"{measure.title}; the lines are 95% intervals")
    if measure.is_share:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure
