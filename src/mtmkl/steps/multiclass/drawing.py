"""Draw a multiclass figure from the table that is kept beside it."""

from pathlib import Path

import pandas as pd

from mtmkl.figures.multiclass import (
    accuracy,
    block_norm,
    confusion,
    convergence,
    kernel_weights,
    training_time,
)
from mtmkl.figures.style import save_figure
from mtmkl.tables.csv_files import NAME_COLUMNS, read_csv

DRAW = {
    "accuracy": accuracy.draw,
    "block_norm": block_norm.draw,
    "confusion": confusion.draw,
    "convergence": convergence.draw,
    "kernel_weights": kernel_weights.draw,
    "training_time": training_time.draw,
}


def read_table(path: Path) -> pd.DataFrame:
    return read_csv(path, text=(*NAME_COLUMNS, "predicted"))


def draw_figure(table: Path, pdf: Path, png: Path) -> None:
    save_figure(DRAW[table.stem](read_table(table)), pdf, png)
