"""Figures of example images: rows of thumbnails, each with a few words under it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mtmkl.evaluation.formatting import short_name
from mtmkl.evaluation.rank_shifts import largest_shifts
from mtmkl.evaluation.tasks import task_named
from mtmkl.report.figures import style
from mtmkl.report.figures.style import BLUE, INK, VERMILION
from mtmkl.tables.model import best_guesses, mistakes, suspects
from mtmkl.tables.run import Run
from mtmkl.tables.second_stage import rankings, shown_pairs

Images = Mapping[str, np.ndarray]

PER_ROW, ROWS = 6, 3
# Inches.
TITLE, LINE, GAP, WIDEST_IMAGE = 0.22, 0.13, 0.08, 1.5
ROW_OF_TRUTH = {
    "present": ("present, and ranked higher", BLUE),
    "absent": ("absent, and ranked lower", VERMILION),
}


def suspect_gallery(run: Run) -> pd.DataFrame:
    return _pick_examples(run, suspects(run))


def mistake_gallery(run: Run) -> pd.DataFrame:
    return _pick_examples(run, mistakes(run))


def rank_gallery(run: Run) -> pd.DataFrame:
    """The paper's figure 3, right. From one split, so that no image is shown twice in a row."""
    targets = list(dict.fromkeys(target for _, target in shown_pairs(run)))
    return largest_shifts(rankings(run, 1), run.data.classes, targets, PER_ROW)


def draw_rank_gallery(table: pd.DataFrame, images: Images) -> Figure:
    rows = []
    for (name, truth), examples in table.groupby(["class", "truth"], sort=False):
        words, colour = ROW_OF_TRUTH[truth]
        shown = [
            (images[row.image], f"{row.baseline_rank:,.0f} → {row.rank:,.0f}")
            for row in examples.itertuples()
        ]
        rows.append((f"{short_name(name)}: {words}", colour, shown))
    return _gallery(rows)


def _pick_examples(run: Run, cases: pd.DataFrame) -> pd.DataFrame:
    """The first of some rows of ``item, class, truth, prediction``, with no image twice."""
    shown = cases.drop_duplicates("item").head(PER_ROW * ROWS)
    if "predicted" in run.task.case_headings:
        shown = shown.join(best_guesses(run)["predicted"])
    return shown.rename(columns={"item": "image"}).assign(task=run.task.name)


def _draw_examples(table: pd.DataFrame, images: Images) -> Figure:
    examples = []
    for _, case in table.iterrows():
        given, predicted = task_named(case["task"]).describe_case(case)
        caption = f"{short_name(case['image'], 17)}\n{given}\nmodel: {predicted}"
        examples.append((images[case["image"]], caption))
    starts = range(0, len(examples), PER_ROW)
    return _gallery([("", INK, examples[start : start + PER_ROW]) for start in starts])


draw_suspect_gallery = draw_mistake_gallery = _draw_examples


def _gallery(rows: list[tuple[str, str, list[tuple[np.ndarray, str]]]]) -> Figure:
    """Each row has a title, its colour, and the pixels and caption of each image."""
    columns = max(len(examples) for *_, examples in rows)
    lines = 1 + max(caption.count("\n") for *_, examples in rows for _, caption in examples)
    pitch = min(style.PAGE_WIDTH / columns, WIDEST_IMAGE + GAP)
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
            size = style.FONT_POINTS - (1.5 if lines > 1 else 0)
            figure.text(left, bottom - 0.04 / height, caption, va="top", fontsize=size)
    return figure
