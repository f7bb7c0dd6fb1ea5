"""The non-empty rows of a delimited text file, an Excel sheet or a JSON file, as text."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from mtmkl.datasets import limits
from mtmkl.datasets.files import kind_of, read_json, read_text_and_encoding
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

Row = tuple[int, list[str]]
"""A row's line number, from 1, and its cells."""

EXCEL_SUFFIXES = {".xlsx", ".xlsm"}
UNREAD_SUFFIXES = {".xls", ".ods", ".numbers", ".parquet", ".feather", ".arff"}
TABLE_SUFFIXES = {".csv", ".tsv", ".tab"} | EXCEL_SUFFIXES | UNREAD_SUFFIXES
# On a tie the earlier wins: commas also occur inside cells, in lists and as decimal marks.
DELIMITERS = "\t;|,"
SAMPLE_ROWS = 200

csv.field_size_limit(max(csv.field_size_limit(), 1 << 24))  # Masks make long cells.


def read_rows(path: Path, options: ReadOptions, notices: list[str]) -> list[Row]:
    kind = kind_of(path)
    if kind in UNREAD_SUFFIXES:
        raise InputError(f"{path} is in a format that is not read. Save it as CSV or .xlsx.")
    if kind in EXCEL_SUFFIXES:
        return _excel_rows(path, options.sheet)
    if kind in (".json", ".jsonl"):
        return _collect(path, _json_rows(path, options.encoding))
    text, encoding = read_text_and_encoding(path, options.encoding)
    if not encoding.startswith("utf") and encoding != (options.encoding or "").lower():
        notices.append(f"{path} was read as {encoding}. If names look wrong, give --encoding.")
    return _collect(path, _text_rows(path, text))


def as_text(value: Any) -> str:
    """A typed cell as a CSV file would hold it."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list):
        return json.dumps(value)
    return "" if value is None else str(value)


def _collect(path: Path, rows: Iterable[Row]) -> list[Row]:
    kept: list[Row] = []
    widest = 0
    for line, cells in rows:
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            kept.append((line, cells))
            widest = max(widest, len(cells))
        if widest * len(kept) > limits.MAX_TABLE_CELLS:
            raise InputError(
                f"{path} is past the limit of {limits.MAX_TABLE_CELLS:,} cells. "
                "Store large arrays as .npz or HDF5."
            )
    return kept


def _text_rows(path: Path, text: str) -> Iterator[Row]:
    if "\0" in text:
        raise InputError(f"{path} is not a table: it holds binary data. Save it as UTF-8 CSV.")
    lines = io.StringIO(text.rstrip("\x1a"), newline=None).readlines()
    lines = ["" if line.startswith("```") else line for line in lines]  # Pasted from Markdown.
    if lines and (stated := re.fullmatch(r'"?sep=([^"\n])"?[,;\t ]*\n', lines[0])):  # Excel's hint.
        delimiter, lines[0] = stated.group(1), ""
    else:
        delimiter = _delimiter(lines, spaces_too=kind_of(path) != ".csv")
    if delimiter == " ":
        lines = [line.strip() for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: a quotation mark is misplaced ({error})."
        ) from error


def _delimiter(lines: list[str], spaces_too: bool) -> str:
    """The character that splits the most rows, and those the most evenly."""
    sample = list(islice((line for line in lines if line.strip()), SAMPLE_ROWS))

    def merit(delimiter: str) -> tuple[int, int]:
        try:
            rows = list(csv.reader(sample, delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            return 0, 0
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return widths.total(), max(widths.values(), default=0)

    best = max(DELIMITERS, key=merit)
    if 2 * merit(best)[0] >= len(sample):
        return best
    numbers = all(re.fullmatch(r"[-+0-9.eE\s]+", line) for line in sample)
    return " " if (spaces_too or numbers) and merit(" ")[0] >= 0.8 * len(sample) else ","


def _excel_rows(path: Path, sheet_name: str | None) -> list[Row]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.MAX_TEXT_BYTES:
                raise InputError(f"{path} is past the limit of {limits.MAX_TEXT_BYTES:,} bytes.")
        with path.open("rb") as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions that we do not need.
            return _collect(path, _sheet_rows(path, stream, sheet_name))
    except InputError:
        raise
    except Exception as error:  # openpyxl raises many types for a damaged file.
        raise InputError(f"{path} is not a sound Excel file: {error}.") from error


def _sheet_rows(path: Path, stream: Any, sheet_name: str | None) -> Iterator[Row]:
    import openpyxl  # Slow to import, and seldom needed.

    values, formulas = (
        openpyxl.load_workbook(stream, read_only=True, data_only=computed)
        for computed in (True, False)
    )
    for sheet in (*values.worksheets, *formulas.worksheets):
        sheet.reset_dimensions()  # Many programs state a wrong size.
    filled = [
        sheet.title
        for sheet in values.worksheets
        if sheet.sheet_state == "visible" and any(map(any, sheet.iter_rows(values_only=True)))
    ]
    if sheet_name is None and len(filled) == 1:
        sheet_name = filled[0]
    if sheet_name not in values.sheetnames:
        raise InputError(
            f"{path} has the sheets {some(filled or values.sheetnames)}. Choose one with --sheet."
        )
    rows = (book[sheet_name].iter_rows(values_only=True) for book in (values, formulas))
    for line, (computed, typed) in enumerate(zip(*rows, strict=True), start=1):
        # A 'formula' that was never computed is text that starts with '='.
        pairs = zip(computed, typed, strict=True)
        yield line, [as_text(text if value is None else value) for value, text in pairs]


def _json_rows(path: Path, encoding: str | None) -> Iterator[Row]:
    """Rows from ``{file: labels}``, ``{file: {column: value}}`` or a list of records."""
    records = read_json(path, encoding)
    if isinstance(records, dict):
        records = [
            {"file": name, **(value if isinstance(value, dict) else {"labels": value})}
            for name, value in records.items()
        ]
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path} is neither COCO, a list of records nor a map of files to labels.")
    columns = list(dict.fromkeys(column for record in records for column in record))
    yield 0, columns
    for number, record in enumerate(records, start=1):
        yield number, [as_text(record.get(column)) for column in columns]
