"""The tables and figures that a page is made from. It shows nothing that is not in a file."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import pandas as pd

from mtmkl.report.blocks import Picture
from mtmkl.report.registry import FIGURES
from mtmkl.tables.csv_files import read_csv


class Folder:
    """Only the given files count, whatever else lies beside them."""

    def __init__(self, files: Iterable[Path]) -> None:
        # Sorted, so that tables/NAME.csv wins over a figure's table of the same name.
        self._files = {file.name: file for file in sorted(files)}
        self.table = cache(self._read)

    def has(self, name: str) -> bool:
        return f"{name}.csv" in self._files and not self.table(name).empty

    def pictures(self, *names: str) -> list[Picture]:
        """Those of these figures that exist and show something."""
        drawn = filter(self.has, names)
        return [Picture.of(self._files[f"{name}.png"], FIGURES[name].caption) for name in drawn]

    def _read(self, name: str) -> pd.DataFrame:
        return read_csv(self._files[f"{name}.csv"])
