"""The relation graph of the page, in which every class can be chosen."""

import unicodedata
from dataclasses import dataclass

import pandas as pd

from mtmkl.evaluation.relations import strongest
from mtmkl.figures.graph_layout import BOX_HEIGHT, lay_out
from mtmkl.report.blocks import Element, Table
from mtmkl.tables.names import label

UNITS_PER_INCH = 100  # of the SVG, whose text is 12 units high
WIDTH_INCHES = 4.4  # narrow enough to read on a phone
LONGEST_LABEL, MOST_SOURCES, MOST_NODES = 22, 8, 40
WEIGHT = "{:.3g}".format


@dataclass(frozen=True)
class Node:
    name: str
    label: str
    x: float
    y: float
    width: float
    height: float
    uses: Table


@dataclass(frozen=True)
class Arrow:
    target: int
    points: list[float]
    thickness: float
    is_doubtful: bool
    lowers: bool


@dataclass(frozen=True)
class Graph(Element):
    nodes: list[Node]
    arrows: list[Arrow]
    width: float
    height: float

    @classmethod
    def of(cls, relations: pd.DataFrame, drawn: pd.DataFrame) -> "Graph":
        """Both tables have ``source, target, weight``. Only the rows of ``drawn`` get an arrow.

        If the relations were checked, ``drawn`` also has ``effect`` and ``reliable``.
        """
        edges = list(zip(drawn["source"], drawn["target"], strict=True))
        # In the printed figure's order, so that the two look alike; then the unconnected classes.
        connected = [name for edge in edges for name in edge]
        classes = sorted(relations["target"].unique())
        names = list(dict.fromkeys(connected + classes * (len(classes) <= MOST_NODES)))
        widths = {name: _box_width(label(name, LONGEST_LABEL)) for name in names}
        layout = lay_out(widths, edges, WIDTH_INCHES)

        nodes = []
        for name in names:
            inches = (*layout.centres[name], widths[name], BOX_HEIGHT)
            x, y, width, height = map(_units, inches)
            nodes.append(
                Node(name, label(name, LONGEST_LABEL), x, y, width, height, _uses(relations, name))
            )
        thickness = 0.6 + 2.2 * drawn["weight"] / drawn["weight"].max()
        rows = drawn.assign(thickness=thickness.round(2)).to_dict("records")
        arrows = [
            Arrow(
                names.index(row["target"]),
                [*map(_units, (*tail, *tip))],
                row["thickness"],
                is_doubtful=not row.get("reliable", True),
                lowers=row.get("effect", 0) < 0,
            )
            for row, (tail, tip) in zip(rows, layout.arrows, strict=True)
        ]
        return cls(nodes, arrows, _units(layout.width), _units(layout.height))


def _uses(relations: pd.DataFrame, name: str) -> Table:
    sources = strongest(relations[relations["target"] == name], MOST_SOURCES)
    frame = pd.DataFrame({"Output of": sources["source"], "Weight β": sources["weight"]})
    caption = f"What {name} uses most" if len(frame) else f"{name} uses no other class"
    return Table.of(caption, frame, {"Weight β": WEIGHT}, "Weight β")


def _box_width(text: str) -> float:
    """A generous guess in inches, since the reader's font is not known."""
    wide = sum(unicodedata.east_asian_width(sign) in "WF" or sign in "MWmw" for sign in text)
    capitals = sum(sign.isupper() for sign in text)
    return 0.2 + 0.068 * len(text) + 0.05 * wide + 0.015 * capitals


def _units(inches: float) -> float:
    return round(float(inches) * UNITS_PER_INCH, 1)
