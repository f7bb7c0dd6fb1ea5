"""The page: the answers first, then the evidence for each, in blocks.

Blocks hold plain text: the template does all escaping.
"""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from mtmkl import __version__
from mtmkl.evaluation.formatting import Formatter, Headings
from mtmkl.report import answers
from mtmkl.report.registry import FIGURES
from mtmkl.report.trust import Findings
from mtmkl.tables.csv_files import read_csv

SCREEN_PIXELS_PER_INCH = 135
LARGEST_PNG_BYTES = 500_000  # above it, a figure goes in as a JPEG, so that the page can be mailed
MOST_TABLE_ROWS = 1000


class Element:
    """A block that is not a paragraph. templates/blocks.html shows each kind."""


Block = str | Element
Sections = dict[str, list[Block]]  # by title
Links = dict[str, str]  # from a kind of file to its path beside the page
FILE_KINDS = {"pdf": "PDF", "png": "PNG", "csv": "CSV", "tex": "LaTeX", "md": "Markdown"}


@dataclass(frozen=True)
class Cell:
    text: str
    number: float | None = None
    """What the cell sorts by, if not by its text."""
    bar: float | None = None
    """The length of a bar behind it, from 0 to 1."""


class Grid(Element):
    """A table that the reader can sort and search."""

    def __init__(
        self,
        caption: str,
        frame: pd.DataFrame,
        headings: Headings | None = None,
        notes: pd.Series | None = None,
        bars: str | None = None,
        links: Links | None = None,
    ) -> None:
        """The columns that have headings, or else all as text. ``bars`` names one to draw."""
        headings = headings or {column: column for column in frame}
        if notes is not None and (notes != "").any():
            frame, headings = frame.assign(note=notes), {**headings, "note": "Note"}
        if len(frame) > MOST_TABLE_ROWS:
            caption += f" These are the first {MOST_TABLE_ROWS:,} of {len(frame):,} rows"
            caption += "; the CSV file has them all." if links else "."
            frame = frame.head(MOST_TABLE_ROWS)
        self.caption, self.links, self.is_numeric, columns = caption, links or {}, {}, []
        for column, shown in headings.items():
            heading, show = (shown, None) if isinstance(shown, str) else shown
            self.is_numeric[heading] = show is not None
            longest_bar = frame[column].max() if column == bars else 0
            columns.append([_cell(value, show, longest_bar) for value in frame[column]])
        self.rows = list(zip(*columns, strict=True))


def _cell(value: Any, show: Formatter | None, longest_bar: float) -> Cell:
    if pd.isna(value):
        return Cell("–")
    if show is None:
        return Cell(str(value))
    bar = value / longest_bar if longest_bar > 0 else None
    return Cell(show(value).replace("-", "−"), float(value), bar)


def wide_grid(caption: str, frame: pd.DataFrame, title: str, show: Formatter, links: Links) -> Grid:
    """The index under this title, then all columns as numbers."""
    numbers = {column: (column, show) for column in frame}
    return Grid(caption, frame.reset_index(names=""), {"": title, **numbers}, links=links)


class Picture(Element):
    """An embedded figure. The first sentence of the caption is its title."""

    def __init__(self, png: Path, caption: str, links: Links) -> None:
        content, kind, self.links = png.read_bytes(), "png", links
        with Image.open(png) as image:
            self.width = round(image.width / image.info["dpi"][0] * SCREEN_PIXELS_PER_INCH)
            if len(content) > LARGEST_PNG_BYTES:
                buffer = io.BytesIO()
                image.convert("RGB").save(buffer, "JPEG", quality=80)
                if buffer.tell() < len(content):
                    content, kind = buffer.getvalue(), "jpeg"
        title, _, self.caption = " ".join(caption.split()).partition(". ")
        self.title = title.removesuffix(".")
        self.address = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


@dataclass(frozen=True)
class Quotation(Element):
    """A paragraph for the reader to copy."""

    text: str


@dataclass(frozen=True)
class Folded(Element):
    """Blocks that stay closed until the reader opens them. Without any, nothing is shown."""

    summary: str
    blocks: Sequence[Block]


class Folder:
    """The tables and figures that a page is made from. Others that lie beside them do not count."""

    def __init__(self, files: Sequence[Path]) -> None:
        # Sorted, so that tables/NAME.csv wins over a figure's table of the same name.
        self._files = {file.name: file for file in sorted(files)}
        self._paths = {f"{file.parent.name}/{file.name}" for file in files}
        self.table = cache(self._read)

    def links(self, name: str, folder: str = "tables") -> Links:
        paths = {title: f"{folder}/{name}.{kind}" for kind, title in FILE_KINDS.items()}
        return {title: path for title, path in paths.items() if path in self._paths}

    def has(self, name: str) -> bool:
        return f"{name}.csv" in self._files and not self.table(name).empty

    def pictures(self, *names: str) -> list[Picture]:
        """Those of these figures that exist and show something."""
        return [
            Picture(self._files[f"{name}.png"], FIGURES[name].caption, self.links(name, "figures"))
            for name in filter(self.has, names)
        ]

    def _read(self, name: str) -> pd.DataFrame:
        return read_csv(self._files[f"{name}.csv"])


def render(
    subject: str, found: Findings, files: Folder, sections: Sections, notes: Sequence[str] = ()
) -> str:
    """Return a page that needs no other file and no network. Empty sections are left out."""
    environment = Environment(
        loader=PackageLoader("mtmkl.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    given = answers.answers(found)
    return environment.get_template("report.html").render(
        subject=subject,
        headline=answers.headline(found),
        overview=files.pictures("performance"),
        answers=given,
        notes=notes,
        sections={title: blocks for title, blocks in sections.items() if blocks or title in given},
        version=__version__,
    )
