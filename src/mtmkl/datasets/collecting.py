"""Gathering the labels that a reader finds into a `Dataset`."""

import re
import unicodedata
from collections import defaultdict
from typing import Any

import numpy as np

from mtmkl.datasets import limits
from mtmkl.datasets.dataset import Dataset, Problem
from mtmkl.datasets.files import natural_order
from mtmkl.datasets.matching import matched_text
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import TEST, VALIDATION
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

PRESENT, LEFT_OUT, ABSENT = 1, 0, -1


class LabelCollector:
    """What is known about named samples. Only `to_dataset` settles which count, and their order."""

    def __init__(self, options: ReadOptions) -> None:
        self.options, self.task = options, options.task
        self.unlabelled: set[str] = set()
        self.groups: dict[str, str] = {}
        self.parts: dict[str, int] = {}
        """From a split column: always used."""
        self.implied_parts: dict[str, int | None] = {}
        """From the names of folders or files: used only with ``keep_split``."""
        self.sources: dict[str, str] = {}
        """The file that each sample came from, if several files make one table."""
        self.zero_is_unknown = False
        self.unstated: float = ABSENT
        """The label that a sample has where nothing is said. NaN makes the task a regression."""
        self.problems: list[Problem] = []
        self._entries: dict[str, tuple[list[str], list[float]]] = defaultdict(lambda: ([], []))

    def notice(self, message: str) -> None:
        self.problems.append(Problem("notice", message))

    def warn(self, message: str) -> None:
        self.problems.append(Problem("warning", message))

    def add(self, sample: str, class_name: str, value: int = PRESENT) -> None:
        self.add_column([sample], class_name, [value])

    def add_column(self, samples: list[str], class_name: str, values: list) -> None:
        """Of several labels for one sample and class, the most present counts."""
        self._entries[class_name][0].extend(samples)
        self._entries[class_name][1].extend(values)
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
        if self.options.wants_numbers and not is_regression:
            raise InputError(
                f"--task {self.task} needs a table with a column of numbers to predict."
            )
        if lacking := [name for name in names if name in self.unlabelled]:
            self.warn(f"Left out {counted(len(lacking), 'sample')} with no label: {some(lacking)}.")
            names = [name for name in names if name not in self.unlabelled]
        classes = {name: [name] for name in self._entries} if is_regression else self._classes()
        row_of = {name: row for row, name in enumerate(names)}
        labels = np.empty((len(names), len(classes)), dtype=float if is_regression else np.int8)
        for column, spellings in enumerate(classes.values()):
            stated = np.full(len(names) + 1, np.nan)  # The last is for the samples left out.
            for samples, values in map(self._entries.__getitem__, spellings):
                rows = [row_of.get(sample, -1) for sample in samples]
                np.fmax.at(stated, rows, np.array(values, float))
            labels[:, column] = np.where(np.isnan(stated), self.unstated, stated)[:-1]
        groups = self._groups(names)
        number_of = {group: number for number, group in enumerate(dict.fromkeys(groups))}
        return Dataset(
            format=format_name,
            names=names,
            classes=list(classes),
            labels=labels,
            groups=np.array([number_of[group] for group in groups]) if groups else None,
            group_names=list(number_of) or None,
            parts=self._parts(names),
            problems=self.problems,
            zero_is_unknown=self.zero_is_unknown,
            chosen_task=self.task,
        )

    def _classes(self) -> dict[str, list[str]]:
        """Each class, under its most common spelling, with all its spellings."""
        alike, classes = defaultdict(list), {}
        for name in sorted(self._entries):
            folded = unicodedata.normalize("NFKC", _tidy(name)).casefold().removesuffix(".")
            alike[_tidy(name) if self.options.keep_case else folded].append(name)
        for names in (alike[key] for key in sorted(alike, key=natural_order)):
            chosen = _tidy(max(names, key=lambda name: len(self._entries[name][0])))
            classes[chosen] = names
            if len(names) > 1:
                cure = " --keep-case keeps them apart." if len(set(map(_tidy, names))) > 1 else ""
                self.notice(f"{some(names)} were merged into the class {chosen!r}.{cure}")
        if odd := [name for name in classes if re.search(r"[\x00-\x1f\x7f-\x9f]", name)]:
            self.warn(f"{some(odd)} holds a control character. Check the labels for damage.")
        return classes

    def _groups(self, names: list[str]) -> list[Any]:
        if not (pattern := self.options.group_pattern):
            if self.groups and (lacking := [name for name in names if name not in self.groups]):
                self.warn(f"{some(lacking)} have no group, so each is one of its own.")
            return [self.groups.get(name, f"{name} alone") for name in names] if self.groups else []
        # It is tried on an image's file name, then on its path, then on a row's file.
        files = [self.sources.get(name, name) for name in names]
        for texts in ([name.rpartition("/")[2] for name in names], names, files):
            groups = [matched_text(pattern, text) for text in texts]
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
            if lacking := [name for name in names if name not in self.parts]:
                raise InputError(f"The split column has no row for {some(lacking)}.")
            given = [self.parts[name] for name in names]
        elif not self.options.keep_split:
            if has_split:
                self.notice("The given parts are pooled and split anew; --keep-split keeps them.")
            return None
        elif not has_split:
            raise InputError(
                "--keep-split needs each sample in a train, val or test folder or file."
            )
        parts = np.array(given, dtype=np.int8)
        if TEST not in parts and VALIDATION in parts:
            self.notice("The given split has no test part, so its validation part serves as one.")
            parts[parts == VALIDATION] = TEST
        return parts


def _tidy(class_name: str) -> str:
    visible = class_name.replace("\u200b", "").replace("\ufeff", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())
