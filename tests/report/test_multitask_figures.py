from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from mtmkl.evaluation import rank_shifts, relations
from mtmkl.report.figures import galleries, heatmaps, rank_shift, relation_graph, rows
from mtmkl.report.figures.graph_layout import BOX_HEIGHT, lay_out
from mtmkl.report.figures.style import house_style, save_figure

AWKWARD_NAMES = ["$x$", "$\\nosuch$", "NA", "007", "<b>", "Größe", "_cat", "a long name " * 9]


@pytest.fixture(autouse=True)
def in_style():
    with house_style():
        yield


def draw_all(n_classes, n_splits=3):
    """Every figure by name, from random results."""
    rng = np.random.default_rng(n_classes)
    classes = [*AWKWARD_NAMES, *(f"class {number}" for number in range(n_classes))][:n_classes]
    labels = np.where(rng.random((200, n_classes)) < 0.3, 1, -1)
    scores = labels + rng.normal(size=labels.shape)
    ranks = map(rank_shifts.ranks_of, ([scores], [scores + rng.normal(0.2 * labels, 0.4)]))
    rankings = rank_shifts.Rankings(np.full(200, "a.jpg"), labels, *ranks)
    weights = relations.relations([rng.random((n_classes, n_classes)) ** 4], classes)
    gains = pd.DataFrame({"class": classes, "method": "M", "baseline": "B"})
    gains["gain_percent"] = rng.normal(0, 10, n_classes)
    tests = rng.random((n_classes, 4)) if n_splits > 1 else np.nan
    gains[["standard_error", *rows.P_VALUE_TITLES]] = tests
    pairs = relations.strongest_pairs(weights, 2)
    return {
        "cooccurrence": heatmaps.draw_cooccurrence(relations.cooccurrence(labels, classes)),
        "kendall": heatmaps.draw_kendall(weights.assign(tau=weights["weight"] - 0.3)),
        "beta": heatmaps.draw_beta(weights),
        "class_gain": rows.draw_class_gain(gains),
        "relation_graph": relation_graph.draw_relation_graph(relations.strongest(weights, 15)),
        "rank_shift": rank_shift.draw_rank_shift(rank_shift.shift_boxes(rankings, classes, pairs)),
        "rank_gallery": galleries.draw_rank_gallery(
            rank_shifts.largest_shifts(rankings, classes, classes[:2], 3),
            {"a.jpg": rng.integers(0, 255, (30, 20, 3), dtype=np.uint8)},
        ),
    }


def drawn_texts(figure):
    """Each text that reaches the page, with its box."""
    canvas = FigureCanvasAgg(figure)
    figure.draw_without_rendering()
    renderer, drawn = canvas.get_renderer(), []

    def record(gc, x, y, text, font, angle, ismath=False, mtext=None):
        assert not ismath
        drawn.append((text, mtext.get_window_extent()))

    renderer.draw_text = record
    figure.draw(renderer)
    return drawn


@pytest.mark.parametrize(("n_classes", "n_splits"), [(2, 1), (12, 3), (80, 2)])
def test_names_stay_text_and_no_two_texts_overlap(n_classes, n_splits):
    for name, figure in draw_all(n_classes, n_splits).items():
        texts = drawn_texts(figure)
        assert not any("nan" in text for text, _ in texts), name
        if name in ("cooccurrence", "kendall", "beta", "class_gain"):
            assert {"$x$", "$\\nosuch$"} <= {text for text, _ in texts}, name
        for (first, first_box), (second, second_box) in combinations(texts, 2):
            assert not first_box.fully_overlaps(second_box), (name, first, second)


def test_the_same_table_gives_the_same_bytes(tmp_path, monkeypatch):
    table = pd.DataFrame(
        {"source": ["a", "b", "c"], "target": ["b", "a", "a"], "weight": [3, 2, 1]}
    )
    for year in (1, 2):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(year * 365 * 86400))
        save_figure(
            relation_graph.draw_relation_graph(table),
            tmp_path / f"{year}.pdf",
            tmp_path / f"{year}.png",
        )
    for kind in ("pdf", "png"):
        assert (tmp_path / f"1.{kind}").read_bytes() == (tmp_path / f"2.{kind}").read_bytes()


def test_a_heatmap_row_is_the_class_that_uses_the_column():
    table = pd.DataFrame({"source": ["a", "b"], "target": ["b", "a"], "weight": [0.9, 0.1]})
    axes = heatmaps.draw_beta(table).axes[0]
    assert [tick.get_text() for tick in axes.get_yticklabels()] == ["a", "b"]
    assert axes.collections[0].get_array().tolist() == [[None, 0.1], [0.9, None]]


@pytest.mark.parametrize("n_boxes", [5, 8, 14, 30])
def test_arrows_run_from_source_to_target_and_touch_no_box(n_boxes):
    rng = np.random.default_rng(n_boxes)
    widths = {str(number): rng.uniform(0.3, 1.2) for number in range(n_boxes)}
    edges = sorted({tuple(rng.choice(list(widths), 2, replace=False)) for _ in range(15)})
    layout = lay_out(widths, edges, page_width=6.5)

    halves = {name: np.array([width, BOX_HEIGHT]) / 2 for name, width in widths.items()}
    boxes = {
        name: Bbox([at - halves[name], at + halves[name]]) for name, at in layout.centres.items()
    }
    assert not any(first.overlaps(second) for first, second in combinations(boxes.values(), 2))
    for (source, target), (tail, tip) in zip(edges, layout.arrows, strict=True):
        assert boxes[source].padded(0.03).contains(*tail)
        assert boxes[target].padded(0.03).contains(*tip)
        assert np.linalg.norm(tip - tail) > 0.25
        assert not any(
            Path([tail, tip]).intersects_bbox(box, filled=False) for box in boxes.values()
        )


def test_small_weights_keep_their_digits():
    table = pd.DataFrame({"source": ["a", "b"], "target": ["b", "a"], "weight": [0.0123, 0.0041]})
    axes = heatmaps.draw_beta(table).axes[0]
    assert [text.get_text() for text in axes.texts] == ["4", "12"]
    assert axes.get_title("left").endswith("units of 0.001")


def test_of_many_classes_a_heatmap_keeps_the_strongest_pairs():
    weights = np.random.default_rng(0).random((200, 200))
    weights[150, 7] = 2
    axes = heatmaps.draw_beta(relations.relations([weights], list(map(str, range(200))))).axes[0]
    assert {"7", "150"} < {tick.get_text() for tick in axes.get_yticklabels()}
    assert axes.get_title("left").startswith("The 40 of 200 classes")
