"""Lists of names and signed numbers, as sentences need them."""

from collections.abc import Iterable

from mtmkl.tables.names import label


def listed(phrases: Iterable[str], most: int = 5) -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    shown = list(phrases)
    if len(shown) > most:
        shown = [*shown[: most - 1], f"{len(shown) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def named(names: Iterable[str]) -> str:
    """Users' names, in quotes, since they may be such words as 'none' or '3'."""
    return listed(f"“{label(name)}”" for name in names)


def amount(value: float) -> str:
    """A value in the user's units: three digits, or all those before the point."""
    return (f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:z.3g}").replace("-", "−")


def signed(value: float, digits: int = 4) -> str:
    return f"{value:+z.{digits}f}".replace("-", "−")
