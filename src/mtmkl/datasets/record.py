"""Step 5, write it down: ``reading.yaml`` has each file's layout, and its columns' roles and types.

A user may edit it and give it back. What it states is then not guessed.
"""

import os
from collections import Counter
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import yaml

from mtmkl.datasets.column_types import ID, TYPES
from mtmkl.datasets.files import parsing, read_text
from mtmkl.datasets.options import DETECT, ReadOptions
from mtmkl.datasets.table import Table
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError
from mtmkl.io.storage import FORMAT_VERSION

ROLES = ("id", "label", "group", "split", "order", "batch", "covariate", "feature", "unused")
LAYOUT: dict[str, Any] = {
    "encoding": str,
    "delimiter": str,
    "header_line": int,
    "header_rows": int,
    "decimal": ("point", "comma"),
    "samples_in": ("rows", "columns", "long"),
}
"""Each key's type, or its choices."""
COLUMN = {"role": ROLES, "type": TYPES, "count": int}
ENTRY = LAYOUT | {"use": ("true", "false"), "joined": str, "columns": dict, "other_columns": dict}
ROLE_OF_OPTION = {
    "file_column": "id",
    "label_columns": "label",
    "group_column": "group",
    "split_column": "split",
    "order_column": "order",
    "batch_column": "batch",
    "covariates": "covariate",
    "ignore_columns": "unused",
}
PATH_OPTIONS = ("features", "kernels", "unpack_to", "reading")
MOST_LISTED = 100
HEADING = f"""\
# How mtmkl read the data. To correct or repeat that, edit this file and give it with --reading.
# role: {", ".join(ROLES)}
# type: {", ".join(TYPES)}
# 'use: false' leaves a file out. Whatever you delete here is detected again.
"""


@dataclass
class Reading:
    """What a user's file states."""

    path: Path = Path()
    options: dict[str, Any] = field(default_factory=dict)
    files: dict[str, dict[str, Any]] = field(default_factory=dict)
    consulted: set[str] = field(default_factory=set)

    @classmethod
    def load(cls, path: Path) -> "Reading":
        with parsing(path, "a reading"):
            # All stays text, so that a column may be called 'no' or '007'.
            document = yaml.load(read_text(path), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        kinds = {"format_version": int, "options": dict, "files": dict}
        document = _checked(document, kinds, str(path))
        if document.get("format_version", 0) > FORMAT_VERSION:
            raise InputError(f"{path} is from a later mtmkl. Upgrade mtmkl.")
        kinds = {own.name: object for own in fields(ReadOptions) if own.name not in PATH_OPTIONS}
        reading = cls(path, _checked(document.get("options", {}), kinds, f"{path}, options"))
        for name, given in document.get("files", {}).items():
            entry = reading.files[name] = _checked(given, ENTRY, where := f"{path}, {name}")
            others = {"other_columns": entry.get("other_columns", {})}
            for title, column in [*entry.get("columns", {}).items(), *others.items()]:
                _checked(column, COLUMN, f"{where}, {title}")
            if len(entry.get("delimiter", ",")) != 1:
                raise InputError(f'{where}: the delimiter is one character. A tab is "\\t".')
        return reading

    def with_options(self, given: ReadOptions) -> ReadOptions:
        """The reading's options, but for those that are given."""
        stated = {
            key: value == "true" if getattr(DETECT, key) is False else value
            for key, value in self.options.items()
            if getattr(given, key) == getattr(DETECT, key)
        }
        return replace(given, **stated)

    def entry(self, path: Path, sheet: str = "") -> dict[str, Any]:
        """The one whose name is the longest end of the path."""
        whole = "/" + _name(path.absolute(), sheet)
        name = max((own for own in self.files if whole.endswith(f"/{own}")), key=len, default="")
        self.consulted.add(name)
        return self.files.get(name, {})

    def refuse_strays(self) -> None:
        if strays := [name for name in self.files if name not in self.consulted]:
            cure = "Correct the name, or delete its entry."
            raise InputError(f"{self.path} names {some(strays)}, which the data lacks. {cure}")


def _checked(given: Any, kinds: dict[str, Any], where: str) -> dict[str, Any]:
    if not isinstance(given := given or {}, dict):
        raise InputError(f"{where}: expected lines of 'key: value', and found {given!r}.")
    for key, value in given.items():
        if (kind := kinds.get(key)) is None:
            raise InputError(f"{where}: there is no key {key!r}. There are {some(kinds, 30)}.")
        if isinstance(kind, tuple) and value not in kind:
            raise InputError(f"{where}: {key} is {value!r}; choose one of {', '.join(kind)}.")
        if kind is int and not str(value).isdecimal():
            raise InputError(f"{where}: {key} is {value!r}, and must be a whole number.")
        if kind in (str, dict) and not isinstance(value := value or kind(), kind):
            raise InputError(f"{where}: {key} cannot be {value!r}.")
        given[key] = int(value) if kind is int else value
    return given


def _name(path: Path, sheet: str) -> str:
    return path.as_posix() + (f"[{sheet}]" if sheet else "")


def stated_columns(table: Table) -> dict[int, dict[str, str]]:
    """The role and type that the user's reading gives each column, where it gives any."""
    listed, others = table.stated.get("columns", {}), table.stated.get("other_columns")
    if not listed and not others:
        return {}
    column_of = table.by_title()
    if table.content != "new" and (absent := [own for own in listed if own not in column_of]):
        cure = "If you changed its layout, delete its columns there."
        raise table.error(f"it has no column {some(absent)}, which --reading names. {cure}")
    return {
        at: own
        for title, at in column_of.items()
        if (own := listed.get(title, None if at == table.index else others))
    }


def record(tables: list[Table], options: ReadOptions) -> dict[str, Any]:
    """The reading of these tables, with the options that their entries do not make needless."""
    folders = [table.path.absolute().parent for table in tables]
    common = os.path.commonpath(folders) if folders else ""
    files = {_name(t.path.absolute().relative_to(common), t.sheet): _entry(t) for t in tables}
    roles = {own["role"] for entry in files.values() for own in entry.get("columns", {}).values()}
    needless = {key for key, role in ROLE_OF_OPTION.items() if role in roles}
    needless |= {*PATH_OPTIONS, *(key for entry in files.values() for key in entry)}
    given = {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in vars(options).items()
        if value != getattr(DETECT, key) and key not in needless
    }
    return {"format_version": FORMAT_VERSION, "options": given, "files": files}


def _entry(table: Table) -> dict[str, Any]:
    if not table.is_used:
        return {"use": False}
    entry = {key: own for key in ENTRY if (own := table.layout.get(key)) is not None}
    if table.arrays:
        return entry | {"columns": {name: {"role": role} for name, role in table.arrays.items()}}
    role_of: dict[int | None, str] = dict.fromkeys(table.features, "feature")
    role_of.update(dict.fromkeys(table.covariates, "covariate"))
    role_of |= dict.fromkeys(table.labels, "label")
    role_of |= {table.order: "order", table.batch: "batch", table.split: "split"}
    role_of |= {table.ids: "id", table.group: "group"}
    columns = {}
    for title, at in table.by_title().items():
        if at == table.index and at not in role_of and at not in table.settled:
            continue  # to its user, pandas' index is no column
        kind = ID if at == table.ids else table.types.get(at) or table.typed(at).type
        columns[title] = role_of.get(at, "unused"), kind
    ((usual, count),) = Counter(columns.values()).most_common(1)
    is_brief = count > MOST_LISTED and usual[0] not in ("label", "covariate")
    entry["columns"] = {
        title: {"role": own[0], "type": own[1]}
        for title, own in columns.items()
        if not (is_brief and own == usual)
    }
    if is_brief:
        entry["other_columns"] = {"role": usual[0], "type": usual[1], "count": count}
    return entry


def as_yaml(reading: dict[str, Any]) -> str:
    return HEADING + yaml.safe_dump(
        reading, sort_keys=False, default_flow_style=None, allow_unicode=True, width=200
    )


def describe_files(reading: dict[str, Any]) -> list[str]:
    """A few lines for each file, however many columns it has. Files that are alike share them."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for name, entry in reading.get("files", {}).items():
        alike.setdefault(tuple(_describe(entry)), []).append(name)
    lines = []
    for (layout, *columns), (name, *others) in alike.items():
        more = f" and {counted(len(others), 'more file')}" if others else ""
        lines += [f"{name}{more}: {layout}", *columns]
    return lines


def _describe(entry: dict[str, Any]) -> list[str]:
    if entry.get("use") is False:
        return ["not used"]
    line, delimiter = entry.get("header_line"), entry.get("delimiter")
    layout = [
        f"divided by {delimiter!r}" if delimiter else "",
        f"header on line {line}" if line else "no header" * (line == 0),
        "decimal comma" * (entry.get("decimal") == "comma"),
        {"columns": "a column a sample", "long": "a row a value"}.get(entry.get("samples_in", "")),
        entry.get("joined"),
    ]
    titles: dict[tuple[str, str], list[str]] = {}
    for title, own in entry["columns"].items():
        short = title if len(title) < 30 else f"{title[:12]}…{title[-12:]}"
        titles.setdefault((own["role"], own.get("type", "array")), []).append(short)
    told = {key: some(own, 5) for key, own in titles.items()}
    if others := entry.get("other_columns"):
        told[others["role"], others["type"]] = f"the other {others['count']:,} columns"
    in_order = sorted(told, key=lambda key: ROLES.index(key[0]))
    columns = [f"    {role:<9} {kind:<9} {told[role, kind]}" for role, kind in in_order]
    return [", ".join(filter(None, layout)) or "a row a sample", *columns]
