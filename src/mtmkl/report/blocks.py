"""The parts that a page is made of. They hold plain text: the template does all escaping."""

import base64
import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

SCREEN_PIXELS_PER_INCH = 135
LARGEST_PNG_BYTES = 500_000  # above it, a figure goes in as a JPEG, so that the page can be mailed

MOST_TABLE_ROWS = 1000

Formatter = Callable[[float], str]
Columns = Mapping[str, tuple[str, Formatter]]
"""A heading and a format for each column that is shown."""


class Element:
    """A block that is not a paragraph. templates/blocks.html shows each kind."""


Block = str | Element


@dataclass(frozen=True)
class Cell:
    text: str
    number: float | None = None
    """What the cell sorts by, if not by its text."""
    bar: float | None = None
    """The length of a bar behind it, from 0 to 1."""


@dataclass(frozen=True)
class Table(Element):
    caption: str
    is_numeric: dict[str, bool]
    """One entry a column, by its heading."""
    rows: list[list[Cell]]

    @classmethod
    def of(
        cls,
        caption: str,
        frame: pd.DataFrame,
        formats: Mapping[str, Formatter] | None = None,
        bars: str | None = None,
    ) -> "Table":
        """Columns in ``formats`` are numbers, the others text. ``bars`` names one to draw."""
        formats = formats or {}
        if len(frame) > MOST_TABLE_ROWS:
            caption += f" The first {MOST_TABLE_ROWS:,} of {len(frame):,} rows."
            frame = frame.head(MOST_TABLE_ROWS)
        longest_bar = frame[bars].max() if bars else 0

        def cell(column: str, value: Any) -> Cell:
            if pd.isna(value):
                return Cell("–")
            if column not in formats:
                return Cell(str(value))
            bar = value / longest_bar if column == bars and longest_bar > 0 else None
            return Cell(formats[column](value).replace("-", "−"), float(value), bar)

        rows = [list(map(cell, frame.columns, row)) for row in frame.itertuples(index=False)]
        return cls(caption, {column: column in formats for column in frame.columns}, rows)

    @classmethod
    def of_columns(
        cls,
        caption: str,
        names: pd.DataFrame,
        source: pd.DataFrame,
        columns: Columns,
        remarks: pd.Series | None = None,
    ) -> "Table":
        """The text in ``names``, then some columns of ``source``, each with heading and format."""
        numbers = {heading: source[column] for column, (heading, _) in columns.items()}
        frame = names.rename(columns=str.capitalize).assign(**numbers)
        if remarks is not None and (remarks != "").any():
            frame["Note"] = remarks
        return cls.of(caption, frame, dict(columns.values()))


@dataclass(frozen=True)
class Picture(Element):
    title: str
    caption: str
    address: str
    width: int

    @classmethod
    def of(cls, png: Path, caption: str) -> "Picture":
        """Embed a figure. The first sentence of the caption is its title."""
        content, kind = png.read_bytes(), "png"
        with Image.open(png) as image:
            width = round(image.width / image.info["dpi"][0] * SCREEN_PIXELS_PER_INCH)
            if len(content) > LARGEST_PNG_BYTES:
                buffer = io.BytesIO()
                image.convert("RGB").save(buffer, "JPEG", quality=80)
                content, kind = min((content, kind), (buffer.getvalue(), "jpeg"), key=_size)
        title, _, rest = " ".join(caption.split()).partition(". ")
        address = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
        return cls(title.removesuffix("."), rest, address, width)


@dataclass(frozen=True)
class Folded(Element):
    """Blocks that stay closed until the reader opens them."""

    summary: str
    blocks: list[Block]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]


def _size(encoded: tuple[bytes, str]) -> int:
    return len(encoded[0])
