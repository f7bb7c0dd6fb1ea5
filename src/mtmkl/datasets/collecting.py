"""Gathering the labels that a reader finds into a `Dataset`."""

import unicodedata
from collections import Counter, defaultdict
from functools import lru_cache
from typing import Any

import numpy as np

from mtmkl.datasets import limits
from mtmkl.datasets.dataset import Dataset, Problem
from mtmkl.datasets.files import natural_order
from mtmkl.datasets.matching import extract
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import TEST, VALIDATION
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

PRESENT, LEFT_OUT, ABSENT = 1, 0, -1


class Labels:
    """What is known about named items. Only a reader's `to_dataset` settles their order."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.items: dict[str, int] = {}
        self.unlabelled: set[str] = set()
        self.groups: dict[str, str] = {}
        self.parts: dict[str, int] = {}
        """From a split column: always used."""
        self.implied_parts: dict[str, int | None] = {}
        """From the names of folders or files: used only with ``keep_split``."""
        self.sources: dict[str, str] = {}
        """The file that each item came from, if several files make one table."""
        self.zero_is_unknown = False
        self.unstated: float = ABSENT
        """The label that an item has where nothing is said. NaN makes the task a regression."""
        self.problems: list[Problem] = []
        self._spellings: dict[str, Counter[str]] = defaultdict(Counter)
        self._entries: dict[str, list[tuple[Any, Any]]] = defaultdict(list)

    def notice(self, message: str) -> None:
        self.problems.append(Problem("notice", message))

    def warn(self, message: str) -> None:
        self.problems.append(Problem("warning", message))

    def add_item(self, item: str) -> int:
        return self.items.setdefault(item, len(self.items))

    def add(self, item: str, class_name: str, value: int = PRESENT) -> None:
        self.add_column([self.add_item(item)], class_name, [value])

    def add_column(self, rows: Any, class_name: str, values: Any) -> None:
        """Record labels by `add_item`'s rows. Of several for one row, the most present counts."""
        key = _tidy(class_name)
        if not self.options.keep_case and not np.isnan(self.unstated):
            key = unicodedata.normalize("NFKC", key).casefold()
        self._spellings[key][class_name] += len(rows)
        self._entries[key].append((rows, values))
        if len(self._entries) > limits.MAX_CLASSES:
            raise InputError(
                f"The labels name more than the limit of {limits.MAX_CLASSES:,} classes, such as "
                f"{class_name!r}. If that is no class, choose the column with --label-columns."
            )

    def only_verified(self, source: object) -> None:
        """The source states its negatives, so what it does not state is not known."""
        if self.options.unlisted != "negative":
            self.unstated, self.zero_is_unknown = LEFT_OUT, True
            self.notice(
                f"{source} lists verified negatives, so a class that was never verified for an "
                "image is not known. --unlisted negative takes it to be absent."
            )

    def to_dataset(self, format_name: str, names: list[str]) -> Dataset:
        is_regression = np.isnan(self.unstated)
        if self.options.task == "regression" and not is_regression:
            raise InputError("--task regression needs a table with a column of numbers to predict.")
        if lacking := [name for name in names if name in self.unlabelled]:
            self.warn(f"Left out {counted(len(lacking), 'item')} with no label: {some(lacking)}.")
            names = [name for name in names if name not in self.unlabelled]
        keys = list(self._entries) if is_regression else sorted(self._entries, key=natural_order)
        order = np.array([self.items[name] for name in names], dtype=int)
        labels = np.empty((len(names), len(keys)), dtype=float if is_regression else np.int8)
        for column, key in enumerate(keys):
            stated = np.full(len(self.items), np.nan)
            np.fmax.at(stated, *map(np.concatenate, zip(*self._entries[key], strict=True)))
            labels[:, column] = np.where(np.isnan(stated), self.unstated, stated)[order]
        groups = self._groups(names)
        number_of = {group: number for number, group in enumerate(dict.fromkeys(groups))}
        return Dataset(
            format=format_name,
            names=names,
            classes=[self._spelling(key) for key in keys],
            labels=labels,
            groups=np.array([number_of[group] for group in groups]) if groups else None,
            group_names=list(number_of) or None,
            parts=self._parts(names),
            problems=self.problems,
            zero_is_unknown=self.zero_is_unknown,
            chosen_task=self.options.task,
        )

    def _spelling(self, key: str) -> str:
        spellings = self._spellings[key]
        chosen = _tidy(min(spellings, key=lambda name: (-spellings[name], name)))
        if len(spellings) > 1:
            cure = " --keep-case keeps them apart." * (len(set(map(_tidy, spellings))) > 1)
            self.notice(f"{some(sorted(spellings))} were merged into the class {chosen!r}.{cure}")
        return chosen

    def _groups(self, names: list[str]) -> list[Any]:
        if not (pattern := self.options.group_pattern):
            return _of_all(self.groups, names, "group") if self.groups else []
        # It is tried on an image's file name, then on its path, then on a row's file.
        files = [self.sources.get(name, name) for name in names]
        for texts in ([name.rpartition("/")[2] for name in names], names, files):
            groups = [extract(pattern, text) for text in texts]
            if all(groups) and len(set(groups)) < len(names):
                break
        if unmatched := [name for name, group in zip(names, groups, strict=True) if not group]:
            raise InputError(f"--group-pattern {pattern!r} finds no group in {some(unmatched)}.")
        self.notice(f"--group-pattern finds the groups {some(dict.fromkeys(groups), 3)}.")
        return groups

    def _parts(self, names: list[str]) -> np.ndarray | None:
        given = [self.implied_parts.get(name) for name in names]
        has_split = None not in given and len(set(given)) > 1
        if self.parts:
            given = _of_all(self.parts, names, "split")
        elif not self.options.keep_split:
            if has_split:
                self.notice("The given parts are pooled and split anew; --keep-split keeps them.")
            return None
        elif not has_split:
            raise InputError("--keep-split needs each item in a train, val or test folder or file.")
        parts = np.array(given, dtype=np.int8)
        if TEST not in parts and VALIDATION in parts:
            self.notice("The given split has no test part, so its validation part serves as one.")
            parts[parts == VALIDATION] = TEST
        return parts


def _of_all(values: dict[str, Any], names: list[str], role: str) -> list[Any]:
    if lacking := [name for name in names if name not in values]:
        raise InputError(f"The {role} column has no row for {some(lacking)}.")
    return [values[name] for name in names]


@lru_cache(maxsize=limits.MAX_CLASSES)
def _tidy(class_name: str) -> str:
    visible = class_name.replace("\u200b", "").replace("\ufeff", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())
