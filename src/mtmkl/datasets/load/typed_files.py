"""The formats of tables that know their cells' types."""

import csv
import io
import json
import zipfile
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mtmkl.datasets import limits, words
from mtmkl.datasets.column_types import as_text
from mtmkl.datasets.files import kind_of, load_json, read_text
from mtmkl.datasets.load.delimited import Line
from mtmkl.datasets.load.frames import table_of_frame
from mtmkl.datasets.table import Table


def of_frame(table: Table, frame: pd.DataFrame, **more: Any) -> Table:
    made = table_of_frame(table.path, frame)
    return replace(table, names=made.names, columns=made.columns, declared=made.declared, **more)


def read_json(table: Table) -> list[Table]:
    """``{file: labels}``, ``{file: {column: value}}``, or a list of records."""
    records = load_json(table.path, table.layout.get("encoding"))
    if isinstance(records, dict):
        records = [
            {"file": name, **(value if isinstance(value, dict) else {"labels": value})}
            for name, value in records.items()
        ]
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise table.error("it is neither COCO, a list of records nor a map of files to labels.")
    limits.check_size(table.path, len(set().union(*records)) * len(records), "cells")
    return [of_frame(table, pd.DataFrame(records, dtype=object))]


def excel_sheets(table: Table) -> dict[str, list[Line]]:
    """The visible sheets that are not empty, as lines of CSV: a sheet has titles and totals too."""
    from openpyxl import load_workbook  # Slow to import, and seldom needed.

    def line(number: int, computed: Any, typed: Any) -> Line:
        # A 'formula' that was never computed is text that starts with '='.
        pairs = zip(computed, typed, strict=True)
        cells = [b.value if a.value is None and a.data_type == "n" else a.value for a, b in pairs]
        csv.writer(text := io.StringIO(), lineterminator="\n").writerow(map(as_text, cells))
        return Line(number, text.getvalue()[:-1], 0)

    with table.path.open("rb") as file:
        size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        limits.check_size(table.path, size, "bytes of text")
        books = [load_workbook(file, read_only=True, data_only=only) for only in (True, False)]
        sheets = {}
        for computed, typed in zip(*(book.worksheets for book in books), strict=True):
            if computed.sheet_state == "visible" or computed.title == table.sheet:
                computed.reset_dimensions(), typed.reset_dimensions()  # Often stated wrongly.
                rows = list(zip(computed.rows, typed.rows, strict=True))
                lines = [line(number, *row) for number, row in enumerate(rows, 1)]
                # A sheet stores no empty cells, and does not say where its table ends.
                while lines and not lines[-1].text.strip(',"'):
                    lines.pop()
                width = max([2, *(len(cells) for cells, _ in rows)])
                sheets[computed.title] = [own._replace(width=width) for own in lines]
    return {title: lines for title, lines in sheets.items() if lines}


def read_arrow(table: Table) -> list[Table]:
    """Parquet, also as a folder of partitions, and Feather."""
    from pyarrow import dataset  # Slow to import.

    kind = "feather" if kind_of(table.path) == ".feather" else "parquet"
    source = dataset.dataset(table.path, format=kind, partitioning="hive")
    limits.check_size(table.path, source.count_rows() * len(source.schema), "cells")
    frame = source.to_table().to_pandas(integer_object_nulls=True)
    has_index = bool((source.schema.pandas_metadata or {}).get("index_columns"))
    parts = [_spread(column) for _, column in frame.items()]
    if not has_index:
        return [of_frame(table, pd.concat(parts, axis=1))]
    levels = range(frame.index.nlevels)
    index = [frame.index.get_level_values(at).to_series(frame.index) for at in levels]
    index = [level.rename(level.name or "") for level in index]
    # It comes first in a CSV file. A range is in no column: last, it leaves the others' numbers.
    is_range = isinstance(frame.index, pd.RangeIndex)
    frame = pd.concat(parts + index if is_range else index + parts, axis=1)
    is_key = len(index) == 1 and index[0].is_unique
    return [of_frame(table, frame, index=(frame.shape[1] - 1) * is_range if is_key else None)]


def _spread(column: pd.Series) -> pd.Series | pd.DataFrame:
    """A column of vectors as a column for each entry. Lists of classes' numbers stay."""
    are_vectors = (isinstance(cell, np.ndarray) and cell.dtype.kind in "biuf" for cell in column)
    if column.dtype != object or not all(are_vectors) or len(set(map(len, column))) != 1:
        return column
    matrix = np.stack(column.tolist())
    is_multi_hot = matrix.shape[1] > 1 and np.isin(matrix, (0, 1)).all()
    if (
        words.plain(str(column.name)) in words.LABEL_NAMES
        and not is_multi_hot
        and matrix.dtype.kind != "f"
    ):
        return column
    names = pd.Index([f"{column.name}_{at}" for at in range(matrix.shape[1])], name=column.name)
    return pd.DataFrame(matrix.astype(float), column.index, names)


def read_libsvm(table: Table) -> list[Table]:
    """A label and INDEX:VALUE pairs on each line. A kernel has its row's number at index 0."""
    from sklearn.datasets import load_svmlight_file  # Slow to import.

    content = io.BytesIO(read_text(table.path, table.layout.get("encoding")).encode())
    matrix, labels = load_svmlight_file(content, multilabel=True, zero_based=True)
    limits.check_size(table.path, 8 * matrix.shape[0] * matrix.shape[1], "bytes of arrays")
    columns = {str(index): values for index, values in enumerate(matrix.T.toarray())}
    serials = list(map(as_text, columns["0"].tolist()))
    if len(columns.keys() & set(serials) - {"0"}) == len(serials):  # Any subset of a kernel's rows.
        is_kernel = np.allclose(square := np.array([columns[n] for n in serials]), square.T, 0.01)
        columns = {"id": columns.pop("0")} | {n: columns[n] for n in is_kernel * serials or columns}
    elif 0 not in matrix.indices:
        del columns["0"]
    if any(len(own) != 1 for own in labels):
        columns["labels"] = np.array(
            [json.dumps(list(map(as_text, own))) for own in labels], object
        )
    else:
        columns["label"] = np.ravel(labels)
    table.names, table.columns, table.is_sparse = list(columns), [*columns.values()], True
    table.labels = [len(columns) - 1]
    return [table]


def read_anndata(table: Table) -> list[Table]:
    """The matrix X of an .h5ad file, and its obs, which may hold the labels."""
    import h5py
    from scipy import sparse

    def values(node: Any) -> Any:
        if isinstance(node, h5py.Dataset):
            return node.asstr()[()] if h5py.check_string_dtype(node.dtype) else node[()]
        if "codes" in node:
            return pd.Categorical.from_codes(node["codes"][()], values(node["categories"]))
        return pd.Series(values(node["values"]), dtype=object).mask(node["mask"][()])

    with h5py.File(table.path, "r", locking=False) as file:
        X, obs, var = file["X"], file["obs"], file["var"]
        ids, genes = (np.asarray(values(own[own.attrs["_index"]]), object) for own in (obs, var))
        limits.check_size(table.path, 8 * len(ids) * len(genes), "bytes of arrays")
        if isinstance(X, h5py.Group):
            kind = sparse.csc_array if "csc" in str(X.attrs["encoding-type"]) else sparse.csr_array
            X = kind(tuple(X[key][()] for key in ("data", "indices", "indptr")), X.attrs["shape"])
            X.check_format()
        matrix = X.toarray() if sparse.issparse(X) else X[()]
        frame = pd.DataFrame(
            {"": ids} | {key: values(obs[key]) for key in obs.attrs["column-order"]}
        )
    notes = of_frame(deepcopy(table), frame, sheet="obs", index=0, content="labels")
    table.names, table.columns, table.index = ["", *genes], [ids, *matrix.T.astype(float)], 0
    return [table, notes] if frame.shape[1] > 1 else [table]
