"""Telling the views, kernels, labels and ids among a file's arrays apart."""

import re
from pathlib import Path

import numpy as np

from mtmkl.datasets.numeric.block import Block, is_symmetric, without_part
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import part_in_name
from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.cells import as_text
from mtmkl.datasets.tables.roles import Content, Roles
from mtmkl.datasets.tables.table import Table
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

Arrays = dict[str, np.ndarray]

LABEL_ARRAYS = {"y", "labels", "label", "target", "targets", "gt", "gnd", "truth", "truelabel"}
CLASS_NAME_ARRAYS = {"classes", "classnames", "labelnames", "targetnames", "categories"}
ID_ARRAYS = words.FILE_NAMES | {f"{name}s" for name in words.FILE_NAMES}


def array_blocks(path: Path, arrays: Arrays, content: Content, options: ReadOptions) -> list[Block]:
    """One block, or one for each part if the arrays are named like X_train and X_test."""
    arrays = {
        name: array
        for name, array in arrays.items()
        if array.size and array.ndim and not _is_called(name, options.ignore_columns)
    }
    parts = {part_in_name(name) for name, array in arrays.items() if array.ndim > 1}
    if None in parts or len(parts) < 2:
        return [_block(path, arrays, content, options)]
    blocks = []
    for part in sorted(part for part in parts if part is not None):
        own = {
            without_part(name): array
            for name, array in arrays.items()
            if part_in_name(name) in (part, None)
        }
        blocks.append(_block(path, own, content, options))
        blocks[-1].part = part
    return blocks


def _leaf(name: str) -> str:
    return name.rpartition("/")[2]


def _is_called(name: str, choices: tuple[str | None, ...]) -> bool:
    return name in choices or _leaf(name) in choices


def _take(path: Path, arrays: Arrays, chosen: tuple[str | None, ...], usual: set[str]) -> Arrays:
    """Remove and return the arrays that an option names, or else the one with a usual name."""
    if any(chosen):
        names = [name for name in arrays if _is_called(name, chosen)]
    else:
        names = [name for name in arrays if words.plain(without_part(_leaf(name))) in usual]
        if len(names) > 1:
            raise InputError(
                f"{path}: {some(names)} seem to play the same role. "
                "Name those to pass over with --ignore-columns."
            )
    return {name: arrays.pop(name) for name in names}


def _block(path: Path, arrays: Arrays, content: Content, options: ReadOptions) -> Block:
    listing = some((f"{name} {array.shape}" for name, array in arrays.items()), 20)
    arrays = dict(arrays)
    if content == "labels" and len(arrays) == 1:
        labels = {"labels": arrays.popitem()[1]}
    else:
        labels = _take(path, arrays, options.label_columns, LABEL_ARRAYS)
    if not labels and content in ("everything", "labels"):
        raise InputError(
            f"{path}: no array among {listing} is named as the labels. "
            "Choose one with --label-columns, or name a file with --labels."
        )
    class_names = _take(path, arrays, (), CLASS_NAME_ARRAYS)
    ids = _take(path, arrays, (options.file_column,), ID_ARRAYS)
    group = _take(path, arrays, (options.group_column,), {"group", "groups"})
    split = _take(path, arrays, (options.split_column,), {"split"})
    matrices = {
        name: array
        for name, array in arrays.items()
        if array.ndim in (2, 3) and array.dtype.kind in "biuf" and content != "labels"
    }
    sized = [*matrices.values(), *labels.values(), *ids.values(), *group.values(), *split.values()]
    count = next(
        (
            size
            for size in (sized[0].shape if sized else ())
            if all(size in array.shape for array in sized)
        ),
        None,
    )
    if count is None or count < 2:
        raise InputError(
            f"{path}: the arrays {listing} have no number of rows in common. "
            "Name those that are not data with --ignore-columns."
        )
    table = Table(path, [], [], list(range(1, count + 1)), line_word="row")
    block = Block(table, Roles())
    for role, chosen in (("file", ids), ("group", group), ("split", split)):
        for name, array in chosen.items():
            setattr(block.roles, role, _add_column(table, name, array))
    for name, array in labels.items():
        block.roles.labels += _add_labels(
            table, name, array, next(iter(class_names.values()), None)
        )
    if len(block.roles.labels) == 1:
        table.names[block.roles.labels[0]] = "label"
    has_short_names = len(set(map(_leaf, matrices))) == len(matrices)
    for name, array in matrices.items():
        _add_matrix(block, _leaf(name) if has_short_names else name, array, content, options)
    if unused := [name for name in arrays if name not in matrices]:
        table.notices.append(f"{path}: passed over the arrays {some(unused)}.")
    return block


def _texts(array: np.ndarray) -> list[str]:
    values = array.ravel().tolist()
    return [
        (value.decode(errors="replace") if isinstance(value, bytes) else as_text(value)).strip()
        for value in values
    ]


def _add_column(table: Table, name: str, array: np.ndarray) -> int:
    if array.size != len(table.lines):
        raise InputError(
            f"{table.path}: {name!r} has the shape {array.shape}, not one value a row."
        )
    table.names.append(name)
    table.columns.append(_texts(array))
    return len(table.names) - 1


def _add_labels(
    table: Table, name: str, array: np.ndarray, classes: np.ndarray | None
) -> list[int]:
    count = len(table.lines)
    class_names = [] if classes is None else _texts(classes)
    if array.size == count:
        if array.dtype.kind == "f" and not (np.isfinite(array) & (array == np.round(array))).all():
            raise InputError(
                f"{table.path}: {name!r} holds fractions or NaN, so it is not classes."
            )
        if class_names and array.dtype.kind in "iuf":
            array = _named_classes(table, array.astype(int), class_names)
        return [_add_column(table, name, array)]
    if array.ndim != 2:
        raise InputError(f"{table.path}: the labels {name!r} have {array.ndim} axes, not 1 or 2.")
    columns = array.T if len(array) == count else array
    class_names = class_names or [str(number + 1) for number in range(len(columns))]
    if len(class_names) != len(columns):
        raise InputError(
            f"{table.path} has {len(class_names)} class names for {len(columns)} columns of labels."
        )
    return [_add_column(table, *named) for named in zip(class_names, columns, strict=True)]


def _named_classes(table: Table, numbers: np.ndarray, class_names: list[str]) -> np.ndarray:
    """NumPy counts classes from 0 and MATLAB from 1; the lowest or highest number tells which."""
    if set(class_names) >= set(_texts(numbers)):
        return numbers
    firsts = [
        first
        for first in (0, 1)
        if first <= numbers.min() <= numbers.max() < first + len(class_names)
    ]
    if len(firsts) != 1:
        table.notices.append(f"{table.path}: the class names do not fit the labels' numbers.")
        return numbers
    return np.array(class_names)[numbers - firsts[0]]


def _add_matrix(
    block: Block, name: str, array: np.ndarray, content: Content, options: ReadOptions
) -> None:
    path, count = block.table.path, len(block)
    stated = content if content in ("features", "kernels") else options.format
    if array.dtype != np.float32:
        array = array.astype(np.float64, copy=False)
    if array.ndim == 3:
        if array.shape[1:] != (count, count):
            array = np.moveaxis(array, 2, 0)
        if array.shape[1:] != (count, count):
            raise InputError(
                f"{path}: {name!r} has three axes but is no stack of kernels. "
                "Reshape it to (rows, features), or name it with --ignore-columns."
            )
        block.kernels |= {f"{name}{number}": kernel for number, kernel in enumerate(array, start=1)}
        return
    is_square = array.shape == (count, count)
    named_so = re.fullmatch(r"k[_0-9].*|ks?|.*(kernel|gram).*", name.casefold())
    if stated == "kernels" or (
        is_square and stated != "features" and (named_so or is_symmetric(array))
    ):
        block.kernels[name] = array
    elif is_square and stated != "features":
        raise InputError(
            f"{path}: {name!r} is square but not symmetric, so it is no kernel. "
            "If its rows are features, give --format features."
        )
    elif len(array) == count:
        block.views[name] = array
    else:
        block.table.notices.append(f"{path}: {name!r} has one column an item, and was transposed.")
        block.views[name] = array.T
