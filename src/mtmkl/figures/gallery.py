"""What the figures of example images share: rows of thumbnails, each with a line under it."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.style import FONT_POINTS, INK, PAGE_WIDTH, note_figure
from mtmkl.results.run import Run
from mtmkl.tables.held_out import best_guesses
from mtmkl.tables.names import label

Images = Mapping[str, np.ndarray]

PER_ROW, ROWS = 6, 3
# Inches.
TITLE, LINE, GAP, WIDEST_IMAGE = 0.22, 0.13, 0.08, 1.5


def draw_gallery(rows: list[tuple[str, str, list[tuple[np.ndarray, str]]]]) -> Figure:
    """Each row has a title, its colour, and the pixels and caption of each image."""
    columns = max(len(examples) for *_, examples in rows)
    lines = 1 + max(caption.count("\n") for *_, examples in rows for _, caption in examples)
    pitch = min(PAGE_WIDTH / columns, WIDEST_IMAGE + GAP)
    image_width, image_height = pitch - GAP, 0.8 * (pitch - GAP)
    title_height = TITLE if rows[0][0] else 0
    row_height = title_height + image_height + LINE * (lines + 1)

    figure = Figure(figsize=(pitch * columns, row_height * len(rows)))
    width, height = figure.get_size_inches()
    for row, (title, colour, examples) in enumerate(rows):
        top = height - row * row_height - title_height
        figure.text(0, (top + 0.07) / height, title, color=colour, weight="bold")
        for column, (pixels, caption) in enumerate(examples):
            left, bottom = column * pitch / width, (top - image_height) / height
            axes = figure.add_axes((left, bottom, image_width / width, image_height / height))
            axes.set(anchor="SW", xticks=[], yticks=[], frame_on=False)
            axes.imshow(pixels)
            size = FONT_POINTS - (1.5 if lines > 1 else 0)
            figure.text(left, bottom - 0.04 / height, caption, va="top", fontsize=size)
    return figure


def pick_examples(run: Run, cells: pd.DataFrame) -> pd.DataFrame:
    """The first of some rows of ``item, class, truth, prediction``, with no image twice."""
    shown = cells.drop_duplicates("item").head(PER_ROW * ROWS)
    if run.task == "multiclass":
        shown = shown.join(best_guesses(run)["predicted"])
    return shown.rename(columns={"item": "image"}).assign(task=run.task)


def draw_examples(table: pd.DataFrame, images: Images, if_none: str) -> Figure:
    """Columns: ``image, class, truth, prediction, task``, and ``predicted`` for multiclass."""
    if table.empty:
        return note_figure(if_none)
    examples = [(images[row["image"]], _caption(row)) for row in table.to_dict("records")]
    starts = range(0, len(examples), PER_ROW)
    return draw_gallery([("", INK, examples[start : start + PER_ROW]) for start in starts])


def _caption(row: Mapping[Hashable, Any]) -> str:
    name, truth, prediction = label(row["class"], 14), row["truth"], row["prediction"]
    if row["task"] == "regression":
        lines = f"{name}: {truth:.3g}", f"model: {prediction:.3g}"
    elif row["task"] == "multiclass":
        lines = f"label: {name}", f"model: {label(row['predicted'], 12)}"
    else:
        lines = f"{'has' if truth else 'has no'} {name}", f"model: {prediction:.0%}"
    return "\n".join([label(row["image"], 17), *lines])
