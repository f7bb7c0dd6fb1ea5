"""Finding the header in a table's first rows, among titles, comments and units."""

from collections.abc import Callable, Iterator
from itertools import takewhile, zip_longest
from statistics import median_low

from mtmkl.datasets import words
from mtmkl.datasets.matching import names_an_image

Row = list[str]
"""Its cells, without the empty ones at its end."""
KNOWN_NAMES = words.FILE_NAMES | words.FEATURE_NAMES | words.LABEL_NAMES - {"y"}


def find_header(top: list[Row]) -> tuple[int, bool]:
    """The table's first row, and whether it is a header. No row at or below plain data is one."""
    body = top[len(top) // 2 :]
    usual, kinds = median_low(map(_filled, body)), _kinds(body)
    rows = [
        at
        for at, cells in enumerate(top)
        if _filled(cells) >= max(min(2, usual), usual // 2)
        or len(cells) == usual
        or (_filled(cells) > 1 and _has_known_name(top, at))
        or (_is_data(cells, kinds) and names_an_image(cells[0]))
    ] or [0]
    plain = [at for at in rows if not is_comment(top[at])] or rows
    above = list(takewhile(lambda at: not _is_data(top[at], kinds), plain)) if kinds else plain[:3]
    # A title may have a word such as 'labels' too, and then a wider row follows.
    named = (at for at in above if all(len(top[own]) <= len(top[at]) for own in above if own > at))
    for at in (at for at in named if _has_known_name(top, at)):
        is_second = at - 1 in plain and _names_views(top[at - 1], top[at])
        return at - is_second, True
    if above and kinds:
        widths = range(median_low(map(len, body)) - 1, max(map(len, body)) + 1)
        fitting = [at for at in above if len(top[at]) in widths]
        return next((at for at in fitting[::-1] if at - 1 not in fitting), above[-1]), True
    if is_header(top, first := plain[0]):
        return first, True
    # As NumPy and QIIME write it, a comment may be the header: the last, or one with a usual name.
    comments = [at for at in range(first) if len(top[at]) - (top[at][0] == "#") == len(top[first])]
    comments = [at for at in comments if is_comment(top[at]) and top[first][1:]]
    named_comments = [at for at in comments if _has_known_name(top, at)]
    start = next(iter(named_comments), first - (first - 1 in comments))
    return start, start < first


def header_rows(top: list[Row], start: int) -> int:
    """More than one if units, or a second row of names, stand between the names and the data."""
    body = top[max(start + 1, len(top) // 2) :]
    numbers = [column for column, is_kind in _kinds(body).items() if is_kind is words.is_number]
    if len(top) < start + 4 or len(top[start]) < 2:
        return 1
    names, second, third = top[start : start + 3]
    has_numbers = any(words.is_number(cell) for at, cell in enumerate(second) if at in numbers)
    if numbers and _names_views(names, second) and (len(third) == 1 or not has_numbers):
        return 2 + (len(third) == 1)  # pandas gives the index's name a row of its own.
    following = range(start + 1, start + 4)
    return 1 + len(list(takewhile(lambda at: _describes(top, at, numbers), following)))


def _describes(top: list[Row], at: int, numbers: list[int]) -> bool:
    """Whether a row holds units, types or a comment, and is no sample."""
    row, below = top[at], top[-3:]
    if is_comment(row) and not any(map(is_comment, below)):
        return True
    cells = [cell for column, cell in enumerate(row) if column in numbers]
    texts = [cell for cell in cells if cell.lower() not in words.NO_NUMBER]
    if not texts or any(map(words.is_number, cells)) or at >= len(top) - 2:
        return False
    if not row[0] and all(own[0] for own in below):  # It has no id.
        return True
    # With the samples in columns, a row of few words holds their labels.
    is_labels = "unit" not in row[0].lower() and 6 <= 3 * len(set(texts)) <= len(texts)
    others = [cell for column, cell in enumerate(row) if cell and column not in numbers]
    is_known = any(cell in own for cell in others for own in top[at + 1 :])
    return 2 * len(texts) >= len(numbers) and not is_labels and not is_known


def column_names(rows: list[Row]) -> tuple[list[str], dict[int, str]]:
    """From the header's rows; also each column's view, if the first of two rows names views."""
    if len(rows) not in (2, 3) or is_comment(rows[1]) or not _names_views(rows[0], rows[1]):
        return rows[0] if rows else [], {}
    upper, lower, *index = rows
    has_index = bool(index) or not upper[0] or upper[0] != upper[1]
    names, view_of, view = [], {}, ""
    for column, (above, name) in enumerate(zip_longest(upper, lower, fillvalue="")):
        view = above or view  # Merged cells have their text in the first.
        if (
            view
            and name not in ("", view)
            and words.plain(name) not in KNOWN_NAMES
            and column >= has_index
        ):
            view_of[column], name = view, f"{view}:{name}"
        names.append(name or view)
    return [*(index[0] if index else names[:1]), *names[1:]], view_of


def is_comment(cells: Row) -> bool:
    return cells[0].startswith(("#", "!")) and not names_an_image(cells[0])


def is_footer(cells: Row) -> bool:
    first = next(filter(None, cells), "")
    is_note = first.startswith(("# ", "!series")) and not names_an_image(first)
    return is_note or first.casefold().rstrip(":") in ("total", "totals", "sum", "grand total")


def is_header(top: list[Row], at: int) -> bool:
    """Whether a row is unlike those below it."""
    first, below = top[at], top[at + 1 :]
    if images := sum(map(names_an_image, first)):
        # A kernel's columns are named after the images.
        return images > 2 and bool(below) and sum(map(names_an_image, below[0])) <= 1
    if first[1:] and not any(map(words.is_filled, first)):
        return False  # A sample without values.
    if not first[0] and below and all(cells[0] for cells in below):  # Over an index.
        numbers = filter(words.is_number, first)
        return len(set(first)) == len(first) and all(
            "." not in c or words.is_whole(c) for c in numbers
        )
    counting = len(list(takewhile(bool, (cell == str(n) for n, cell in enumerate(first)))))
    whole = [(cell, values) for cell, values in _under(top, at) if cell.isdigit()]
    over_fractions = {
        cell for cell, values in whole if 2 * sum("." in v for v in values) > len(values)
    }
    # Numbers as names: those that pandas gives, ids, wavelengths.
    if counting == len(first) > 2 or len(over_fractions) >= max(
        len(first) - 2, 3 if counting > 2 else 4
    ):
        return True
    is_number = _kinds(below) and any(map(words.is_number, first))
    return names_columns(top, at) or not (is_number or _recurs(top, at))


def names_columns(top: list[Row], at: int) -> bool:
    """Whether a row is a header beyond doubt."""
    kinds = _kinds(top[at + 1 :])
    return _has_known_name(top, at) or bool(kinds and not _is_data(top[at], kinds))


def _filled(cells: Row) -> int:
    return sum(map(bool, cells))


def _under(top: list[Row], at: int) -> Iterator[tuple[str, list[str]]]:
    """Each filled cell of a row, with the filled cells below it."""
    # Joined files repeat their header.
    may_recur = top[at][1:] and KNOWN_NAMES.intersection(map(words.plain, top[at]))
    below = (cells for cells in top[at + 1 :] if not (may_recur and cells == top[at]))
    for cell, *column in zip_longest(top[at], *below, fillvalue=""):
        if words.is_filled(cell) and (values := list(filter(words.is_filled, column))):
            yield cell, values


def _recurs(top: list[Row], at: int) -> bool:
    return any(cell in values for cell, values in _under(top, at))


def _has_known_name(top: list[Row], at: int) -> bool:
    """And it is no value, such as the class 'target' or the state 'ID'."""
    return any(words.plain(cell) in KNOWN_NAMES for cell in top[at]) and not _recurs(top, at)


def _names_views(upper: Row, lower: Row) -> bool:
    """Whether a row repeats its names, or has merged cells, above one that tells columns apart."""
    filled, told = list(filter(None, upper)), list(filter(words.is_filled, lower))
    repeats = len(set(filled)) < len(filled) or (not upper[0] and 1 < len(filled) < len(told) - 1)
    return repeats and len(told) > len(lower) / 2 and not any(map(words.is_number, filled))


def _kinds(rows: list[Row]) -> dict[int, Callable[[str], bool]]:
    """The columns that mostly hold numbers, or the names of images."""
    columns = (list(filter(words.is_filled, own)) for own in zip_longest(*rows, fillvalue=""))
    return {
        column: is_kind
        for column, cells in enumerate(columns)
        for is_kind in (words.is_number, names_an_image)
        if 2 * sum(map(is_kind, cells)) > len(cells)
    }


def _is_data(cells: Row, kinds: dict[int, Callable[[str], bool]]) -> bool:
    if names_an_image in kinds.values() and any(map(names_an_image, cells)):
        return True
    fits = [
        kinds[at](cell) for at, cell in enumerate(cells) if at in kinds and words.is_filled(cell)
    ]
    return 2 * sum(fits) > len(fits) or (not fits and not any(map(words.is_filled, cells)))
