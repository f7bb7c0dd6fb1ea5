"""CSV and its kin."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from mtmkl.datasets import limits
from mtmkl.datasets.files import decode, kind_of
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables.header import TOP_ROWS, NumberedRow, table_of_rows
from mtmkl.datasets.tables.table import QUOTED_NA, RawTable
from mtmkl.datasets.wording import counted
from mtmkl.errors import InputError

# On a tie the earlier wins: commas also occur inside cells, in lists and as decimal marks.
DELIMITERS = "\t;|,"


def read(path: Path, options: ReadOptions) -> RawTable:
    text, encoding = decode(path, options.encoding)
    if "\0" in text:
        raise InputError(f"{path} is not a table: it holds binary data. Save it as UTF-8 CSV.")
    limits.check_size(path, max(map(text.count, DELIMITERS)), "cells")
    text = re.sub('"NA"(?!")', f'"{QUOTED_NA}"', text.rstrip("\x1a"))
    lines = deque("" if line[:3] == "```" else line for line in text.split("\n"))  # From Markdown.
    del text
    widths: dict[int, int] = {}
    usual_limit = csv.field_size_limit(1 << 24)  # Masks make long cells.
    try:
        table = table_of_rows(path, _rows(path, lines, widths), options.header_line)
    finally:
        csv.field_size_limit(usual_limit)
    named = max((at for at, name in enumerate(table.names, start=1) if name), default=0)
    for row in [row for row, line in enumerate(table.lines) if widths[line] < named][:1]:
        cause = f"it has {counted(widths[table.lines[row]], 'cell')}, but the header has {named}"
        table.tell(f"{cause}. Cells that a line lacks are taken for empty.", row, "warning")
    if not encoding.startswith("utf") and not options.encoding:
        table.tell("it was read as Windows-1252. If names look wrong, give --encoding.")
    return table


def _rows(path: Path, lines: deque[str], widths: dict[int, int]) -> Iterator[NumberedRow]:
    """Notes in ``widths`` how many cells each line has."""
    if stated := re.fullmatch(r'"?sep=([^"])"?[,;\t ]*', lines[0]):  # Excel's hint.
        delimiter, lines[0] = stated[1], ""
    else:
        delimiter = _delimiter(lines, spaces_too=kind_of(path) != ".csv")
    texts = (lines.popleft() for _ in range(len(lines)))  # Each is let go once it is read.
    ended = (text.strip() if delimiter == " " else text + "\n" for text in texts)
    reader, line = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True), 1
    try:
        for cells in reader:
            widths[line] = len(cells)
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: a quotation mark is misplaced.") from error


def _delimiter(lines: deque[str], spaces_too: bool) -> str:
    """The character that splits the most rows, and those the most evenly."""
    top = [line[:10_000] for line in islice(filter(str.strip, lines), TOP_ROWS)]

    def merit(delimiter: str) -> tuple[int, int]:
        rows = csv.reader(top, delimiter=delimiter, skipinitialspace=True)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return widths.total(), max(widths.values(), default=0)

    best = max(DELIMITERS, key=merit)
    if 2 * merit(best)[0] >= len(top):
        return best
    numbers = all(re.fullmatch(r"[-+0-9.eE\s]+", line) for line in top)
    spaces_too &= 2 * len(set(top)) > len(top)  # Lines that recur are classes.
    return " " if (spaces_too or numbers) and merit(" ")[0] >= 0.8 * len(top) else ","
