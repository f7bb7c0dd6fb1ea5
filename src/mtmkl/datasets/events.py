"""Times and events, in a file or in Python, as the signed times of `mtmkl.evaluation.survival`."""

import re

import numpy as np

from mtmkl.datasets import words
from mtmkl.datasets.column_types import NUMBER
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.table import Table
from mtmkl.task_specs import SURVIVAL

TIME_WORDS = {"time", "futime", "duration", "days", "weeks", "months", "years", "survival", "t"}
EVENT_WORDS = {"event", "status", "fustat", "dead", "death", "died", "e"}
CENSORING_WORDS = {"censor", "cens", "censoring", "censorship"}
"""In some data sets a 1 there is the event, and in others it is not."""
NO_EVENT_WORDS = {"censored", "alive", "survived"}
OUTCOME_WORDS = {
    *("os", "dfs", "pfs", "dss", "rfs", "efs", "pfi", "dfi", "dmfs", "futime", "fustat"),
    *("death", "dead", "vital", "survival", "followup", "follow", "recurrence", "relapse"),
}
EVENTS = {"1", "true", "t", "yes", "y", "event", "dead", "deceased", "died", "death"}
EVENTS |= {"recurred", "progressed", "recurred/progressed", "progression", "relapse"}
NO_EVENTS = {"0", "false", "f", "no", "n", "censored", "alive", "living", "diseasefree"}
OPTION = "--survival TIME EVENT"


def survival_pairs(table: Table, among: list[int]) -> list[tuple[int, int]]:
    """The times and events whose names go together, as OS_MONTHS and OS_STATUS do."""

    def stem(column: int, kind: set[str]) -> set[str]:
        return set(words.in_name(table.names[column])) - kind

    pairs = []
    for time in filter(table.holds_numbers, table.containing(TIME_WORDS, among)):
        own = stem(time, TIME_WORDS)
        for event in table.containing(EVENT_WORDS | own, among):
            is_namesake = event != time and stem(event, EVENT_WORDS) == own
            is_named = own or len(table.names[time]) > 1  # 't' and 'e' alone could be anything
            if is_namesake and is_named and _is_binary(table, event):
                pairs.append((time, event))
    return pairs


def find_survival(table: Table, among: list[int]) -> list[int]:
    """The one plain pair of a time and an event, or nothing. What is less plain is refused."""
    pairs = survival_pairs(table, among)
    if len(pairs) == 1 and set(map(_meaning, table.head(pairs[0][1]))) <= {0, 1}:
        return list(pairs[0])
    times = list(filter(table.holds_numbers, table.containing(TIME_WORDS - {"t", "years"}, among)))
    named = table.containing(EVENT_WORDS - {"e"} | CENSORING_WORDS | {"censored", "os"}, among)
    events = [column for column in named if column not in times and _is_binary(table, column)]
    if candidates := [*np.ravel(pairs)] or (times + events if times and events else []):
        cause = f"{table.titles(dict.fromkeys(candidates))} look like times and events."
        raise table.error(f"{cause} Name a pair with {OPTION}, or a target with --label-columns.")
    return []


def is_survival(table: Table, options: ReadOptions) -> bool:
    """Whether the table's labels are a time and an event."""
    if options.task or len(table.labels) != 2:
        return options.task == SURVIVAL and bool(table.labels)
    return bool(find_survival(table, table.labels))


def outcome_columns(table: Table, is_timed: bool) -> list[int]:
    """Those without a role that tell of the outcome: a label's own time or event, and beside a
    survival outcome any other."""
    pairs = survival_pairs(table, table.rest + table.labels)
    found = [c for pair in pairs if is_timed or set(pair) & set(table.labels) for c in pair]
    if is_timed and (table.labels or pairs):
        found += table.containing(OUTCOME_WORDS, table.rest)
    return [column for column in dict.fromkeys(found) if column in table.rest]


def signed_times(table: Table, time: int, event: int) -> np.ndarray:
    """NaN if either is missing."""
    table.set_type(time, NUMBER)
    times, title = table.values(time).astype(float), table.title(event)
    for row in np.flatnonzero((times < 0) | np.isinf(times))[:1].tolist():
        cause = f"the time {table[time][row]} in {table.title(time)!r} is negative or infinite."
        raise table.error(f"{cause} Correct it, or leave the cell empty.", row)
    meanings = {cell: _meaning(cell) for cell in dict.fromkeys(table[event])}
    for cell in [cell for cell, meaning in meanings.items() if meaning is None][:1]:
        cause = f"{cell!r} in the event column {title!r} is neither 1, for an event, nor 0."
        cure = "Write 0 for a censored time; a competing event also counts as that."
        raise table.error(f"{cause} {cure}", table[event].index(cell))
    if table.containing(NO_EVENT_WORDS, [event]) and table.holds_marks(event):
        raise table.error(f"a 1 in {title!r} says that there was no event. Give the opposite.")
    if table.containing(CENSORING_WORDS, [event]):
        table.tell(
            f"a 1 in {title!r} is taken for an event, and not for censoring.", None, "warning"
        )
    events = np.array([meanings[cell] for cell in table[event]], float)
    # A sample that is censored at 0 must keep its sign.
    return np.select([events == 1, events == 0], [times + 0.0, -np.maximum(times, 1e-300)], np.nan)


def in_order(table: Table, first: int, second: int) -> tuple[int, int]:
    """The time, and then the event."""
    is_event = [set(map(_meaning, table.head(column))) <= {0, 1} for column in (first, second)]
    if is_event[0] == is_event[1]:
        is_event = [bool(table.containing(EVENT_WORDS, [column])) for column in (first, second)]
    return (second, first) if is_event[0] and not is_event[1] else (first, second)


def _is_binary(table: Table, column: int) -> bool:
    return 0 < len(set(table.head(column))) <= 2


def _meaning(cell: str) -> float | None:
    """1 or 0, NaN if it is missing, and None for anything else. cBioPortal writes '1:DECEASED'."""
    word = re.sub(r"^([01]):.+", r"\1", words.mark(cell))
    return (
        1
        if word in EVENTS
        else 0
        if word in NO_EVENTS
        else np.nan
        if word in words.UNKNOWN
        else None
    )
