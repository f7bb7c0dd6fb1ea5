"""Which views matter, and which columns within them."""

from mtmkl.evaluation.formatting import Headings
from mtmkl.report.page import Block, Folded, Folder, Grid, wide_grid
from mtmkl.tables.fits import learnt_weights

FINE = "{:z.3f}".format
VIEW_HEADINGS: Headings = {
    "view": "View",
    "drop": ("Score lost without it", FINE),
    "drop_low": ("From", FINE),
    "drop_high": ("To", FINE),
    "alone": ("Score alone", FINE),
    "verdict": "Verdict",
}
COLUMN_HEADINGS: Headings = {
    "view": "View",
    "column": "Column",
    "share": ("Share of the view's signal", "{:.1%}".format),
}
PRETRAINED_HINT = (
    "These views are hand-made features. If your images are photographs, a pretrained network is "
    "likely to do far better: on the PASCAL VOC photographs, DINOv2 has a mean average precision "
    "of 0.88, and SIFT words 0.47. To add it, install the pretrained extra and run again with "
    "--pretrained. It takes about a quarter of a CPU-second an image."
)


def views(files: Folder) -> list[Block]:
    table = files.table("importance")
    caption = (
        "The automatic method was cross-validated with all views, without each, and on each alone. "
        "The 95% confidence intervals hold for all views together."
    )
    grid = Grid(caption, table, VIEW_HEADINGS, links=files.links("importance"))
    compared = [*files.pictures("importance"), Folded("As a table", [grid])]
    return [*_added_value(files), *(compared if len(table) > 1 else []), *_columns(files)]


def _added_value(files: Folder) -> list[Block]:
    if not files.has("added_value"):
        return []
    caption = (
        "What each view adds to the covariates: the score with both, less that of the covariates "
        "alone, on the model's folds. The 95% confidence intervals hold for all views together."
    )
    headings: Headings = {
        "view": "View",
        "gain": ("Gain", FINE),
        "gain_low": ("From", FINE),
        "gain_high": ("To", FINE),
    }
    return [Grid(caption, files.table("added_value"), headings, links=files.links("added_value"))]


def _columns(files: Folder) -> list[Block]:
    if not files.has("column_importance"):
        return []
    caption = "The columns that count most: how much of its view's signal is lost without each."
    table, links = files.table("column_importance"), files.links("column_importance")
    return [Grid(caption, table, COLUMN_HEADINGS, bars="share", links=links)]


def kernel_weights(files: Folder) -> list[Block]:
    learnt = learnt_weights(files.table("kernel_shares"))
    if learnt.empty:
        return []
    caption = (
        "The kernel weights that each method learnt, on average, as a fraction of their sum. A "
        "weight is no measure of importance: a kernel of noise can get a large one."
    )
    numbers = wide_grid(caption, learnt, "Kernel", "{:.1%}".format, files.links("kernel_shares"))
    return [Folded("Kernel weights", [numbers, *files.pictures("kernel_weights")])]
