"""Parquet."""

from pathlib import Path

from mtmkl.datasets import limits
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables.table import Table, as_column


def read(path: Path, options: ReadOptions) -> Table:
    from arro3.io import read_parquet

    cells = 0
    for batch in read_parquet(path):  # A small file may unpack to any size.
        limits.check_size(path, cells := cells + batch.num_rows * batch.num_columns, "cells")
    table = read_parquet(path).read_all()
    # pandas puts an index without a name last; in a CSV file it comes first.
    names = sorted(table.column_names, key=lambda name: not name.startswith("__index_level"))
    columns = [as_column(table[name].to_pylist()) for name in names]
    return Table(
        path, ["" if name.startswith("__index_level") else name for name in names], columns
    )
