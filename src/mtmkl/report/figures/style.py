"""The one style of all figures, and files whose bytes depend only on what is drawn."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib.style
from fontTools import subset
from matplotlib import font_manager, rcsetup
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path

from mtmkl.io.storage import atomic

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, INK, GREY, PALE = "#CC79A7", "#56B4E9", "#222222", "#8A8A8A", "#CCCCCC"
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INK)
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
SEQUENTIAL, DIVERGING = "Blues", "RdBu"
DOTTED: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": ":"}  # a line of reference
CENTRED: dict[str, Any] = {"ha": "center", "va": "center"}

FONT_POINTS = 8
PAGE_WIDTH = 6.5  # inches of text on A4 or Letter
MOST_ROWS = 40

# Used where installed, for the scripts that matplotlib's own DejaVu Sans lacks.
FALLBACK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei"),
    *("WenQuanYi Zen Hei", "Droid Sans Fallback", "PingFang SC", "Hiragino Sans"),
    *("Noto Sans Devanagari", "Noto Sans Bengali", "Noto Sans Tamil", "Noto Sans Thai"),
    "Arial Unicode MS",
)
# Most of them have no bold face, which matplotlib would report for every figure.
logging.getLogger("matplotlib.font_manager").addFilter(
    lambda record: "font weight" not in record.getMessage()
)
# A PDF places each glyph itself. Trimming the font's tables for that took a third of all drawing.
subset.Options._drop_tables_default += ["GDEF", "GPOS", "GSUB", "MATH", "kern"]


def save_figure(figure: Figure, *paths: Path) -> None:
    """Write a figure to each path, as PDF or PNG by its suffix, cropped to what it shows."""
    undated = {"pdf": {"CreationDate": None}, "png": {"Software": None}}
    # Large figures get fewer dots, so that no PNG grows much past 4,000 pixels a side.
    # So do those of photographs, which take long to scale and to compress.
    dots = 170 if any(axes.images for axes in figure.axes) else 300
    figure.set_dpi(min(dots, int(4000 / max(figure.get_size_inches()))))
    shown = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer()).padded(0.05)
    for path in paths:
        kind = path.suffix.removeprefix(".")
        with atomic(path) as partial:
            figure.savefig(
                partial, format=kind, dpi=figure.dpi, bbox_inches=shown, metadata=undated[kind]
            )


def new_axes(width: float, height: float, **settings: Any) -> tuple[Figure, Axes]:
    """Axes of this size in inches. Their labels lie outside, and `save_figure` takes them in."""
    figure = Figure(figsize=(width, height))
    return figure, figure.add_axes((0, 0, 1, 1), **settings)


def note_figure(text: str) -> Figure:
    """A figure that says why there is nothing to draw."""
    figure = Figure(figsize=(PAGE_WIDTH / 2, 0.5))
    figure.text(0.5, 0.5, text, **CENTRED)
    return figure


def legend_beside(axes: Axes, title: str | None = None, *entries: Sequence[object]) -> None:
    axes.legend(*entries, title=title, loc="upper left", bbox_to_anchor=(1.01, 1), alignment="left")


def say_shown(axes: Axes, shown: int, total: int, which: str) -> None:
    if shown < total:
        axes.set_title(f"The {shown} of {total:,} {which}", fontsize="medium")


def looks(names: Iterable[Any]) -> dict[Any, dict[str, Any]]:
    """Colours and markers, by their order, which is the same in all of a run's figures."""
    return {
        name: {
            "color": COLOURS[at % len(COLOURS)],
            "marker": MARKERS[(at + at // len(COLOURS)) % len(MARKERS)],
        }
        for at, name in enumerate(dict.fromkeys(names))
    }


def text_width(text: str) -> float:
    """The width in inches of one line in the current style."""
    font = font_manager.FontProperties()
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 72


def house_style() -> AbstractContextManager[None]:
    """Figures are drawn and saved within it."""
    installed = set(font_manager.get_font_names())
    settings: dict[Any, Any] = {
        "font.family": ["DejaVu Sans", *(font for font in FALLBACK_FONTS if font in installed)],
        "font.size": FONT_POINTS,
        "text.parse_math": False,  # a class may be named $x$
        "text.color": INK,
        "axes.prop_cycle": rcsetup.cycler(color=COLOURS),
        "axes.titlesize": FONT_POINTS + 1,
        "axes.titlelocation": "left",
        "axes.labelcolor": INK,
        "axes.edgecolor": INK,
        "axes.linewidth": 0.6,
        "axes.axisbelow": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": "#E4E4E4",
        "grid.linewidth": 0.5,
        "lines.linewidth": 1.3,
        "lines.markersize": 4,
        "legend.frameon": False,
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    }
    for axis in ("xtick", "ytick"):
        settings |= {f"{axis}.color": INK, f"{axis}.major.width": 0.6, f"{axis}.major.size": 2.5}
    return matplotlib.style.context(settings, after_reset=True)
