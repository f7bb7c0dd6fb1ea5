"""A regression's predictions against the true values."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.style import BLUE, GREY, styled
from mtmkl.results.run import Run
from mtmkl.tables.held_out import class_scores
from mtmkl.tables.names import label

MOST_TARGETS, MOST_POINTS, PER_ROW = 6, 1000, 3
PANEL, GAP = 1.55, 0.55  # inches


def tabulate(run: Run) -> pd.DataFrame:
    """Targets evenly spaced from the best to the worst, each with a sample of its items."""
    ranked = class_scores(run).query("items > 0").sort_values("r2", ascending=False)
    places = np.linspace(0, len(ranked) - 1, min(len(ranked), MOST_TARGETS)).round().astype(int)
    shuffled, panels = np.random.default_rng(0).permutation(len(run.data.items)), []
    for column, target in ranked.iloc[places].iterrows():
        truth, prediction = (
            run.data.labels[shuffled, column],
            run.model.predictions[shuffled, column],
        )
        points = pd.DataFrame({"class": target["class"], "truth": truth, "prediction": prediction})
        panels.append(points.dropna()[:MOST_POINTS].assign(r2=target["r2"]))
    return pd.concat(panels)


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``class, truth, prediction, r2``."""
    targets = table.groupby("class", sort=False)
    columns, rows = min(len(targets), PER_ROW), -(-len(targets) // PER_ROW)
    width, height = (PANEL + GAP) * columns, (PANEL + GAP) * rows
    figure = Figure(figsize=(width, height))
    for place, (name, points) in enumerate(targets):
        row, column = divmod(place, PER_ROW)
        corner = column / columns, 1 - (row + 1) / rows
        axes = figure.add_axes((*corner, PANEL / width, PANEL / height))
        axes.scatter(points["truth"], points["prediction"], 7, BLUE, alpha=0.6, linewidths=0)
        ends = points["truth"].agg(["min", "max"])
        axes.plot(ends, ends, color=GREY, linewidth=0.8, linestyle=":")
        axes.set_title(f"{label(name, 18)}: R² {points['r2'].iloc[0]:z.2f}", fontsize="medium")
        axes.locator_params(nbins=4)
        axes.set_xlabel("True value" if place >= len(targets) - columns else "")
        axes.set_ylabel("" if column else "Prediction")
    return figure
