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
from mtmkl.datasets.tables.header import SAMPLE_ROWS, Row, table_of_rows
from mtmkl.datasets.tables.table import QUOTED_NA, Table
from mtmkl.errors import InputError

# On a tie the earlier wins: commas also occur inside cells, in lists and as decimal marks.
DELIMITERS = "\t;|,"


def read(path: Path, options: ReadOptions) -> Table:
    text, encoding = decode(path, options.encoding)
    if "\0" in text:
        raise InputError(f"{path} is not a table: it holds binary data. Save it as UTF-8 CSV.")
    limits.check_size(path, max(map(text.count, DELIMITERS)), "cells")
    text = re.sub('"NA"(?!")', f'"{QUOTED_NA}"', text.rstrip("\x1a"))
    lines = deque("" if line[:3] == "```" else line for line in text.split("\n"))  # From Markdown.
    del text
    usual_limit = csv.field_size_limit(1 << 24)  # Masks make long cells.
    try:
        table = table_of_rows(path, _rows(path, lines), options.header_line)
    finally:
        csv.field_size_limit(usual_limit)
    if not encoding.startswith("utf") and not options.encoding:
        table.tell("it was read as Windows-1252. If names look wrong, give --encoding.")
    return table


def _rows(path: Path, lines: deque[str]) -> Iterator[Row]:
    if stated := re.fullmatch(r'"?sep=([^"])"?[,;\t ]*', lines[0]):  # Excel's hint.
        delimiter, lines[0] = stated[1], ""
    else:
        delimiter = _delimiter(lines, spaces_too=kind_of(path) != ".csv")
    texts = (lines.popleft() for _ in range(len(lines)))  # Each is let go once it is read.
    ended = (text.strip() if delimiter == " " else text + "\n" for text in texts)
    reader, line = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: a quotation mark is misplaced.") from error


def _delimiter(lines: deque[str], spaces_too: bool) -> str:
    """The character that splits the most rows, and those the most evenly."""
    sample = [line[:10_000] for line in islice(filter(str.strip, lines), SAMPLE_ROWS)]

    def merit(delimiter: str) -> tuple[int, int]:
        rows = csv.reader(sample, delimiter=delimiter, skipinitialspace=True)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return widths.total(), max(widths.values(), default=0)

    best = max(DELIMITERS, key=merit)
    if 2 * merit(best)[0] >= len(sample):
        return best
    numbers = all(re.fullmatch(r"[-+0-9.eE\s]+", line) for line in sample)
    spaces_too &= 2 * len(set(sample)) > len(sample)  # Lines that recur are classes.
    return " " if (spaces_too or numbers) and merit(" ")[0] >= 0.8 * len(sample) else ","
