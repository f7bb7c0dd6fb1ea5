"""Parquet."""

import json
from pathlib import Path

import numpy as np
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
    names, columns = list[str](), list[np.ndarray]()
    for name in sorted(table.column_names, key=lambda n: n not in index and "__index" not in n):
        values = table[name].to_pylist()
        if isinstance(values[0], list) and isinstance(next(iter(values[0]), 0), float):  # A vector.
            names += [f"{name}_{place}" for place in range(len(values[0]))]
            columns += [*np.array(values, dtype=float).T]
        else:
            names.append("" if name.startswith("__index_level") else name)
            columns.append(as_column(values))
    return Table(path, names, columns)
