"""The samples along the principal axes of the model's kernel, by label and by batch."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mtmkl.evaluation.formatting import short_name
from mtmkl.report.figures import style
from mtmkl.tables.run import Run

SIDE, LEGEND = 2.1, 1.4  # inches
OTHERS = "others"


def sample_map(run: Run) -> pd.DataFrame:
    """With several labels a sample has its rarest; a regression shows its first target."""
    assert run.sample_map is not None
    data, (x, y) = run.data.only(run.sample_map.rows), run.sample_map.points.T
    table = pd.DataFrame({"item": data.samples, "x": x, "y": y})
    if run.task.has_classes:
        rarity = (data.labels == 1) / (1 + (run.data.labels == 1).sum(axis=0))
        names = np.array(data.classes, object)[rarity.argmax(axis=1)]
        table["class"] = np.where(rarity.any(axis=1), names, None)
    else:
        values = run.task.truth_columns(data.labels[:, 0])["truth"]
        table = table.assign(target=data.classes[0], value=np.asarray(values, float))
    if data.levels is not None:
        columns = [own["column"] for own in data.annotations]
        named = [own["column"] for own in run.confounders if own["column"] in columns]
        if data.batches is not None or named:
            at = 0 if data.batches is not None else columns.index(named[0])
            levels = np.array(data.annotations[at]["levels"], object)
            table = table.assign(column=columns[at], batch=levels[data.levels[:, at]])
    return table


def draw_sample_map(table: pd.DataFrame) -> Figure:
    count = 1 + ("batch" in table)
    figure = Figure(figsize=((SIDE + LEGEND) * count, SIDE))
    width = SIDE / (SIDE + LEGEND) / count
    panels = [figure.add_axes((at / count, 0, width, 1)) for at in range(count)]
    for axes in panels:
        axes.set(xticks=[], yticks=[], xlabel="Component 1", ylabel="Component 2")
    if "class" in table:
        _by_level(panels[0], table, table["class"], "Label")
    else:
        dots = panels[0].scatter(table["x"], table["y"], 9, table["value"], linewidths=0)
        bar = panels[0].inset_axes((1.04, 0.1, 0.04, 0.8))
        figure.colorbar(dots, bar, label=short_name(table["target"].iloc[0], 24))
    if "batch" in table:
        _by_level(panels[1], table, table["batch"], short_name(table["column"].iloc[0], 16))
    return figure


def _by_level(axes: Axes, table: pd.DataFrame, levels: pd.Series, title: str) -> None:
    """The commonest levels have colours, and the rarer of those lie on top."""
    named = levels.value_counts().index[: len(style.COLOURS)]
    kinds = [(name, levels == name, look) for name, look in style.looks(named).items()]
    if (rest := ~levels.isin(named)).any():
        kinds.append((OTHERS, rest, {"color": style.PALE, "zorder": 0}))
    dots = [
        axes.scatter(table["x"][own], table["y"][own], 9, linewidths=0, alpha=0.8, **look)
        for _, own, look in kinds
    ]
    style.legend_beside(axes, title, dots, [short_name(name, 16) for name, *_ in kinds])
