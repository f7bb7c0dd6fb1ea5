"""The images whose rank the second stage mended most (the paper's figure 3, right)."""

import pandas as pd
from matplotlib.figure import Figure

from mtmkl.evaluation.rank_shifts import largest_shifts
from mtmkl.figures.gallery import PER_ROW, Images, draw_gallery
from mtmkl.figures.style import BLUE, VERMILION, note_figure, styled
from mtmkl.results.run import Run
from mtmkl.tables.names import label
from mtmkl.tables.second_stage import rankings, shown_pairs

ROW_OF_TRUTH = {
    "present": ("present, and ranked higher", BLUE),
    "absent": ("absent, and ranked lower", VERMILION),
}


def tabulate(run: Run) -> pd.DataFrame:
    """From the first split alone, so that no image is shown twice in a row."""
    targets = list(dict.fromkeys(target for _, target in shown_pairs(run)))
    return largest_shifts(rankings(run)[0], run.data.classes, targets, PER_ROW)


@styled
def draw(table: pd.DataFrame, images: Images) -> Figure:
    """Columns: ``class, truth, image, baseline_rank, rank``. ``images`` has each one's pixels."""
    if table.empty:
        return note_figure("No image moved in the right direction.")
    rows = []
    for (name, truth), examples in table.groupby(["class", "truth"], sort=False):
        words, colour = ROW_OF_TRUTH[truth]
        shown = [
            (images[each.image], f"{each.baseline_rank:,.0f} → {each.rank:,.0f}")
            for each in examples.itertuples()
        ]
        rows.append((f"{label(name)}: {words}", colour, shown))
    return draw_gallery(rows)
