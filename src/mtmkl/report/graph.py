"""The relation graph of the page, in which every class can be chosen."""

import unicodedata

import pandas as pd

from mtmkl.evaluation.formatting import short_name
from mtmkl.evaluation.relations import strongest
from mtmkl.report.figures.graph_layout import BOX_HEIGHT, lay_out
from mtmkl.report.page import Element, Grid

WIDTH_INCHES = 4.4  # narrow enough to read on a phone
LONGEST_NAME, MOST_SOURCES, MOST_NODES = 22, 8, 40
WEIGHT = "Weight β", "{:.3g}".format


class Node:
    height = BOX_HEIGHT

    def __init__(self, name: str, relations: pd.DataFrame) -> None:
        self.name, self.text = name, short_name(name, LONGEST_NAME)
        self.width = _box_width(self.text)
        sources = strongest(relations[relations["target"] == name], MOST_SOURCES)
        caption = f"What {name} uses most" if len(sources) else f"{name} uses no other class"
        self.uses = Grid(caption, sources, {"source": "Output of", "weight": WEIGHT}, bars="weight")


class Graph(Element):
    """Both tables have ``source, target, weight``. Only the rows of ``drawn`` get an arrow.

    If the relations were checked, it also has ``effect`` and ``reliable``. Lengths are in inches.
    """

    def __init__(self, relations: pd.DataFrame, drawn: pd.DataFrame) -> None:
        edges = list(zip(drawn["source"], drawn["target"], strict=True))
        # In the printed figure's order, so that the two look alike; then the unconnected classes.
        connected = [name for edge in edges for name in edge]
        classes = sorted(relations["target"].unique())
        names = dict.fromkeys(connected + classes * (len(classes) <= MOST_NODES))
        self.nodes = [Node(name, relations) for name in names]
        self.layout = lay_out({node.name: node.width for node in self.nodes}, edges, WIDTH_INCHES)
        strengths = drawn["weight"] / drawn["weight"].max()
        self.edges = drawn.assign(strength=strengths).to_dict("records")


def _box_width(text: str) -> float:
    """A generous estimate in inches, since the reader's font is not known."""
    wide = sum(unicodedata.east_asian_width(sign) in "WF" or sign in "MWmw" for sign in text)
    capitals = sum(sign.isupper() for sign in text)
    return 0.2 + 0.068 * len(text) + 0.05 * wide + 0.015 * capitals
