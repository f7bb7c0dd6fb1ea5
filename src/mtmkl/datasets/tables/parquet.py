"""Parquet."""

import json
from pathlib import Path

from arro3.io import read_parquet

from mtmkl.datasets import limits
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables.table import Table, as_column


def read(path: Path, options: ReadOptions) -> Table:
    cells = 0
    for batch in read_parquet(path):  # A small file may unpack to any size.
        limits.check_size(path, cells := cells + batch.num_rows * batch.num_columns, "cells")
    table = read_parquet(path).read_all()
    # pandas puts its index last; in a CSV file it comes first.
    index = json.loads(table.schema.metadata_str.get("pandas", "{}")).get("index_columns", [])
    shown = {name: "" if name.startswith("__index_level") else name for name in table.column_names}
    names = sorted(shown, key=lambda name: bool(shown[name]) and name not in index)
    return Table(path, [shown[n] for n in names], [as_column(table[n].to_pylist()) for n in names])
