"""Telling the views, kernels, labels and ids among a file's arrays apart."""

import re
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from mtmkl.datasets import limits, words
from mtmkl.datasets.column_types import as_text
from mtmkl.datasets.given_kernels import add_kernel
from mtmkl.datasets.load.arrays import ArrayFile
from mtmkl.datasets.load.frames import as_cells
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import PART_NAMES, PART_WORD, split_off_parts
from mtmkl.datasets.record import ROLE_OF_OPTION
from mtmkl.datasets.table import UNLABELLED, Table
from mtmkl.datasets.wording import some

Arrays = dict[str, np.ndarray]

LABEL_ARRAYS = {"y", "labels", "label", "target", "targets", "gt", "gnd", "truth", "truelabel"}
LABEL_ARRAYS |= {"truelabels", "groundtruth", "class", "ytrue"}
CLASS_NAME_ARRAYS = {"classes", "classnames", "labelnames", "targetnames", "categories"}
KERNEL_NAME = re.compile(r"(?i)k([_0-9].*|s?)|.*(kernel|gram).*")
ID_ARRAYS = words.FILE_NAMES | {f"{name}s" for name in words.FILE_NAMES}


def array_tables(empty: Table, options: ReadOptions) -> list[Table]:
    stated: dict[str, Any] = {}
    for option, role in ROLE_OF_OPTION.items():  # The user's reading acts as this file's options.
        columns = empty.stated.get("columns", {})
        names = [name for name in columns if columns[name].get("role") == role]
        if names and not getattr(options, option):
            stated[option] = names if option.endswith("columns") else names[0]
    options = replace(options, **stated)
    tables, axes = arrays_by_part(empty, options), set[int]()
    for table, arrays in tables.items():
        matrices = _find_roles(table, {n: a for n, a in arrays.items() if a.size > 1}, options)
        # A square matrix has its samples along the same axis as the others.
        axes |= {a.shape.index(len(table)) for a in matrices.values() if len(set(a.shape)) > 1}
        has_short_names = len(set(map(leaf, matrices))) == len(matrices)
        for name, array in matrices.items():
            array = array.T if axes == {1} and len(set(array.shape)) == 1 else array
            _add_matrix(table, leaf(name) if has_short_names else name, array, options)
    return list(tables)


def arrays_by_part(empty: Table, options: ReadOptions) -> dict[Table, Arrays]:
    """One table, or one for each part if the arrays are named like X_train and X_test."""
    file = ArrayFile(empty.path, empty.name)
    if file.unreadable:
        empty.tell(f"passed over {some(file.unreadable)}: no plain arrays.", None, "warning")
    empty.arrays = dict.fromkeys(take(file.arrays, options.ignore_columns), "unused")
    split = list(zip(split_off_parts(list(file.arrays)), file.arrays.values(), strict=True))
    whole = {name for (name, part), array in split if not part and np.squeeze(array).ndim > 1}
    parted = {name for (name, part), array in split if part and np.squeeze(array).ndim > 1}
    if whole and whole >= parted:
        return {empty: file.arrays}  # Any parts are only indices, or copies.
    tables = {}
    for subset in sorted({part for (_, part), _ in split if part}, key=PART_NAMES.index):
        table = deepcopy(empty)
        table.subset = subset
        tables[table] = {name: array for (name, part), array in split if part in (subset, "")}
    return tables or {empty: file.arrays}


def leaf(name: str) -> str:
    return name.rpartition("/")[2]


def take(arrays: Arrays, chosen: tuple[str | None, ...], usual: set[str] | None = None) -> Arrays:
    """Remove and return the arrays that an option names, or else those with a usual name."""
    names = [name for name in arrays if name in chosen or leaf(name) in chosen]
    if usual and len(arrays) > 1 and not any(chosen):
        names = [name for name in arrays if words.plain(leaf(name)) in usual]
    return {name: arrays.pop(name) for name in names}


def _take_labels(table: Table, arrays: Arrays, options: ReadOptions) -> Arrays:
    if table.content == "labels" and len(arrays) == 1:
        return dict([arrays.popitem()])
    chosen = options.label_columns
    bare = (PART_WORD.sub("", name).strip("-_./ ") for name in chosen if table.subset)
    labels, others = take(arrays, (*chosen, *bare)), {}
    for name, array in list(arrays.items()):
        # A cell array of labels, one for each view, has been numbered.
        digits = "0123456789" if 1 in (*array.shape, array.ndim) else ""
        word = words.plain(leaf(name)).rstrip(digits)
        if word in LABEL_ARRAYS or word in map(str.lower, chosen):
            others[name] = arrays.pop(name)
    if others and not labels:
        first = min(others, key=lambda name: others[name].size)
        if not all(_is_copy(others[name], others[first]) for name in others.keys() - {first}):
            raise table.error(f"{some(others)} differ. Choose one with --label-columns.")
        labels = {first: others.pop(first)}
    numeric = {name: array for name, array in arrays.items() if array.dtype.kind in "biuf"}
    copies = tuple(n for n, a in numeric.items() for own in labels.values() if _is_copy(a, own))
    if others := others | take(arrays, copies):
        table.tell(f"{some(others)} are labels too, and make no view.")
    return labels


def _is_copy(array: np.ndarray, labels: np.ndarray) -> bool:
    """Whether an array holds the labels again: as they are, numbered otherwise, or one-hot."""
    array, labels = sorted(map(np.squeeze, (array, labels)), key=np.ndim, reverse=True)
    if np.array_equal(array, labels) or np.array_equal(array.T, labels):
        return True
    if array.ndim == 2 and labels.ndim == 1 and len(labels) in array.shape:
        rows = array if len(array) == len(labels) else array.T
        if ((rows == 1).sum(axis=1) == 1).all() and len(np.unique(rows)) == 2:
            array = rows.argmax(axis=1)
    if array.shape != labels.shape or array.ndim != 1:
        return False
    pairs = set(zip(array.tolist(), labels.tolist(), strict=True))
    return len(pairs) == len(set(array.tolist())) == len(set(labels.tolist())) <= len(labels) / 2


def _find_roles(table: Table, arrays: Arrays, options: ReadOptions) -> Arrays:
    """Make columns of the labels, ids, groups and split. Returns the matrices."""
    listing = some((f"{name} {array.shape}" for name, array in arrays.items()), 20)
    listed = take(arrays, (), CLASS_NAME_ARRAYS).values()
    table.arrays |= dict.fromkeys(arrays, "unused")
    take(arrays, options.ignore_columns)
    classes = [as_text(name) for array in listed for name in array.ravel().tolist()]
    roles = {
        "id": take(arrays, (options.file_column,), ID_ARRAYS),
        "group": take(arrays, (options.group_column,), {"group", "groups"}),
        "split": take(arrays, (options.split_column,), {"split"}),
    }
    if not (labels := _take_labels(table, arrays, options)) and table.content == "labels":
        raise table.error(f"none of {listing} is named as labels. Give --label-columns.")
    # MATLAB has no vectors, but a thin matrix in a cell array is a view.
    matrices = {
        name: array
        for name, array in arrays.items()
        if array.dtype.kind in "biuf" and table.content != "labels" and array.ndim > 1
        if np.squeeze(array).ndim > 1 or table.path.suffix != ".mat" or name[-1].isdigit()
    }
    vectors = [array for own in (labels, *roles.values()) for array in own.values()]
    sizes = [size for array in (*matrices.values(), *vectors) for size in array.shape if size > 1]
    sizes = [size for size in sizes if all(size in array.shape for array in vectors)]
    count = max(sizes, key=lambda n: sum(n in a.shape for a in matrices.values()), default=0)
    fitting = {name: array for name, array in matrices.items() if count in array.shape}
    if not count or (matrices and not fitting):
        raise table.error(f"{listing} have no number of rows in common. See --ignore-columns.")
    table.names, table.columns = [""], [np.arange(count)]
    for role, chosen in roles.items():
        if len(chosen) > 1:
            raise table.error(f"{some(chosen)} play the same role. Give --ignore-columns.")
        for name, array in chosen.items():
            setattr(table, "ids" if role == "id" else role, add_column(table, name, array))
            table.arrays[name] = role
    table.keys = [] if table.ids is None else [table.ids]
    for name, array in labels.items() if table.content not in UNLABELLED else ():
        table.labels += _add_labels(table, name if len(labels) > 1 else "y", array, classes)
        table.arrays[name] = "label"
    table.arrays |= dict.fromkeys(fitting, "feature")
    if unused := some(f"{n} {array.shape}" for n, array in arrays.items() if n not in fitting):
        is_odd = len(matrices) > len(fitting)
        table.tell(f"passed over {unused}.", None, "warning" if is_odd else "notice")
    return fitting


def add_column(table: Table, name: str, array: np.ndarray) -> int:
    if array.size != len(table):
        raise table.error(f"{name!r} has the shape {array.shape}, not one value a row.")
    table.names.append(name)
    table.columns.append(as_cells(array.ravel().tolist()))
    return len(table.names) - 1


def _add_labels(table: Table, name: str, array: np.ndarray, classes: list[str]) -> list[int]:
    if array.size != len(table):
        columns = array.T if len(array) == len(table) else array
        classes = classes or [str(number + 1) for number in range(len(columns))]
        if len(classes) != len(columns):
            raise table.error(f"{len(classes)} class names do not fit {len(columns)} columns.")
        return [add_column(table, *named) for named in zip(classes, columns, strict=True)]
    are_numbers = classes and array.dtype.kind in "iuf" and (array % 1 == 0).all()
    if are_numbers and not set(classes) >= set(map(str, array.astype(int).flat)):
        # NumPy counts classes from 0 and MATLAB from 1; the lowest or highest number tells which.
        firsts = [n for n in (0, 1) if n <= array.min() <= array.max() < n + len(classes)]
        if len(firsts) == 1:
            array = np.array(classes)[array.astype(int) - firsts[0]]
        else:
            table.tell("the class names do not fit the labels' numbers.")
    return [add_column(table, name, array)]


def _add_matrix(table: Table, name: str, array: np.ndarray, options: ReadOptions) -> None:
    count, stated = len(table), table.content if table.content in UNLABELLED[1:] else options.format
    if array.dtype != np.float32:
        limits.check_size(table.path, 8 * array.size, "bytes of arrays")
        array = array.astype(np.float64, copy=False)
    is_stack = array.ndim == 3 and (count, count) in (array.shape[1:], array.shape[:2])
    if is_stack and stated != "features":
        stack = array if array.shape[1:] == (count, count) else np.moveaxis(array, 2, 0)
        for number, kernel in enumerate(stack, start=1):
            add_kernel(table, f"{name}{number}", kernel, "kernels")
        return
    if array.shape == (count, count) and not stated:  # A part may be square by chance.
        stated = "kernels" if KERNEL_NAME.fullmatch(name) else None if table.subset else "square"
    if not add_kernel(table, name, array, stated):
        if len(array) != count:
            table.tell(f"{name!r} has its samples along a later axis, and was transposed.")
        rows = np.moveaxis(array, array.shape.index(count), 0)
        table.matrices[name] = rows.reshape(count, -1)
