"""The options that settle what a file leaves open. This module imports no numpy."""

import argparse
import codecs
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from mtmkl.errors import InputError

FORMATS = ("voc", "voc-xml", "coco", "yolo", "folders", "table", "features", "kernels")


def _option(default: Any, description: str, **argument: Any) -> Any:
    return field(default=default, metadata={"help": description, **argument})


def _list_option(description: str, metavar: str) -> Any:
    return _option((), description, nargs="+", action="extend", metavar=metavar)


@dataclass(frozen=True)
class ReadOptions:
    """How to read a data set. Whatever is left at its default is detected."""

    format: str | None = _option(None, "the format of the labels", choices=FORMATS)
    task: str | None = _option(
        None,
        "by default regression for continuous labels, and multiclass for one class an item",
        choices=("multilabel", "multiclass", "regression"),
    )
    file_column: str | None = _option(
        None, "the column that names each image or row", metavar="COLUMN"
    )
    label_columns: tuple[str, ...] = _list_option(
        "the columns or arrays with the labels: names, numbers from 1, or ranges FIRST:LAST",
        "COLUMN",
    )
    ignore_columns: tuple[str, ...] = _list_option("columns or arrays to pass over", "COLUMN")
    split_column: str | None = _option(
        None, "the column that says train, validation or test", metavar="COLUMN"
    )
    group_column: str | None = _option(
        None, "the column of groups (patient, video, site) that no split may cut", metavar="COLUMN"
    )
    group_pattern: str | None = _option(
        None, "a regular expression that finds the group in each file name or id", metavar="REGEX"
    )
    id_pattern: str | None = _option(
        None, "a regular expression for the part of an id that files share", metavar="REGEX"
    )
    keep_split: bool = _option(
        False, "keep the split that train and test folders or files give", action="store_true"
    )
    keep_case: bool = _option(
        False, "keep classes apart whose names differ only in case", action="store_true"
    )
    unlisted: str = _option(
        "skip", "what becomes of images that the labels never mention", choices=("skip", "negative")
    )
    header_line: int | None = _option(
        None, "the line with a table's column names; 0 if it has none", type=int, metavar="N"
    )
    sheet: str | None = _option(None, "the sheet of an Excel file", metavar="NAME")
    encoding: str | None = _option(None, "the text encoding, such as shift_jis", metavar="NAME")
    label_separator: str | None = _option(
        None, "what separates several labels in one cell: a character, space or none", metavar="SEP"
    )
    unknown_value: str | None = _option(
        None, "the cell that means 'not known' in a class's column", metavar="VALUE"
    )
    decimal: str | None = _option(None, "the decimal mark of features", choices=("point", "comma"))
    views: tuple[str, ...] = _list_option(
        "the views of a feature table, each as NAME=FIRST:LAST", "VIEW"
    )
    features: tuple[str, ...] = _list_option("feature files to add to the data", "FILE")
    kernels: tuple[str, ...] = _list_option("files of precomputed kernels to add", "FILE")
    unpack_to: str | None = _option(
        None, "where to unpack an archive; by default the user's cache folder", metavar="DIR"
    )

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            if option.default == ():
                # Config files give lists, or one bare value, and numbers for columns.
                values = value if isinstance(value, list | tuple) else [value]
                value = tuple(str(each) for each in values if each is not None)
            elif option.default is None and value is not None:
                value = option.metadata.get("type", str)(value)
            object.__setattr__(self, option.name, value)
            choices = option.metadata.get("choices")
            if choices and value != option.default and value not in choices:
                raise InputError(
                    f"{flag(option.name)} is {value!r}; choose one of {', '.join(choices)}."
                )
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError as error:
            raise InputError(f"--encoding {self.encoding!r} is not a known encoding.") from error


DETECT = ReadOptions()


def flag(name: str) -> str:
    """The command-line spelling of an option."""
    return "--" + name.replace("_", "-")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add one flag for each field of `ReadOptions`."""
    group = parser.add_argument_group("reading the data (needed only where a file is ambiguous)")
    for option in fields(ReadOptions):
        argument: Mapping[str, Any] = option.metadata
        group.add_argument(flag(option.name), default=None, **argument)
