"""The options that settle what a file leaves open. This module imports no numpy."""

import argparse
import codecs
import re
from dataclasses import dataclass, field, fields
from typing import Any

from mtmkl.errors import InputError
from mtmkl.task_specs import SURVIVAL, TASKS

FORMAT_TITLES = {
    "voc": "a VOC devkit",
    "voc-xml": "VOC XML",
    "coco": "COCO",
    "yolo": "YOLO",
    "cvat": "CVAT",
    "labelme": "LabelMe",
    "label-studio": "Label Studio",
    "folders": "class folders",
    "table": "a table of labels",
    "features": "a feature table",
    "kernels": "precomputed kernels",
}
UNLISTED = ("skip", "negative")
NO_ORDER = "none"
COVARIATES = "covariates"
"""The name of their view."""


def _option(description: str, metavar: Any = None, default: Any = None, **more: Any) -> Any:
    return field(default=default, metadata={"help": description, "metavar": metavar, **more})


def _list(description: str, metavar: str) -> Any:
    return _option(description, metavar, (), nargs="+", action="extend")


def _switch(description: str) -> Any:
    return field(default=False, metadata={"help": description, "action": "store_true"})


@dataclass(frozen=True)
class ReadOptions:
    """How to read a data set. Whatever is left at its default is detected."""

    format: str | None = _option("the format of the labels", choices=tuple(FORMAT_TITLES))
    task: str | None = _option("what to learn", choices=tuple(TASKS))
    file_column: str | None = _option("the column that names each image or row", "COLUMN")
    label_columns: tuple[str, ...] = _list("names, numbers from 1, or ranges FIRST:LAST", "COLUMN")
    survival: tuple[str, ...] = _option(
        "learn the time to an event: 1, or 0 if censored",
        ("TIME", "EVENT"),
        (),
        nargs=2,
    )
    covariates: tuple[str, ...] = _list("columns that are always in the model", "COLUMN")
    ignore_columns: tuple[str, ...] = _list("columns or arrays to pass over", "COLUMN")
    split_column: str | None = _option("the column that says train, validation or test", "COLUMN")
    group_column: str | None = _option("groups, such as patients, that no split may cut", "COLUMN")
    order_column: str | None = _option("dates or times, to test on later rows; or none", "COLUMN")
    batch_column: str | None = _option("batches, such as sites, to leave out in turn", "COLUMN")
    keep_split: bool = _switch("keep the split that train and test folders or files give")
    keep_case: bool = _switch("keep classes apart whose names differ only in case")
    unlisted: str = _option("what the labels never mention", None, "skip", choices=UNLISTED)
    header_line: int | None = _option("the line of column names; 0 for none", "N", type=int)
    sheet: str | None = _option("the sheet of an Excel file", "NAME")
    encoding: str | None = _option("the text encoding, such as shift_jis", "NAME")
    label_separator: str | None = _option("between a cell's labels: a sign, space or none", "SEP")
    unknown_value: str | None = _option("the label that means 'not known'", "VALUE")
    decimal: str | None = _option("the decimal mark of features", choices=("point", "comma"))
    views: tuple[str, ...] = _list("the views of a feature table, each as NAME=FIRST:LAST", "VIEW")
    features: tuple[str, ...] = _list("feature files to add to the data", "FILE")
    kernels: tuple[str, ...] = _list("files of precomputed kernels to add", "FILE")
    unpack_to: str | None = _option("where to unpack an archive; by default the cache", "DIR")
    id_pattern: str | None = _option("finds the part of an id that all files share", "REGEX")
    group_pattern: str | None = _option("finds the group in each file name or id", "REGEX")
    reading: str | None = _option("a reading.yaml, which says how each file is read", "FILE")
    keep_na: bool = _switch("take NA in a column of classes for a class")

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            if option.default == ():
                # Config files give lists, or one bare value, and numbers for columns.
                values = value if isinstance(value, list | tuple) else [value]
                value = tuple(str(entry) for entry in values if entry is not None)
            elif option.default is None and value is not None:
                value = option.metadata.get("type", str)(value)
            object.__setattr__(self, option.name, value)
            choices = option.metadata.get("choices")
            if choices and value != option.default and value not in choices:
                raise InputError(
                    f"{flag(option.name)} is {value!r}; choose one of {', '.join(choices)}."
                )
        if self.survival:
            others = self.label_columns not in ((), self.survival) or self.task not in (
                None,
                SURVIVAL,
            )
            if len(set(self.survival)) != 2 or others:
                raise InputError("--survival takes a time and an event, and no other labels.")
            object.__setattr__(self, "label_columns", self.survival)
            object.__setattr__(self, "task", SURVIVAL)
        try:
            codecs.lookup(self.encoding or "utf-8")
            for pattern in (self.id_pattern, self.group_pattern):
                re.compile(pattern or "")
        except LookupError as error:
            raise InputError(f"--encoding {self.encoding!r} is not a known encoding.") from error
        except re.error as error:
            raise InputError(f"{pattern!r} is not a regular expression: {error}.") from error

    @property
    def wants_numbers(self) -> bool:
        """Whether a task is stated whose targets are no classes."""
        return self.task is not None and not TASKS[self.task].has_classes


DETECT = ReadOptions()


def holds_covariates(view: str) -> bool:
    """Those of a second table have its name in front."""
    return view.rpartition(" ")[2] == COVARIATES


def flag(name: str) -> str:
    """The command-line spelling of an option."""
    return "--" + name.replace("_", "-")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add one flag for each field of `ReadOptions`."""
    group = parser.add_argument_group("reading the data (needed only where a file is ambiguous)")
    for option in fields(ReadOptions):
        group.add_argument(flag(option.name), default=None, **option.metadata)
