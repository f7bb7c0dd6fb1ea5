"""Dividing a table's columns into views by the prefixes of their names."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TypeVar

Name = TypeVar("Name", bound=Hashable)
NUMBERED = re.compile(r"([^\d:]*|[^:]*\d(?=[-_ ./\[]))[-_ ./\[]*(\d+)\]?")


def views_by_prefix(names: list[str], must_divide: bool = False) -> dict[str, list[int]]:
    """The positions of each view's columns; nothing if the names do not suggest views.

    A prefix runs up to the last '_' or '.', unless a shorter one leaves fewer columns alone.
    """
    if not must_divide and any(";" in name or "|" in name for name in names[:20]):
        return {}  # Lineages, such as 'k__Plantae; p__Bryophyta', are one assay.
    long = positions_by_name(re.sub(r"(?<=.)[_.][^_.]*$", "", name) for name in names)
    short = positions_by_name(_short_prefixes(names))
    if not _is_division(short, len(names)):
        return long if must_divide else {}
    divisions = [views for views in (long, short) if _is_division(views, len(names))]
    return min(divisions, key=lambda views: sum(len(own) == 1 for own in views.values()))


def positions_by_name(names: Iterable[Name]) -> dict[Name, list[int]]:
    positions = defaultdict(list)
    for position, name in enumerate(names):
        positions[name].append(position)
    return dict(positions)


def _short_prefixes(names: list[str]) -> list[str]:
    """'rgb_hist' for 'rgb_hist12' in a numbered series, and else the first word."""
    matches, numbers = list(map(NUMBERED.fullmatch, names)), defaultdict(list)
    for numbered in filter(None, matches):
        numbers[numbered[1]].append(int(numbered[2]))
    # Genes and probes end in numbers too, but those do not count up from 0 or 1.
    are_series = all(max(own) <= len(own) for own in numbers.values() if len(own) > 1)
    first_words = (re.split(":" if ":" in name else "[_./]", name)[0] for name in names)
    pairs = zip(matches, first_words, strict=True)
    return [match[1].rstrip("-_ ./[") if match and are_series else word for match, word in pairs]


def _is_division(views: dict[str, list[int]], n_columns: int) -> bool:
    """Whether there are several views, and yet the table is not shattered."""
    return 1 < len(views) <= min(n_columns / 2, max(30, n_columns / 10)) and "" not in views
