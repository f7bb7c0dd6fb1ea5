"""Choosing the reader of a file, and reading each file once."""

import re
from collections.abc import Callable
from copy import copy
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from mtmkl.datasets.files import kind_of, parsing, start_of
from mtmkl.datasets.load import arff, delimited, typed_files
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.record import LAYOUT, Reading
from mtmkl.datasets.table import Table
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

READERS: dict[str, Callable[[Table], list[Table]]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".gct"), delimited.read),
    **dict.fromkeys((".parquet", ".pq", ".feather"), typed_files.read_arrow),
    **dict.fromkeys((".json", ".jsonl"), typed_files.read_json),
    **dict.fromkeys((".svm", ".libsvm"), typed_files.read_libsvm),
    ".arff": arff.read,
    ".h5ad": typed_files.read_anndata,
}
WORKBOOKS = {".xlsx", ".xlsm"}
TABLE_SUFFIXES = {*READERS, *WORKBOOKS} - {".json", ".jsonl"}
LIBSVM_LINE = r"(?m)^[-+0-9.,eE]*([ \t]+qid:\d+)?([ \t]+\d+:[-+0-9.eE]+)+\s*(#|$|\d*:?-?\Z)"
TEN_X = "a 10x or Matrix Market matrix", "Read it with scanpy, and save it as .h5ad"
_UNREAD = {
    ".xls .xlsb .ods .numbers": ("a spreadsheet in another format than .xlsx", "Save it as that"),
    ".rds .rda .rdata": ("an R data file", "In R, load it and save it with write.csv"),
    ".qza .qzv": ("a QIIME 2 artifact", "Run qiime tools export, and then biom convert --to-tsv"),
    ".biom": ("a BIOM table", "Run biom convert --to-tsv"),
    ".mtx": TEN_X,
    ".loom .h5mu .h5seurat": ("a Loom, MuData or Seurat file", "Save each assay as .h5ad"),
    ".sav .dta .sas7bdat .xpt": ("an SPSS, Stata or SAS file", "Export it as CSV"),
    ".pkl .pickle .joblib .pt .pth": ("a pickle, which could run code", "Use numpy.savez or CSV"),
}
UNREAD = {suffix: told for suffixes, told in _UNREAD.items() for suffix in suffixes.split()}
"""What each is, and how to export it."""


def refusal(path: Path, told: tuple[str, str] | None = None) -> InputError:
    what, cure = told or UNREAD[kind_of(path)]
    return InputError(f"{path} is not read: it is {what}. {cure}.")


class Loader:
    """Loads the files of one command, as its options and the user's reading say."""

    def __init__(self, options: ReadOptions) -> None:
        self.reading = Reading.load(Path(options.reading)) if options.reading else Reading()
        self.options = self.reading.with_options(options)
        self._loaded: dict[Path, list[Table]] = {}

    def tables(self, path: Path, is_alone: bool = True) -> list[Table]:
        """Those of a file, without roles. ``is_alone``: the options cannot be for another file."""
        if (key := path.absolute()) not in self._loaded:
            with parsing(path, "a table"):
                self._loaded[key] = self._load(path, is_alone)
        if not any(tables := self._loaded[key]):
            raise InputError(f"{path} has no rows of data.")
        return [_copy(table) for table in tables if table]

    def table(self, path: Path, is_alone: bool = True) -> Table:
        """The one table of a file."""
        *others, table = tables = self.tables(path, is_alone)
        if others and kind_of(path) in WORKBOOKS:
            sheets = some(own.sheet for own in tables)
            raise InputError(f"{path} has the sheets {sheets}. Choose one with --sheet.")
        return table

    def _load(self, path: Path, is_alone: bool) -> list[Table]:
        if kind_of(path) in UNREAD:
            raise refusal(path)
        start = start_of(path) if path.is_file() else ""  # This also names a Git LFS pointer.
        if kind_of(path) not in WORKBOOKS:
            usual = typed_files.read_libsvm if re.search(LIBSVM_LINE, start) else delimited.read
            tables = READERS.get(kind_of(path), usual)(self._empty(path, "", is_alone))
            for table in tables[1:]:
                table.stated = self.reading.entry(path, table.sheet)
            return tables
        sheets = typed_files.excel_sheets(Table(path, sheet=self.options.sheet or ""))
        if (chosen := self.options.sheet) in sheets:
            sheets = {chosen: sheets[chosen]}
        elif chosen and (is_alone or len(sheets) > 1):
            raise InputError(f"{path} has no sheet {chosen!r}, but {some(sheets)}.")
        if len(sheets) == 1:
            sheets = {"": sheets.popitem()[1]}
        empty = {name: self._empty(path, name, is_alone and not name) for name in sheets}
        return [delimited.of_lines(empty[name], lines, ",") for name, lines in sheets.items()]

    def _empty(self, path: Path, sheet: str, is_alone: bool) -> Table:
        """With what is known of its layout. An option outranks the reading only if it is alone."""
        given = {key: getattr(self.options, key, None) for key in LAYOUT}
        given = {key: value for key, value in given.items() if value is not None}
        stated: dict[str, Any] = self.reading.entry(path, sheet) | (given if is_alone else {})
        layout = given | {key: stated[key] for key in LAYOUT if key in stated}
        return Table(path, sheet=sheet, layout=layout, stated=stated)


def _copy(table: Table) -> Table:
    """The cells are shared, for nothing changes them in place."""
    return replace(table, **{own.name: copy(getattr(table, own.name)) for own in fields(table)})
