"""The strongest relations between classes, as a directed graph (the paper's figure 3, left)."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrow, FancyBboxPatch, Patch

from mtmkl.evaluation.formatting import short_name
from mtmkl.evaluation.relations import strongest
from mtmkl.report.figures import style
from mtmkl.report.figures.graph_layout import BOX_HEIGHT, lay_out
from mtmkl.report.figures.style import BLUE, INK, PALE, VERMILION
from mtmkl.tables.run import Run
from mtmkl.tables.second_stage import relation_checks, relations

# Inches.
PADDING = 0.2
THICKEST_SHAFT, THINNEST_SHAFT = 0.036, 0.006
HEAD_LENGTH, HEAD_OVERHANG = 0.11, 0.065
COLOUR_OF_KIND = {"A raises B": BLUE, "A lowers B": VERMILION, "not reliable": PALE}


def relation_graph(run: Run) -> pd.DataFrame:
    edges = strongest(relations(run), run.settings["relations"])
    if run.relation_checks:
        return edges.merge(relation_checks(run)[["source", "target", "effect", "reliable"]])
    return edges


def draw_relation_graph(table: pd.DataFrame) -> Figure:
    """Every row becomes an arrow from source to target.

    With ``effect`` and ``reliable`` too, the arrows show their sign and whether they hold up.
    """
    edges = list(zip(table["source"], table["target"], strict=True))
    widths = {name: style.text_width(short_name(name)) + PADDING for edge in edges for name in edge}
    layout = lay_out(widths, edges, style.PAGE_WIDTH)

    figure, axes = style.new_axes(layout.width, layout.height)
    axes.set(xlim=(0, layout.width), ylim=(layout.height, 0))
    axes.set_axis_off()
    for name, (x, y) in layout.centres.items():
        corner = (x - widths[name] / 2, y - BOX_HEIGHT / 2)
        rounded = "round,pad=0,rounding_size=0.06"
        box = FancyBboxPatch(corner, widths[name], BOX_HEIGHT, boxstyle=rounded)
        box.set(facecolor="#E3EFF8", edgecolor=BLUE, linewidth=0.7)
        axes.add_patch(box)
        axes.text(x, y, short_name(name), ha="center", va="center_baseline")

    weights = table["weight"].to_numpy()
    shafts = np.maximum(THICKEST_SHAFT * weights / weights.max(), THINNEST_SHAFT)
    colours, kinds = np.full(len(table), INK), {}
    if "reliable" in table:
        colours = np.where(table["reliable"], np.where(table["effect"] > 0, BLUE, VERMILION), PALE)
        kinds = COLOUR_OF_KIND
    for (tail, tip), shaft, colour in zip(layout.arrows, shafts, colours, strict=True):
        head = {"head_width": shaft + HEAD_OVERHANG, "head_length": HEAD_LENGTH}
        arrow = FancyArrow(*tail, *(tip - tail), width=shaft, length_includes_head=True, **head)
        axes.add_patch(arrow).set(facecolor=colour, linewidth=0)
        if colour == VERMILION:  # for readers without colour
            disc = {"boxstyle": "circle,pad=0.05", "facecolor": "white", "edgecolor": VERMILION}
            x, y = (tail + tip) / 2
            axes.text(x, y, "−", color=VERMILION, bbox=disc, **style.CENTRED)

    extremes = {
        f"β = {weights[row]:.2g}": shafts[row] for row in (weights.argmax(), weights.argmin())
    }
    lines = [Line2D([], [], color=INK, linewidth=72 * shaft) for shaft in extremes.values()]
    axes.legend(
        [*lines, *(Patch(facecolor=colour) for colour in kinds.values())],
        [*extremes, *kinds],
        title="A → B: B uses the output of A",
        ncols=3 if kinds else 2,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
    )
    return figure
