"""Places for the boxes of a directed graph, so that no box touches another box or an arrow.

networkx proposes shapes for each connected group. Each is turned, and enlarged until all is clear;
the most compact one with few narrow forks wins. Lengths are in inches, and y grows downwards.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import networkx as nx
import numpy as np

BOX_HEIGHT = 0.24
ARROW_ROOM = 0.36  # between two boxes
CLEARANCE = 0.09  # between a box and an arrow that passes it, or the edge of its group
LANE_OFFSET = 0.055  # of each of two opposite arrows from their common line
TIP_GAP = 0.025
NARROW_ANGLE = np.radians(25)
RANDOM_SHAPES = 16
TURNS, STRETCHES = np.radians(range(0, 180, 15)), [(1, 1), (1.6, 1)]


@dataclass(frozen=True)
class GraphLayout:
    centres: dict[str, np.ndarray]
    arrows: list[tuple[np.ndarray, np.ndarray]]  # tail and tip, in the order of the edges
    width: float
    height: float


def lay_out(
    box_widths: Mapping[str, float], edges: Sequence[tuple[str, str]], page_width: float
) -> GraphLayout:
    """Arrange the named boxes in rows of connected groups, within the page's width if possible."""
    graph = nx.Graph()
    graph.add_nodes_from(box_widths)
    graph.add_edges_from(edges)

    centres: dict[str, np.ndarray] = {}
    left = top = width = height = 0.0
    for members in sorted(nx.connected_components(graph), key=len, reverse=True):
        # Lists in a fixed order: the order of a set of names changes from run to run.
        names = [name for name in box_widths if name in members]
        links = [(names.index(one), names.index(two)) for one, two in graph.edges if one in members]
        sizes = np.array([(box_widths[name], BOX_HEIGHT) for name in names])
        positions, extent = _lay_out_group(sizes, links, page_width)
        if left > 0 and left + extent[0] > page_width:
            left, top = 0.0, height
        centres |= dict(zip(names, positions + np.array([left, top]), strict=True))
        left += extent[0]
        width, height = max(width, left), max(height, top + extent[1])

    arrows = []
    for source, target in edges:
        direction = centres[target] - centres[source]
        direction /= np.linalg.norm(direction)
        lane = ((target, source) in edges) * LANE_OFFSET * np.array([-direction[1], direction[0]])
        tail = centres[source] + _leave_box(box_widths[source], direction, lane)
        arrows.append((tail, centres[target] + _leave_box(box_widths[target], -direction, lane)))
    return GraphLayout(centres, arrows, width, height)


def _lay_out_group(
    sizes: np.ndarray, links: list[tuple[int, int]], page_width: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the centres (boxes, 2) and the extent (2,) of one connected group."""
    if not links:
        return sizes / 2 + CLEARANCE / 2, sizes[0] + CLEARANCE
    ends = np.array(links)
    margins = sizes / 2 + 1.5 * CLEARANCE
    candidates = []
    for shape, turn, stretch in product(_shapes(len(sizes), links), TURNS, STRETCHES):
        positions = shape @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]] * stretch
        positions *= _scale_needed(positions, sizes, ends)
        positions -= (positions - margins).min(axis=0)
        extent = (positions + margins).max(axis=0)
        overflow, forks = max(extent[0] / page_width, 1), _count_narrow_forks(positions, ends)
        cost = (extent[0] + 1.5 * extent[1]) * (1 + 0.3 * forks) * overflow**3
        candidates.append((round(cost, 6), positions, extent))
    return min(candidates, key=lambda candidate: candidate[0])[1:]


def _shapes(n_boxes: int, links: list[tuple[int, int]]) -> Iterator[np.ndarray]:
    """Yield positions (boxes, 2). The first, a circle, can always be cleared."""
    graph = nx.empty_graph(n_boxes)
    graph.add_edges_from(links)
    angles = 2 * np.pi * np.argsort(list(nx.dfs_preorder_nodes(graph))) / n_boxes
    yield np.c_[np.cos(angles), np.sin(angles)]
    for seed in range(min(RANDOM_SHAPES, 2 * (n_boxes - 4))):
        places = nx.kamada_kawai_layout(graph, pos=nx.random_layout(graph, seed=seed))
        yield np.array([places[box] for box in range(n_boxes)])


def _scale_needed(positions: np.ndarray, sizes: np.ndarray, ends: np.ndarray) -> float:
    """The smallest enlargement that clears each box of the others and of passing arrows."""
    tiny = 1e-9
    first, second = np.triu_indices(len(sizes), 1)
    room = (sizes[first] + sizes[second]) / 2 + ARROW_ROOM
    for_boxes = (room / (abs(positions[first] - positions[second]) + tiny)).min(axis=1)

    # A box clears a line segment if they lie apart along x, along y, or across the segment.
    tails, tips = positions[ends[:, :1]], positions[ends[:, 1:]]  # (links, 1, 2)
    reach = sizes / 2 + CLEARANCE + LANE_OFFSET
    beyond_ends = np.maximum(abs(positions - (tails + tips) / 2) - abs(tips - tails) / 2, 0)
    along_axes = (reach / (beyond_ends + tiny)).min(axis=2)
    normals = (tips - tails)[..., ::-1] * (1, -1)
    distances = abs((normals * (positions - tails)).sum(axis=2))
    for_arrows = np.minimum(along_axes, (abs(normals) * reach).sum(axis=2) / (distances + tiny))
    np.put_along_axis(for_arrows, ends, 0, axis=1)  # an arrow may touch its own two boxes
    return max(for_boxes.max(), for_arrows.max())


def _count_narrow_forks(positions: np.ndarray, ends: np.ndarray) -> int:
    """Pairs of arrows that meet at a box at so small an angle that their heads may touch."""
    here, there = np.vstack([ends, ends[:, ::-1]]).T
    headings = positions[there] - positions[here]
    headings /= np.linalg.norm(headings, axis=1, keepdims=True)
    is_narrow = (headings @ headings.T > np.cos(NARROW_ANGLE)) & (here[:, None] == here)
    return int(np.triu(is_narrow, 1).sum())


def _leave_box(width: float, heading: np.ndarray, lane: np.ndarray) -> np.ndarray:
    """Where an arrow in this lane crosses a box's border, from the box's centre."""
    to_border = np.array([width, BOX_HEIGHT]) / 2 + TIP_GAP - lane * np.sign(heading)
    return lane + heading * (to_border / np.maximum(abs(heading), 1e-9)).min()
