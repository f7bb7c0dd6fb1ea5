"""Gathering the labels that a reader finds into a `Dataset`."""

import posixpath
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from mtmkl.datasets import limits
from mtmkl.datasets.dataset import Dataset, Problem
from mtmkl.datasets.files import natural_order
from mtmkl.datasets.matching import NameIndex, path_parts
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import TEST, VALIDATION, part_in_path
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

PRESENT, LEFT_OUT, ABSENT = 1, 0, -1


class Labels:
    """The labels of named items, in the order in which the items were added."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.items: dict[str, dict[str, int]] = {}
        self.groups: dict[str, str] = {}
        self.parts: dict[str, int] = {}
        """From a split column: always used."""
        self.implied_parts: dict[str, int | None] = {}
        """From the names of folders or files: used only with ``keep_split``."""
        self.zero_is_unknown = False
        self.problems: list[Problem] = []
        self._spellings: dict[str, Counter[str]] = defaultdict(Counter)

    def notice(self, message: str) -> None:
        self.problems.append(Problem("notice", message))

    def warn(self, message: str) -> None:
        self.problems.append(Problem("warning", message))

    def class_key(self, class_name: str) -> str:
        """What two spellings of one class have in common."""
        tidy = _tidy(class_name)
        return tidy if self.options.keep_case else unicodedata.normalize("NFKC", tidy).casefold()

    def add_item(self, item: str) -> None:
        self.items.setdefault(item, {})

    def add(self, item: str, class_name: str, value: int = PRESENT) -> None:
        """Record a label. Of several for one item and class, the most present one counts."""
        key = self.class_key(class_name)
        self._spellings[key][class_name] += 1
        if len(self._spellings) > limits.MAX_CLASSES:
            raise InputError(
                f"The labels name more than the limit of {limits.MAX_CLASSES:,} classes, such as "
                f"{class_name!r}. If that is no class, choose the column with --label-columns."
            )
        labels = self.items.setdefault(item, {})
        if value != ABSENT:
            labels[key] = max(value, labels.get(key, ABSENT))

    def to_dataset(self, format_name: str) -> Dataset:
        names = list(self.items)
        keys = sorted(self._spellings, key=natural_order)
        column_of = {key: column for column, key in enumerate(keys)}
        labels = np.full((len(names), len(keys)), ABSENT, dtype=np.int8)
        for row, values in enumerate(self.items.values()):
            for key, value in values.items():
                labels[row, column_of[key]] = value
        return Dataset(
            format=format_name,
            names=names,
            classes=[self._spelling(key) for key in keys],
            labels=labels,
            groups=self._group_numbers(names),
            parts=self._parts(names),
            problems=self.problems,
            zero_is_unknown=self.zero_is_unknown,
            chosen_task=self.options.task,
        )

    def _spelling(self, key: str) -> str:
        spellings = self._spellings[key]
        chosen = _tidy(min(spellings, key=lambda name: (-spellings[name], name)))
        if len(spellings) > 1:
            in_case = len({_tidy(name) for name in spellings}) > 1
            self.notice(
                f"{some(sorted(spellings))} were merged into the class {chosen!r}."
                + (" --keep-case keeps them apart." if in_case else "")
            )
        return chosen

    def _group_numbers(self, names: list[str]) -> np.ndarray | None:
        if not self.groups:
            return None
        if ungrouped := [name for name in names if name not in self.groups]:
            raise InputError(f"The group column has no row for {some(ungrouped)}.")
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(self.groups[name], len(numbers)) for name in names])

    def _parts(self, names: list[str]) -> np.ndarray | None:
        if self.parts:
            if unplaced := [name for name in names if name not in self.parts]:
                raise InputError(f"The split column has no row for {some(unplaced)}.")
            return self._with_test_part([self.parts[name] for name in names])
        implied = [self.implied_parts.get(name) for name in names]
        has_split = None not in implied and len(set(implied)) > 1
        if self.options.keep_split:
            if not has_split:
                raise InputError(
                    "--keep-split needs every item in a folder or file named train, val or test."
                )
            return self._with_test_part(implied)
        if has_split:
            self.notice(
                "The data's own training, validation or test parts were pooled, to be split "
                "afresh. --keep-split keeps them."
            )
        return None

    def _with_test_part(self, given: Sequence[int | None]) -> np.ndarray:
        parts = np.array(given, dtype=np.int8)
        if TEST not in parts and VALIDATION in parts:
            self.notice("The given split has no test part, so its validation part serves as one.")
            parts[parts == VALIDATION] = TEST
        return parts


class ImageLabels(Labels):
    """The labels of the images below one folder."""

    def __init__(self, root: Path, images: list[Path], options: ReadOptions) -> None:
        super().__init__(options)
        self.root = root
        self.index = NameIndex(image.relative_to(root).as_posix() for image in images)

    def locate(self, reference: str, where: str) -> str:
        """The item that a label file means. A missing image stays in, for inspection to list."""
        item = self.index.find(reference, where) or "/".join(path_parts(reference))
        if not item:
            raise InputError(f"{where}: {reference!r} is not the name of an image.")
        self.add_item(item)
        return item

    def nearest(self, reference: str, label_file: Path) -> str:
        """A name such as '1.jpg' may occur in every part; the label file's own part settles it."""
        fits = self.index.candidates(reference)
        if len(fits) > 1:
            part = part_in_path(Path(label_file.name, label_file.parent.name))
            near = [name for name in fits if (self.root / name).is_relative_to(label_file.parent)]
            alike = [name for name in fits if part_in_path(Path(name).parent) == part]
            for narrowed in (near, [] if part is None else alike):
                if len(narrowed) == 1:
                    return narrowed[0]
        return reference

    def to_dataset(self, format_name: str) -> Dataset:
        on_disk = set(self.index.names)
        if not on_disk.intersection(self.items):
            wanted = f", such as {some(self.items, 3)}," if self.items else ""
            raise InputError(
                f"None of the labelled images{wanted} is in {self.root}, "
                f"which holds {some(self.index.names, 3)}."
            )
        unlisted = self._settle_unlisted()
        self.items = dict(sorted(self.items.items()))
        dataset = super().to_dataset(format_name)
        folders = [posixpath.dirname(name) for name in dataset.names if name in on_disk]
        common = posixpath.commonpath(folders)
        prefix = f"{common}/" if common else ""
        dataset.names = [name.removeprefix(prefix) for name in dataset.names]
        dataset.image_root = (self.root / common).absolute()
        dataset.skipped = {name.removeprefix(prefix): "has no labels" for name in unlisted}
        return dataset

    def _settle_unlisted(self) -> list[str]:
        """Make negatives of the images that no label mentions, or return them as left out."""
        # Other folders hold other things: masks, thumbnails, an unlabelled test set.
        used_folders = {posixpath.dirname(name) for name in self.items}
        unlisted = [name for name in self.index.names if name not in self.items]
        beside = [name for name in unlisted if posixpath.dirname(name) in used_folders]
        elsewhere = [name for name in unlisted if posixpath.dirname(name) not in used_folders]
        if self.options.unlisted == "negative":
            for name in unlisted:
                self.add_item(name)
            return []
        if elsewhere:
            folders = sorted({posixpath.dirname(name) or "." for name in elsewhere})
            self.notice(
                f"Passed over {counted(len(elsewhere), 'image')} in folders that the labels "
                f"never mention: {some(folders)}."
            )
        if beside:
            self.warn(
                f"Left out {counted(len(beside), 'image')} that the labels never mention: "
                f"{some(beside, 3)}. If they show none of the classes, use --unlisted negative."
            )
        return beside


@lru_cache(maxsize=limits.MAX_CLASSES)
def _tidy(class_name: str) -> str:
    visible = class_name.replace("\u200b", "").replace("\ufeff", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())
