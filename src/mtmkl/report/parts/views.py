"""Which views matter, and which columns within them."""

import pandas as pd

from mtmkl.report.blocks import Block, Columns, Folded, Table
from mtmkl.report.folder import Folder
from mtmkl.report.wording import listed
from mtmkl.tables.names import label

FINE = "{:z.3f}".format
VIEW_COLUMNS: Columns = {
    "drop": ("Score lost without it", FINE),
    "drop_low": ("From", FINE),
    "drop_high": ("To", FINE),
    "alone": ("Score alone", FINE),
}
SHOWN_COLUMNS = 8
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
        "The intervals hold for all views together."
    )
    remarks = table["matters"].map({True: "matters", False: ""})
    numbers = Table.of_columns(caption, table[["view"]], table, VIEW_COLUMNS, remarks)
    return [
        *files.pictures("importance"),
        Folded("As a table", [numbers]),
        *_columns(files),
        *_kernel_weights(files),
    ]


def _columns(files: Folder) -> list[Block]:
    if not files.has("column_importance"):
        return []
    columns = files.table("column_importance").groupby("view", sort=False)["column"]
    best = columns.agg(lambda names: listed(map(label, names[:SHOWN_COLUMNS]), SHOWN_COLUMNS))
    frame = best.rename_axis("View").reset_index(name="Columns")
    caption = "The columns that count most, best first, from tables/column_importance.csv."
    return [Table.of(caption, frame)]


def _kernel_weights(files: Folder) -> list[Block]:
    table = files.table("kernel_shares")
    shares = table.pivot_table("share", "kernel", "method", sort=False)
    learnt = shares.loc[:, shares.max() - shares.min() > 1e-6]
    if learnt.empty:
        return []
    caption = (
        "Each feature kernel's share of the weight that a method learnt, on average. A weight is "
        "no measure of importance: a kernel of noise can get a large one."
    )
    frame = pd.concat([learnt.index.to_frame(name="Kernel"), learnt], axis=1)
    numbers = Table.of(caption, frame, dict.fromkeys(learnt, "{:.1%}".format))
    return [Folded("The kernels' weights", [numbers, *files.pictures("kernel_weights")])]
