"""JSON: ``{file: labels}``, ``{file: {column: value}}``, or a list of records."""

from pathlib import Path

from mtmkl.datasets import limits
from mtmkl.datasets.files import read_json
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables.table import Table, as_column
from mtmkl.errors import InputError


def read(path: Path, options: ReadOptions) -> Table:
    records = read_json(path, options.encoding)
    if isinstance(records, dict):
        records = [
            {"file": name, **(value if isinstance(value, dict) else {"labels": value})}
            for name, value in records.items()
        ]
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path} is neither COCO, a list of records nor a map of files to labels.")
    names = list(dict.fromkeys(name for record in records for name in record))
    limits.check_size(path, len(names) * len(records), "cells")
    return Table(path, names, [as_column([row.get(name) for row in records]) for name in names])
