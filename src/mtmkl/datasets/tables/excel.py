"""One sheet of an Excel workbook."""

import zipfile
from pathlib import Path

from mtmkl.datasets import limits
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables.header import table_of_rows
from mtmkl.datasets.tables.table import Table, as_text
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError


def read(path: Path, options: ReadOptions) -> Table:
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
        return table_of_rows(path, enumerate(rows, start=1), options.header_line)
