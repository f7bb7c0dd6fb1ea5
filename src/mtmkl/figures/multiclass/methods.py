"""Each method's name, colour and marker, and the axes that the line plots share."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from mtmkl.figures.style import BLUE, GREEN, GREY, SKY, VERMILION

METHOD_LABELS = {
    "average": "Average kernel",
    "obscure": "OBSCURE (stochastic)",
    "obscure_dual": "OBSCURE (dual)",
    "silp": "SILP",
    "lp_beta": "LP-β",
}
_LOOKS = {
    "average": (GREY, "v"),
    "obscure": (SKY, "D"),
    "obscure_dual": (BLUE, "o"),
    "silp": (GREEN, "^"),
    "lp_beta": (VERMILION, "s"),
}
SIZE_TITLE = "Training items a class"
ACCURACY_TITLE = "Mean per-class test accuracy (%)"


def look(method: str) -> dict[str, Any]:
    colour, marker = _LOOKS[method]
    return {"color": colour, "marker": marker, "label": METHOD_LABELS[method]}


def line_axes(x_title: str, y_title: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(3.8, 2.8))
    axes = figure.add_axes((0, 0, 1, 1), xlabel=x_title, ylabel=y_title)
    axes.grid()
    return figure, axes


def legend_beside(axes: Axes, title: str | None = None) -> None:
    axes.legend(title=title, loc="upper left", bbox_to_anchor=(1.01, 1), alignment="left")


def plain_log_ticks(axis: Any) -> None:
    """Write 0.01 rather than 10⁻², since the style does not parse mathematics."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
