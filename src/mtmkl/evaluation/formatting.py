"""Names and numbers, as sentences, tables and figures show them."""

import math
from collections.abc import Callable, Iterable, Mapping

Formatter = Callable[[float], str]
Headings = Mapping[str, str | tuple[str, Formatter]]
"""For each column of a table that is shown, its heading; for a column of numbers, also a format."""

WHOLE, PERCENT, DECIMAL = "{:,.0f}".format, "{:.0%}".format, "{:z.2f}".format


def short_name(name: str, longest: int = 40) -> str:
    """One printable line, shortened in the middle if it would crowd out all else."""
    name = "".join(sign if sign.isprintable() else "?" for sign in " ".join(name.split()))
    half = longest // 2
    return name if len(name) <= longest else f"{name[: half - 1]}…{name[-half:]}"


def listed(phrases: Iterable[str], most: int = 5) -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    shown = list(phrases)
    if len(shown) > most:
        shown = [*shown[: most - 1], f"{len(shown) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def named(names: Iterable[str]) -> str:
    """Users' names, in quotes, since they may be such words as 'none' or '3'."""
    return listed(f"“{short_name(name)}”" for name in names)


def amount(value: float) -> str:
    """A value in the user's units: three digits, or all those before the point."""
    return (f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:z.3g}").replace("-", "−")


def signed(value: float) -> str:
    return f"{value:+z.4f}".replace("-", "−")


def format_p(p: float | None) -> str:
    """A p-value for print; a dash where there was no test."""
    if p is None or math.isnan(p):
        return "–"
    return "<0.001" if p < 0.001 else f"{p:.3f}"
