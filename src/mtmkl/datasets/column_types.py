"""Step 2, type: what a column holds. Files and DataFrames both come through `typed`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mtmkl.datasets import words
from mtmkl.datasets.dataset import Severity
from mtmkl.datasets.wording import counted, some

NUMBER, CATEGORY, ID, TEXT = "number", "category", "id", "text"
DATE, DAY_FIRST, MONTH_FIRST = DATES = "date", "day-first date", "month-first date"
TYPES = (NUMBER, CATEGORY, *DATES, ID, TEXT)
MOST_LEVELS = 300
SNIFFED = 100
"""If none of so many different cells is a number or a date, the column holds none."""

QUANTITY = re.compile(
    r"(?P<bound>[<>≤≥~]=?)? ?(?P<sign>[-+]?)(?P<currency>[$€£¥]|usd|eur|gbp|chf)? ?"
    r"(?P<digits>[-+]?[.,]?\d[\d.,' ]*?(?:e[-+]?\d+)?) ?"
    r"(?:(?P<or_more>\+)|(?P<unit>[%‰$€£]|(?:°|[^\W\d_])[^\s\d]{0,7}[23]?(?: [^\W\d]+)?))?"
)
DIGITS = r"[-+]?(\d*|[1-9]\d{{0,2}}([{1}' ]\d{{3}})+)([{0}]\d*)?(e[-+]?\d+)?"
WRITTEN_WITH = {
    "point": (re.compile(DIGITS.format(".", ",")), str.maketrans("", "", ",' ")),
    "comma": (re.compile(DIGITS.format(",", ".")), str.maketrans(",", ".", ".' ")),
}
TIME = r"(?:[ T,]+\d\d?:\d\d.*)?"
MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[.]?"
TWO_WAY_DATE = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(?:(?:19|20)\d\d|\d\d){TIME}")
YEAR_FIRST = r"[12]\d{3}([-/.])\d\d?\1\d\d?|(?:19|20)\d\d-[01]\d"
DAY, WEEKDAY = r"\d\d?(?:st|nd|rd|th)?", r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
WITH_A_NAME = (
    rf"{WEEKDAY}(?:{DAY}[-./ ]*{MONTH}[-/, ]*\d{{2,4}}|{MONTH} (?:{DAY},? )?[\d: ]*\d{{4}})"
)
ONE_WAY_DATE = re.compile(rf"(?i)(?:{YEAR_FIRST}|{WITH_A_NAME}){TIME}")
CHINESE = str.maketrans("年月", "--", "日")
ANY_DATE = re.compile(rf"(?i)\d+[-/. 年]|.*{MONTH}")


class Remark(NamedTuple):
    """It is told only if the column is used."""

    severity: Severity
    text: str
    cell: str
    """An example, whose line is named."""


class Typed(NamedTuple):
    type: str
    values: np.ndarray
    """Floats with NaN, and for dates days since 1970; or else text, with '' where it is missing."""
    remarks: tuple[Remark, ...] = ()


class Quantity(NamedTuple):
    by_mark: dict[str, float]
    """Its value under each decimal mark that it fits: '1,234' fits both."""
    unit: str
    is_bound: bool


def as_text(value: Any) -> str:
    """A typed cell as a CSV file would hold it."""
    if isinstance(value, float) and (value.is_integer() or value != value):
        return "" if value != value else str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return "" if value is None else str(value).strip()


def texts_of(cells: np.ndarray) -> list[str]:
    return list(map(str.strip if cells.dtype == object else as_text, cells.tolist()))


def missing_words(declared: str | None) -> set[str]:
    """A format with its own mark for a missing value means 'NA' as text."""
    if declared is None:
        return words.NA_WORDS | words.PLACEHOLDERS
    return {""} if declared == CATEGORY else words.PLACEHOLDERS


def typed(
    cells: np.ndarray,
    declared: str | None = None,
    stated: str | None = None,
    decimal: Callable[[], str | None] = lambda: None,
) -> Typed:
    """The type and values of a column of numbers or of strings.

    ``declared`` is the format's own type. ``stated`` is the user's, or the one in training, and is
    never second-guessed. ``decimal`` gives the file's decimal mark, if the column shows none.
    """
    stated = stated or (declared if declared != TEXT else None)
    if cells.dtype != object and stated not in (CATEGORY, ID, TEXT):
        return Typed(stated or NUMBER, cells)
    texts, missing = texts_of(cells), missing_words(declared)
    counts = Counter(texts)
    gaps = sorted(missing.intersection(counts))
    filled = {cell: count for cell, count in counts.items() if cell not in missing}
    found, first = None, list(islice(filled, SNIFFED))
    if stated in DATES or (not stated and any(map(ANY_DATE.match, first))):
        found = _dates(filled, stated)
    is_hopeful = len(first) < SNIFFED or any(map(quantity, first))
    if found is None and (stated == NUMBER or (not stated and is_hopeful)):
        found = _numbers(filled, bool(stated), decimal)
    if found is None:
        is_category = len(filled) <= min(MOST_LEVELS, max(4, len(cells) / 2))
        are_ids = len(filled) == sum(filled.values()) and not any(" " in cell for cell in filled)
        kind = stated or (CATEGORY if is_category else ID if are_ids else TEXT)
        level_of = {cell: unicodedata.normalize("NFC", cell) for cell in filled}
        return Typed(kind, np.array([level_of.get(cell, "") for cell in texts], object))
    kind, value_of, remarks = found
    if odd := [cell for cell in filled if cell not in value_of and words.is_filled(cell)]:
        cause = f"{counted(sum(map(filled.__getitem__, odd)), 'cell')} with no {kind}: {some(odd)}"
        is_hopeless = stated and not value_of
        remarks += [
            Remark("error", f"must hold {kind}s, and has {cause}.", odd[0])
            if is_hopeless
            else Remark("warning", f"has {cause}. They are missing values.", odd[0])
        ]
    if gaps := [cell for cell in gaps if cell and cell not in words.NA_WORDS]:
        count = counted(sum(map(counts.__getitem__, gaps)), "missing value")
        remarks += [Remark("notice", f"has {count} written as {some(gaps)}.", gaps[0])]
    return Typed(kind, np.array([value_of.get(cell, np.nan) for cell in texts]), tuple(remarks))


_Found = tuple[str, dict[str, float], list[Remark]]
"""A type, the value of each cell that is of it, and what there is to say."""


def quantity(cell: str) -> Quantity | None:
    """A number, perhaps with thousands marked, a bound such as '<' and a unit."""
    text = unicodedata.normalize("NFKC", cell).lower().replace("−", "-")
    if text.endswith((")", "-")):  # As accountants write a negative number.
        text = re.sub(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", text)
    if not (found := QUANTITY.fullmatch(text)):
        return None
    digits = found["sign"] + found["digits"]
    by_mark = {
        mark: float(digits.translate(plain))
        for mark, (pattern, plain) in WRITTEN_WITH.items()
        if pattern.fullmatch(digits)
    }
    unit, is_bound = found["currency"] or found["unit"] or "", found["bound"] or found["or_more"]
    return Quantity(by_mark, unit, bool(is_bound)) if by_mark else None


def decimal_mark(quantities: list[Quantity]) -> str | None:
    """The one that most of those numbers have which fit only one."""
    marks = Counter(mark for own in quantities if len(own.by_mark) == 1 for mark in own.by_mark)
    return max(marks, key=marks.__getitem__, default=None)


def _numbers(
    filled: dict[str, int], is_stated: bool, decimal: Callable[[], str | None]
) -> _Found | None:
    truths = ("true", "false", "yes", "no") if is_stated else ("true", "false")
    if all(cell.lower() in truths for cell in filled):
        return NUMBER, {cell: float(cell.lower() in words.YES) for cell in filled}, []
    found = {cell: own for cell in filled if (own := quantity(cell))}
    units = Counter(own.unit for own in found.values())
    unit = max(units, key=units.__getitem__, default="")
    found = {cell: own for cell, own in found.items() if own.unit in (unit, "")}
    if not is_stated and not _are_numbers(filled, found, unit):
        return None
    remarks, mark = [], decimal_mark(list(found.values()))
    two_way = [cell for cell, own in found.items() if len(set(own.by_mark.values())) > 1]
    if two_way and not (mark := mark or decimal()) and "," in two_way[0]:
        cause = f"has {two_way[0]!r}, whose comma may mark decimals or thousands."
        remarks.append(Remark("error", f"{cause} Give --decimal.", two_way[0]))
    if unit:
        remarks.append(Remark("notice", f"holds numbers in {unit!r}.", next(iter(found))))
    if bounds := [cell for cell, own in found.items() if own.is_bound]:
        count = counted(sum(map(filled.__getitem__, bounds)), "bound")
        remarks.append(
            Remark("notice", f"has {count}, read as {some(bounds, 3)}'s number.", bounds[0])
        )
    value_of = {
        cell: own.by_mark.get(mark or "point", next(iter(own.by_mark.values())))
        for cell, own in found.items()
    }
    return NUMBER, value_of, remarks


def _are_numbers(filled: dict[str, int], found: dict[str, Quantity], unit: str) -> bool:
    """Most cells are, or else the numbers are many and the words few. '01' and '02' are codes."""
    others = [cell for cell in filled if cell not in found and cell.lower() not in words.NO_NUMBER]
    if not found or (len(found) <= MOST_LEVELS and _are_codes(found)):
        return False
    if unit.isalpha() and len(found) < 3 and " " not in min(found):  # '3D', or '1a' and '2a'.
        return False
    in_numbers, in_others = (sum(map(filled.__getitem__, own)) for own in (found, others))
    are_measured = len(found) > 10 or any(re.search(r"[.,]\d", cell) for cell in found)
    return in_numbers >= 4 * in_others or (are_measured and len(found) > len(others))


def _are_codes(cells: dict[str, Quantity]) -> bool:
    return all(map(str.isdigit, cells)) and any(cell[0] == "0" and cell[1:] for cell in cells)


def _dates(filled: dict[str, int], stated: str | None) -> _Found | None:
    two_way = [found for cell in filled if (found := TWO_WAY_DATE.fullmatch(cell))]
    kind, remarks = stated or DATE, []
    if any(int(found[3]) > 12 for found in two_way):
        kind = MONTH_FIRST
    elif any(int(found[1]) > 12 for found in two_way):
        kind = DAY_FIRST
    elif two_way and kind == DATE:
        kind, example = DAY_FIRST, two_way[0][0]
        if two_way[0][2] != ".":  # With dots, nobody writes the month first.
            cause = f"has dates such as {example!r}, in which either number may be the day."
            cure = f"Write them as 2024-12-31, or in --reading choose {DAY_FIRST} or {MONTH_FIRST}."
            remarks.append(Remark("error", f"{cause} {cure}", example))
    days = _days([found[0] for found in two_way], kind == DAY_FIRST)
    # Excel's 'Mar-21' is a month.
    spelt = {cell: re.sub(r"^(\w{3}-\d\d)$", r"1-\1", cell.translate(CHINESE)) for cell in filled}
    known = _days(list(filter(ONE_WAY_DATE.fullmatch, set(spelt.values()))), day_first=False)
    days |= {cell: known[text] for cell, text in spelt.items() if text in known}
    return (kind, days, remarks) if stated or 2 * len(days) > len(filled) else None


def _days(cells: list[str], day_first: bool) -> dict[str, float]:
    options = {"format": "mixed", "dayfirst": day_first, "utc": True, "errors": "coerce"}
    dates = pd.to_datetime(pd.Series(cells, cells, object), **options).dropna()
    return ((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_dict()
