"""Steps that draw a multi-task figure from the table that is kept beside it."""

from pathlib import Path

from mtmkl.datasets.images import load_image
from mtmkl.figures import (
    beta,
    class_gain,
    cooccurrence,
    kendall,
    method_comparison,
    output_scale,
    rank_gallery,
    rank_shift,
    relation_graph,
)
from mtmkl.figures.style import save_figure
from mtmkl.storage import read_json
from mtmkl.tables.csv_files import read_csv

DRAW = {
    "beta": beta.draw,
    "class_gain": class_gain.draw,
    "cooccurrence": cooccurrence.draw,
    "kendall": kendall.draw,
    "method_comparison": method_comparison.draw,
    "output_scale": output_scale.draw,
    "rank_shift": rank_shift.draw,
    "relation_graph": relation_graph.draw,
}
THUMBNAIL_SIDE = 320


def draw_figure(table: Path, pdf: Path, png: Path) -> None:
    save_figure(DRAW[table.stem](read_csv(table)), pdf, png)


def draw_gallery(table: Path, images: Path, pdf: Path, png: Path) -> None:
    examples = read_csv(table)
    root = Path(read_json(images)["root"])
    thumbnails = {name: load_image(root / name, THUMBNAIL_SIDE) for name in examples["image"]}
    save_figure(rank_gallery.draw(examples, thumbnails), pdf, png)
