"""The strongest relations between classes, as a directed graph (the paper's figure 3, left)."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrow, FancyBboxPatch, Patch

from mtmkl.evaluation.relations import strongest
from mtmkl.figures.graph_layout import BOX_HEIGHT, lay_out
from mtmkl.figures.style import (
    BLUE,
    INK,
    PAGE_WIDTH,
    PALE,
    VERMILION,
    note_figure,
    styled,
    text_width,
)
from mtmkl.results.run import Run
from mtmkl.tables.names import label
from mtmkl.tables.second_stage import relation_checks, relations

# Inches.
PADDING = 0.2
THICKEST_SHAFT, THINNEST_SHAFT = 0.036, 0.006
HEAD_LENGTH, HEAD_OVERHANG = 0.11, 0.065
KINDS = {"A raises B": (True, True), "A lowers B": (True, False), "not reliable": (False, True)}


def tabulate(run: Run) -> pd.DataFrame:
    edges = strongest(relations(run), run.settings["relations"])
    if run.relation_checks:
        return edges.merge(relation_checks(run)[["source", "target", "effect", "reliable"]])
    return edges


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Columns: ``source, target, weight``. Every row becomes an arrow from source to target.

    With ``effect`` and ``reliable`` too, the arrows show their sign and whether they hold up.
    """
    if table.empty:
        return note_figure("No class uses the output of another.")
    edges = list(zip(table["source"], table["target"], strict=True))
    widths = {name: text_width(label(name)) + PADDING for edge in edges for name in edge}
    layout = lay_out(widths, edges, PAGE_WIDTH)

    figure = Figure(figsize=(layout.width, layout.height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, layout.width), ylim=(layout.height, 0))
    axes.set_axis_off()
    for name, (x, y) in layout.centres.items():
        corner = (x - widths[name] / 2, y - BOX_HEIGHT / 2)
        rounded = "round,pad=0,rounding_size=0.06"
        box = FancyBboxPatch(corner, widths[name], BOX_HEIGHT, boxstyle=rounded)
        box.set(facecolor="#E3EFF8", edgecolor=BLUE, linewidth=0.7)
        axes.add_patch(box)
        axes.text(x, y, label(name), ha="center", va="center_baseline")

    weights = table["weight"].to_numpy()
    shafts = np.maximum(THICKEST_SHAFT * weights / weights.max(), THINNEST_SHAFT)
    is_checked = "reliable" in table
    for (tail, tip), shaft, row in zip(layout.arrows, shafts, table.itertuples(), strict=True):
        head = {"head_width": shaft + HEAD_OVERHANG, "head_length": HEAD_LENGTH}
        arrow = FancyArrow(*tail, *(tip - tail), width=shaft, length_includes_head=True, **head)
        arrow.set(facecolor=INK, linewidth=0)
        if is_checked:
            arrow.set_facecolor(_colour(row.reliable, row.effect > 0))
        if is_checked and row.reliable and row.effect < 0:  # for readers without colour
            disc = {"boxstyle": "circle,pad=0.05", "facecolor": "white", "edgecolor": VERMILION}
            x, y = (tail + tip) / 2
            axes.text(x, y, "−", ha="center", va="center", color=VERMILION, bbox=disc)
        axes.add_patch(arrow)

    extremes = {
        f"β = {weights[row]:.2g}": shafts[row] for row in (weights.argmax(), weights.argmin())
    }
    samples = [Line2D([], [], color=INK, linewidth=72 * shaft) for shaft in extremes.values()]
    kinds = KINDS if is_checked else {}
    axes.legend(
        [*samples, *(Patch(facecolor=_colour(*kind)) for kind in kinds.values())],
        [*extremes, *kinds],
        title="A → B: B uses the output of A",
        ncols=3 if is_checked else 2,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
    )
    return figure


def _colour(is_reliable: bool, raises: bool) -> str:
    return (BLUE if raises else VERMILION) if is_reliable else PALE
