"""Whether the model is right as often as its probabilities say."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.style import BLUE, GREY, styled
from mtmkl.results.run import Run

BINS = 10


def tabulate(run: Run) -> pd.DataFrame:
    """Of an item with one class, only the best guess counts: the rest are mostly near 0."""
    truth = run.data.labels
    counted = (truth != 0) & (run.tags | (run.task == "multilabel"))
    cells = pd.DataFrame(
        {"predicted": run.model.predictions[counted], "observed": truth[counted] == 1}
    )
    bins = cells.groupby(np.minimum(cells["predicted"] * BINS // 1, BINS - 1))
    table = bins.mean().assign(count=bins.size()).reset_index(drop=True)
    return table.rename(columns={"predicted": "probability"})


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``probability, observed, count``."""
    figure = Figure(figsize=(2.2, 2.2))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":")
    # Wilson's interval, which stays honest for a bin of few items.
    share, widening = table["observed"], 1.96**2 / table["count"]
    centre = (share + widening / 2) / (1 + widening)
    reach = np.sqrt(widening * share * (1 - share) + widening**2 / 4) / (1 + widening)
    axes.vlines(table["probability"], centre - reach, centre + reach, BLUE, linewidth=0.7)
    axes.plot(table["probability"], share, "o", color=BLUE)
    axes.set(xlabel="Probability that the model gave", ylabel="Share that was true")
    axes.grid()
    return figure
