"""Reading a table in any format. Delimited text and ARFF, which need more, have modules too."""

import io
import json
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from arro3.io import read_parquet

from mtmkl.datasets import limits
from mtmkl.datasets.files import kind_of, load_json, parsing, read_text, start_of
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables import arff, delimited
from mtmkl.datasets.tables.header import table_of_rows
from mtmkl.datasets.tables.table import RawTable, as_column, as_text, of_cells
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

LIBSVM_LINE = r"(?m)^[-+0-9.,eE]*([ \t]+qid:\d+)?([ \t]+\d+:[-+0-9.eE]+)+\s*(#|$|\d*:?-?\Z)"
UNREAD_SUFFIXES = {".xls", ".ods", ".numbers", ".feather"}


def read_table(path: Path, options: ReadOptions) -> RawTable:
    if kind_of(path) in UNREAD_SUFFIXES:
        raise InputError(f"{path} is in a format that is not read. Save it as CSV or .xlsx.")
    if not (read := READERS.get(kind_of(path))):
        read = _libsvm if re.search(LIBSVM_LINE, start_of(path)) else delimited.read
    with parsing(path, "a table"):
        table = read(path, options)
    if not len(table):
        raise InputError(f"{path} has no rows of data.")
    return table


def _json(path: Path, options: ReadOptions) -> RawTable:
    """``{file: labels}``, ``{file: {column: value}}``, or a list of records."""
    records = load_json(path, options.encoding)
    if isinstance(records, dict):
        records = [
            {"file": name, **(value if isinstance(value, dict) else {"labels": value})}
            for name, value in records.items()
        ]
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path} is neither COCO, a list of records nor a map of files to labels.")
    names = list(dict.fromkeys(name for record in records for name in record))
    limits.check_size(path, len(names) * len(records), "cells")
    return of_cells(path, names, [[row.get(name) for row in records] for name in names])


def _excel(path: Path, options: ReadOptions) -> RawTable:
    from openpyxl import load_workbook  # Slow to import, and seldom needed.

    with path.open("rb") as file:
        size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        limits.check_size(path, size, "bytes of text")
        books = [load_workbook(file, read_only=True, data_only=only) for only in (True, False)]
        for sheet in (*books[0].worksheets, *books[1].worksheets):
            sheet.reset_dimensions()  # Many programs state a wrong size.
        shown = [sheet for sheet in books[0].worksheets if sheet.sheet_state == "visible"]
        filled = [sheet.title for sheet in shown if any(map(any, sheet.values))]
        name = options.sheet or (filled[0] if len(filled) == 1 else None)
        if name not in books[0].sheetnames:
            raise InputError(f"{path} has the sheets {some(filled)}. Choose one with --sheet.")
        # A 'formula' that was never computed is text that starts with '='.
        rows = (
            [as_text(typed if value is None else value) for value, typed in zip(*row, strict=True)]
            for row in zip(*(book[name].values for book in books), strict=True)
        )
        # A sheet stores no cells for an empty row, and does not say where its table ends.
        table = table_of_rows(
            path, enumerate((row or ["", ""] for row in rows), 1), options.header_line
        )
        last = max(table.lines, default=0)
        table.empty_lines = [line for line in table.empty_lines if line < last]
        return table


def _parquet(path: Path, options: ReadOptions) -> RawTable:
    cells = 0
    for batch in read_parquet(path):  # A small file may unpack to any size.
        limits.check_size(path, cells := cells + batch.num_rows * batch.num_columns, "cells")
    table = read_parquet(path).read_all()
    # pandas puts its index last; in a CSV file it comes first.
    index = json.loads(table.schema.metadata_str.get("pandas", "{}")).get("index_columns", [])
    names, columns = list[str](), list[Any]()
    for name in sorted(table.column_names, key=lambda n: n not in index and "__index" not in n):
        values = table[name].to_pylist()
        if isinstance(values[0], list) and isinstance(next(iter(values[0]), 0), float):  # A vector.
            names += [f"{name}_{place}" for place in range(len(values[0]))]
            columns += np.array(values, dtype=float).T.tolist()
        else:
            names.append("" if name.startswith("__index_level") else name)
            columns.append(values)
    place = None
    match index:
        case [{"start": start, "stop": stop, "step": step, "name": name}]:  # In no column.
            if len(ids := range(start, stop, step)) == table.num_rows:
                place = len(names)  # Last, so that the columns keep their numbers.
                names.append("" if name is None else str(name))
                columns.append(ids)
        case [str(name)] if name in table.column_names:
            place = 0 if len(set(map(str, columns[0]))) == table.num_rows else None
    return replace(of_cells(path, names, columns), index=place)


def _libsvm(path: Path, options: ReadOptions) -> RawTable:
    """A label and INDEX:VALUE pairs on each line. A kernel has its row's number at index 0."""
    from sklearn.datasets import load_svmlight_file  # Slow to import.

    content = io.BytesIO(read_text(path, options.encoding).encode())
    matrix, labels = load_svmlight_file(content, multilabel=True, zero_based=True)
    limits.check_size(path, 8 * matrix.shape[0] * matrix.shape[1], "bytes of arrays")
    columns = {str(index): values for index, values in enumerate(matrix.T.toarray())}
    serials = list(map(as_text, columns["0"].tolist()))
    if len(columns.keys() & set(serials) - {"0"}) == len(serials):  # Any subset of a kernel's rows.
        is_kernel = np.allclose(square := np.array([columns[n] for n in serials]), square.T, 0.01)
        columns = {"id": columns.pop("0")} | {n: columns[n] for n in is_kernel * serials or columns}
    elif 0 not in matrix.indices:
        del columns["0"]
    if any(len(own) != 1 for own in labels):
        columns["labels"] = as_column([list(map(as_text, own)) for own in labels])
    else:
        columns["label"] = np.ravel(labels)
    names = list(columns)
    return RawTable(path, names, [*columns.values()], is_sparse=True, labels=[len(names) - 1])


READERS = {
    **{".xlsx": _excel, ".xlsm": _excel, ".json": _json, ".jsonl": _json, ".arff": arff.read},
    **{".parquet": _parquet, ".pq": _parquet, ".svm": _libsvm, ".libsvm": _libsvm},
}
TABLE_SUFFIXES = {".csv", ".tsv", ".tab", *READERS, *UNREAD_SUFFIXES} - {".json", ".jsonl"}
