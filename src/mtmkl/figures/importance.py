"""What the score loses without each view, and what each view scores alone."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.rows import MOST_ROWS, draw_intervals, row_panels, say_shown
from mtmkl.figures.style import BLUE, GREY, INK, styled
from mtmkl.results.run import Run
from mtmkl.tables.held_out import class_scores
from mtmkl.tables.model import importance


def tabulate(run: Run) -> pd.DataFrame:
    """AP's chance level depends on the number of items, and views are judged on all of them."""
    is_ap = run.task == "multilabel"
    chance = class_scores(run)["chance_ap"].mean() if is_ap else run.board.chance
    return importance(run).assign(chance=chance)


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``view, drop, drop_low, drop_high, alone, matters, chance``."""
    shown = table.sort_values(["matters", "drop"], ascending=False, kind="stable")[:MOST_ROWS]
    colours = np.where(shown["matters"], BLUE, GREY)
    figure, (drop, alone) = row_panels(shown["view"], [3.0, 2.0])
    draw_intervals(drop, shown, "drop", colours)
    drop.axvline(0, color=INK, linewidth=0.6)
    drop.set_xlabel("Score lost without the view, with 95% interval")
    alone.barh(range(len(shown)), shown["alone"], 0.6, color=colours)
    alone.axvline(table["chance"].iloc[0], color=INK, linewidth=0.8, linestyle=":")
    alone.set_xlabel("Score of the view alone")
    say_shown(drop, len(shown), len(table), "views that are missed most")
    return figure
