"""The images whose rank the second stage mended most (the paper's figure 3, right)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mtmkl.figures.style import BLUE, PAGE_WIDTH, VERMILION, label, note_figure, styled

ROW_OF_TRUTH = {
    "present": ("present, and ranked higher", BLUE),
    "absent": ("absent, and ranked lower", VERMILION),
}
# Inches.
TITLE, CAPTION, GAP, WIDEST_IMAGE = 0.22, 0.28, 0.08, 1.5


@styled
def draw(table: pd.DataFrame, images: Mapping[str, np.ndarray]) -> Figure:
    """Columns: ``class, truth, image, baseline_rank, rank``. ``images`` has each one's pixels."""
    if table.empty:
        return note_figure("No image moved in the right direction.")
    rows = table.groupby(["class", "truth"], sort=False)
    pitch = min(PAGE_WIDTH / rows.size().max(), WIDEST_IMAGE + GAP)
    image_width = pitch - GAP
    image_height = 0.8 * image_width
    row_height = TITLE + image_height + CAPTION

    figure = Figure(figsize=(pitch * rows.size().max(), row_height * len(rows)))
    width, height = figure.get_size_inches()
    for row, ((name, truth), examples) in enumerate(rows):
        top = height - row * row_height - TITLE
        words, colour = ROW_OF_TRUTH[truth]
        title = f"{label(name)}: {words}"
        figure.text(0, (top + 0.07) / height, title, color=colour, weight="bold")
        for column, example in enumerate(examples.itertuples()):
            left, bottom = column * pitch, top - image_height
            frame = (left / width, bottom / height, image_width / width, image_height / height)
            axes = figure.add_axes(frame, anchor="SW")
            axes.imshow(images[example.image])
            axes.set_axis_off()
            ranks = f"{example.baseline_rank:,.0f} → {example.rank:,.0f}"
            figure.text(left / width, (bottom - 0.04) / height, ranks, va="top")
    return figure
