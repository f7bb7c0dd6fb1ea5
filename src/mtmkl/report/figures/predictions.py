"""How good the held-out predictions are: curves, calibration, and errors in values."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from mtmkl.evaluation.formatting import short_name
from mtmkl.report.figures import style
from mtmkl.report.figures.style import BLUE, PALE
from mtmkl.tables.model import class_scores
from mtmkl.tables.run import Run

RECALLS = np.arange(51) / 50
BINS = 10
MOST_TARGETS, MOST_POINTS, PER_ROW = 6, 1000, 3
PANEL, GAP = 1.55, 0.55  # inches


def curves(run: Run) -> pd.DataFrame:
    """The best precision, and the fewest false positives, at which each recall is reached."""
    rows = []
    columns = zip(run.tested.classes, run.tested.labels.T, run.model.predictions.T, strict=True)
    for name, y, scores in columns:
        positives, negatives = np.sort(-scores[y == 1]), np.sort(-scores[y == -1])
        if len(positives) and len(negatives):
            hits = positives.searchsorted(positives, "right")
            false = negatives.searchsorted(positives, "right")
            precision = np.maximum.accumulate((hits / (hits + false))[::-1])[::-1]
            at = (hits / len(positives)).searchsorted(RECALLS)
            rates = np.where(RECALLS > 0, false[at] / len(negatives), 0)
            rows += [(name, *point) for point in zip(RECALLS, precision[at], rates, strict=True)]
    return pd.DataFrame(rows, columns=["class", "recall", "precision", "false_positive_rate"])


def draw_curves(table: pd.DataFrame) -> Figure:
    """Of many classes, those with the most false positives are named and the others are grey."""
    curves = dict(list(table.groupby("class", sort=False)))
    named = sorted(curves, key=lambda name: -curves[name]["false_positive_rate"].mean())
    named = named[: len(style.COLOURS)]
    figure = Figure(figsize=(4.9, 2.2))
    panels = figure.add_axes((0, 0, 0.44, 1)), figure.add_axes((0.56, 0, 0.44, 1))
    titles = {
        "recall": "Recall (true positive rate)",
        "precision": "Precision",
        "false_positive_rate": "False positive rate",
    }
    pairs = ("recall", "precision"), ("false_positive_rate", "recall")
    for axes, (x, y) in zip(panels, pairs, strict=True):
        others = [np.c_[rows[x], rows[y]] for name, rows in curves.items() if name not in named]
        axes.add_collection(LineCollection(others, colors=PALE, linewidths=0.5))
        lines = [axes.plot(curves[name][x], curves[name][y])[0] for name in named]
        axes.set(xlabel=titles[x], ylabel=titles[y], xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    panels[1].plot([0, 1], [0, 1], **style.DOTTED)
    title = f"The weakest of {len(curves):,}" if len(named) < len(curves) else None
    style.legend_beside(panels[1], title, lines, list(map(short_name, named)))
    return figure


def calibration(run: Run) -> pd.DataFrame:
    counted = run.task.checked_for_calibration(run.tested.labels, run.model)
    probabilities, observed = run.model.predictions[counted], run.tested.labels[counted] == 1
    cells = pd.DataFrame({"probability": probabilities, "observed": observed})
    bins = cells.groupby(np.minimum(cells["probability"] * BINS // 1, BINS - 1))
    return bins.mean().assign(count=bins.size()).reset_index(drop=True)


def draw_calibration(table: pd.DataFrame) -> Figure:
    figure, axes = style.new_axes(2.2, 2.2, xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
    axes.plot([0, 1], [0, 1], **style.DOTTED)
    # Wilson's interval, which also holds for a bin of few samples.
    observed, widening = table["observed"], 1.96**2 / table["count"]
    centre = (observed + widening / 2) / (1 + widening)
    margin = np.sqrt(widening * observed * (1 - observed) + widening**2 / 4) / (1 + widening)
    axes.vlines(table["probability"], centre - margin, centre + margin, BLUE, linewidth=0.7)
    axes.plot(table["probability"], observed, "o", color=BLUE)
    axes.set(xlabel="Predicted probability", ylabel="Observed frequency")
    axes.grid()
    return figure


def errors(run: Run) -> pd.DataFrame:
    """Targets evenly spaced from the best to the worst, each with a subsample of its samples."""
    ranked = class_scores(run).query("items > 0").sort_values("r2", ascending=False)
    places = np.linspace(0, len(ranked) - 1, min(len(ranked), MOST_TARGETS)).round().astype(int)
    shuffled, panels = np.random.default_rng(0).permutation(len(run.tested.samples)), []
    for column, target in ranked.iloc[places].iterrows():
        truth = run.tested.labels[shuffled, column]
        prediction = run.model.predictions[shuffled, column]
        points = pd.DataFrame({"class": target["class"], "truth": truth, "prediction": prediction})
        panels.append(points.dropna()[:MOST_POINTS].assign(r2=target["r2"]))
    return pd.concat(panels)


def draw_errors(table: pd.DataFrame) -> Figure:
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
        axes.plot(ends, ends, **style.DOTTED)
        axes.set_title(f"{short_name(name, 18)}: R² {points['r2'].iloc[0]:z.2f}", fontsize="medium")
        axes.locator_params(nbins=4)
        axes.set_xlabel("True value" if place >= len(targets) - columns else "")
        axes.set_ylabel("" if column else "Prediction")
    return figure
