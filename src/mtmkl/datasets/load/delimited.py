"""CSV and its kin. We find where the table lies, and pandas reads it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from mtmkl.datasets import limits, words
from mtmkl.datasets.files import decode, kind_of
from mtmkl.datasets.load import header
from mtmkl.datasets.load.frames import as_cells
from mtmkl.datasets.table import QUOTED_NA, Table
from mtmkl.datasets.wording import counted
from mtmkl.errors import InputError

# On a tie the earlier wins: commas also occur inside cells, in lists and as decimal marks.
DELIMITERS = "\t;|,"
TOP_ROWS, TOP_COLUMNS, TOP_CELLS = 200, 50, 100_000
# What a float would keep whole. An id such as 007 is not.
PLAIN_NUMBER = re.compile(r"[-+]?(?!0\d)\d*(\.\d+)?([eE][-+]?\d+)?|NA|NaN|nan|null|-?[iI]nf")


class Line(NamedTuple):
    number: int
    text: str
    """With further lines, if a quoted cell runs on."""
    width: int


def read(table: Table) -> list[Table]:
    path, layout = table.path, table.layout
    text, encoding = decode(path, layout.get("encoding"))
    if "\0" in text:
        raise InputError(f"{path} is not a table: it holds binary data. Save it as UTF-8 CSV.")
    if not encoding.startswith("utf") and not layout.get("encoding"):
        table.tell("it was read as Windows-1252. If names look wrong, give --encoding.")
    texts = re.sub('"NA"(?!")', f'"{QUOTED_NA}"', text.rstrip("\x1a")).split("\n")
    del text
    if hint := re.fullmatch(r'"?sep=([^"])"?[,;\t ]*', texts[0]):  # Excel's.
        layout["delimiter"], texts[0] = hint[1], ""
    delimiter = layout.get("delimiter") or _delimiter(texts, spaces_too=kind_of(path) != ".csv")
    layout.update(encoding=encoding, delimiter=delimiter)
    return [of_lines(table, _lines(table, texts, delimiter), delimiter)]


def of_lines(table: Table, lines: Iterable[Line], delimiter: str) -> Table:
    """Fill the table from the lines of a text file or a sheet."""
    with ExitStack() as restore:
        restore.callback(csv.field_size_limit, csv.field_size_limit(1 << 24))  # Masks are long.
        filled, empty = list[Line](), list[Line]()
        for line in lines:
            (filled if line.text.strip(delimiter + ' \t"\r\xa0') else empty).append(line)
        if not filled:
            raise InputError(f"{table.source} is empty.")
        first, body = _read_header(table, filled, delimiter)
        while body[1:] and header.is_footer(_cells(body[-1], delimiter)):
            table.tell(f"line {body.pop().number} is taken for a total or a note.")
        if body:
            _read_body(table, body, delimiter)
    # A blank line is a row only where it cannot have a delimiter, and is not the file's end.
    is_single = len(table.columns) == 1
    last = table.lines[-1] if is_single else 0
    table.empty_lines = [
        line.number
        for line in empty
        if line.number >= first and (line.width > (not is_single) or line.number < last)
    ]
    return table


def _read_header(table: Table, lines: list[Line], delimiter: str) -> tuple[int, list[Line]]:
    """The number of the line after the header, and the lines from there on."""
    head = lines[: TOP_ROWS + table.layout.get("header_line", 0)]
    top = [_cells(line, delimiter, TOP_COLUMNS) for line in head]
    numbers = [line.number for line in head]
    start, has_header = _start(table, top, numbers)
    count = has_header and (table.layout.get("header_rows") or header.header_rows(top, start))
    rows = [_cells(line, delimiter) for line in lines[start : start + count]]
    table.layout |= {"header_line": numbers[start] if has_header else 0, "header_rows": int(count)}
    names, table.view_of = header.column_names(rows)
    below = top[start + count :]
    widths = {line.width - line.text.endswith(delimiter) for line in head[start + count :]}
    if names[:1] == ["#"] and widths == {len(names) - 1}:  # As NumPy writes.
        names = names[1:]
    is_key = len({cells[0] for cells in below}) == len(below)
    if names and is_key and widths == {len(names) + 1} == {lines[start].width + 1}:
        names = ["", *names]
        table.tell("its header is one cell short, so its rows start with their names, as in R.")
    table.names = ["" if re.match(r"Unnamed: [0-9]", name) else name for name in names]
    table.names[:1] = [name.removeprefix("#").strip() for name in table.names[:1]]
    if start:
        table.tell(f"what stands above line {numbers[start]} is taken for a title (--header-line).")
    if count > 1 and not table.view_of:
        table.tell(f"line {numbers[start + 1]} is taken for units or a note, and is no sample.")
    # Files that were joined end to end repeat their header.
    again = lines[start].text if names[1:] or (names and not words.is_number(names[0])) else None
    first = numbers[start + count - 1] + 1 if count else numbers[start] if start else 1
    return first, [line for line in lines[start + count :] if line.text != again]


def _start(table: Table, top: list[header.Row], numbers: list[int]) -> tuple[int, bool]:
    """As `find_header`, unless it is stated. Of several files, an option is for those it fits."""
    start, has_header = header.find_header(top)
    line, is_stated = table.layout.get("header_line"), "header_line" in table.stated
    if line == 0 and (is_stated or not header.names_columns(top, start)):
        return 0 if has_header else start, False
    if line in numbers and (is_stated or header.is_header(top, numbers.index(line))):
        return numbers.index(line), True
    if is_stated:
        raise table.error(f"it has nothing on line {line}, which is to be its header.")
    return start, has_header


def _read_body(table: Table, body: list[Line], delimiter: str) -> None:
    width, named = max(len(table.names), *(line.width for line in body)), len(table.names)
    limits.check_size(table.path, width * len(body), "cells")
    table.lines = [line.number for line in body]
    texts = _text_columns(table, body, delimiter, width)
    frame = pd.read_csv(
        io.BytesIO("\n".join(line.text for line in body).encode()),
        sep=r"\s+" if delimiter == " " else delimiter,
        header=None,
        names=range(width),
        converters=dict.fromkeys(texts, "<{}".format),  # So that none counts as missing.
        na_values=["", "NA", "NaN", "nan", "null"],
        keep_default_na=False,
        skipinitialspace=True,
        low_memory=width < 256,  # In pieces, a wide table takes time in the square of its width.
    )
    cells = {at: np.array([cell[1:] for cell in frame[at].tolist()], object) for at in texts}
    for kind in (np.float64, np.int64):  # All at once, as a Series for each column would be slow.
        alike = frame.select_dtypes(kind)
        cells |= zip(alike.columns.tolist(), alike.to_numpy().T, strict=True)
    table.columns = [cells[at] if at in cells else as_cells(frame[at]) for at in range(width)]
    is_padded = named or all(line.text.rstrip().endswith(delimiter) for line in body)
    while is_padded and table.columns[max(named, 1) :] and not any(table[len(table.columns) - 1]):
        table.columns.pop()
    # Unquoted lists run on into further cells, and are read so.
    if len(table.columns) > named > 0 and words.plain(table.names[-1]) not in words.LIST_NAMES:
        row = next(row for row, cell in enumerate(table[len(table.columns) - 1]) if cell)
        raise InputError(
            f"{table.where(row)} has {len(table.columns)} cells, but the header has {named}. "
            "Quote a cell that holds the delimiter, or name the header with --header-line."
        )
    table.names += [""] * (len(table.columns) - named)
    for row in islice((row for row, line in enumerate(body) if line.width < named), 1):
        cause = f"it has {counted(body[row].width, 'cell')}, but the header has {named}"
        table.tell(f"{cause}. Cells that a line lacks are taken for empty.", row, "warning")


def _text_columns(table: Table, body: list[Line], delimiter: str, width: int) -> Collection[int]:
    """Those whose first cells are not all plain numbers. pandas must not convert them."""
    rows = (_cells(line, delimiter) for line in body[: max(5, min(TOP_ROWS, TOP_CELLS // width))])
    odd = [(at, c) for row in rows for at, c in enumerate(row) if not PLAIN_NUMBER.fullmatch(c)]
    # Beside decimal commas, 1.234 is no fraction.
    has_commas = any("," in cell and words.is_number(cell) for _, cell in odd)
    is_all_text = has_commas or table.layout.get("decimal") == "comma"
    return range(width) if is_all_text else {at for at, _ in odd}


def _cells(line: Line, delimiter: str, most: int | None = None) -> list[str]:
    """With ``most``, only that many and the last."""
    if '"' in line.text or delimiter == " ":
        cells = next(csv.reader([line.text], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = line.text.split(delimiter)
    cells = [cell.strip() for cell in (cells[:most] + cells[most:][-1:] if most else cells)]
    while cells[1:] and not cells[-1]:
        cells.pop()
    return cells


def _lines(table: Table, texts: list[str], delimiter: str) -> Iterator[Line]:
    at = 0
    while at < len(texts):
        text, taken = "" if texts[at][:3] == "```" else texts[at], 1  # From Markdown.
        text = " ".join(text.split()) if delimiter == " " else text
        width = text.count(delimiter) + bool(text)
        if '"' in text and text[0] not in "#!":
            following = (texts[place] for place in range(at + 1, len(texts)))
            reader = csv.reader(
                chain([text], following), delimiter=delimiter, skipinitialspace=True, strict=True
            )
            try:
                width, taken = len(next(reader)), reader.line_num
            except csv.Error as error:
                cause = "a quotation mark is misplaced"
                raise InputError(f"{table.path}, line {at + 1}: {cause}.") from error
        yield Line(at + 1, "\n".join([text, *texts[at + 1 : at + taken]]), width)
        at += taken


def _delimiter(texts: list[str], spaces_too: bool) -> str:
    """The character that splits the most rows, and those the most evenly."""
    top = [line[:10_000] for line in islice(filter(str.strip, texts), TOP_ROWS)]
    top = [line for line in top if line[0] not in "#!"] or top

    def merit(delimiter: str) -> tuple[int, int]:
        rows = csv.reader(top, delimiter=delimiter, skipinitialspace=True)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return widths.total(), max(widths.values(), default=0)

    present = [delimiter for delimiter in DELIMITERS if any(delimiter in line for line in top)]
    best = max(present or ",", key=merit)
    if 2 * merit(best)[0] >= len(top):
        return best
    numbers = all(re.fullmatch(r"[-+0-9.eE\s]+", line) for line in top)
    spaces_too &= 2 * len(set(top)) > len(top)  # Lines that recur are classes.
    return " " if (spaces_too or numbers) and merit(" ")[0] >= 0.8 * len(top) else ","
