"""Telling the views, kernels, labels and ids among a file's arrays apart."""

import re
from pathlib import Path

import numpy as np

from mtmkl.datasets import limits
from mtmkl.datasets.numeric.arrays import ArrayFile
from mtmkl.datasets.numeric.block import UNLABELLED, Block, Content
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import PART_NAMES, split_off_parts
from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.roles import Roles
from mtmkl.datasets.tables.table import Table, as_column, as_text
from mtmkl.datasets.wording import some

Arrays = dict[str, np.ndarray]

LABEL_ARRAYS = {"y", "labels", "label", "target", "targets", "gt", "gnd", "truth", "truelabel"}
LABEL_ARRAYS |= {"truelabels", "groundtruth", "class", "ytrue"}
CLASS_NAME_ARRAYS = {"classes", "classnames", "labelnames", "targetnames", "categories"}
ID_ARRAYS = words.FILE_NAMES | {f"{name}s" for name in words.FILE_NAMES}


def array_blocks(path: Path, name: str, content: Content, options: ReadOptions) -> list[Block]:
    """One block, or one for each part if the arrays are named like X_train and X_test."""
    file = ArrayFile(path, name)
    names = [
        n
        for n, a in file.arrays.items()
        if a.size > 1 and not _is_called(n, options.ignore_columns)
    ]
    split = dict(zip(names, split_off_parts(names), strict=True))
    parts = sorted({part for _, part in split.values() if part is not None})
    if any(split[n][1] is None and np.squeeze(file.arrays[n]).ndim > 1 for n in names):
        parts, split = [], {name: (name, None) for name in names}  # The parts are only indices.
    blocks = []
    for part in parts if parts else (None,):
        own = {base: file.arrays[n] for n, (base, its) in split.items() if its in (part, None)}
        blocks.append(Block(Table(path, [], []), Roles(), name, content))
        blocks[-1].shelf = "" if part is None else PART_NAMES[part]
        _fill(blocks[-1], own, options)
    if file.unreadable:
        blocks[0].table.tell(
            f"passed over {some(file.unreadable)}: no plain arrays.", None, "warning"
        )
    return blocks


def _leaf(name: str) -> str:
    return name.rpartition("/")[2]


def _is_called(name: str, choices: tuple[str | None, ...]) -> bool:
    return name in choices or _leaf(name) in choices


def take(arrays: Arrays, chosen: tuple[str | None, ...], usual: set[str]) -> Arrays:
    """Remove and return the arrays that an option names, or else those with a usual name."""
    names = [name for name in arrays if _is_called(name, chosen)]
    names += [name for name in arrays if not any(chosen) and words.plain(_leaf(name)) in usual]
    return {name: arrays.pop(name) for name in names}


def _take_labels(block: Block, arrays: Arrays, options: ReadOptions) -> Arrays:
    if block.content == "labels" and len(arrays) == 1:
        return {"y": arrays.popitem()[1]}
    labels = take(arrays, options.label_columns, set())
    # A cell array of labels, one for each view, has been numbered.
    usual = LABEL_ARRAYS | {n.lower() for n in options.label_columns}
    named = [
        n
        for n in arrays
        if words.plain(_leaf(n)) in usual
        or (
            words.plain(_leaf(n)).rstrip("0123456789") in usual
            and 1 in (*arrays[n].shape, arrays[n].ndim)
        )
    ]
    others = {name: arrays.pop(name) for name in named}
    if others and not labels:
        first = min(others, key=lambda name: others[name].size)
        labels = {first: others.pop(first)}
        if not all(_is_copy(array, labels[first]) for array in others.values()):
            raise block.table.error(None, f"{some(named)} differ. Choose one with --label-columns.")
    if len(labels) == 1:
        (given,) = labels.values()
        others |= {
            n: arrays.pop(n) for n in list(arrays) if _is_copy(arrays[n], given, numbers_only=True)
        }
    if others:
        block.table.tell(f"{some(others)} are labels too, and make no view.")
    return labels


def _is_copy(array: np.ndarray, labels: np.ndarray, numbers_only: bool = False) -> bool:
    """Whether an array holds the labels again: as they are, numbered otherwise, or one-hot."""
    array, labels = np.squeeze(array), np.squeeze(labels)
    if numbers_only and array.dtype.kind not in "biuf":
        return False
    if np.array_equal(array, labels) or np.array_equal(array.T, labels):
        return True
    if array.ndim == 2 and labels.ndim == 1 and len(labels) in array.shape:
        rows = array if len(array) == len(labels) else array.T
        array = (
            rows.argmax(axis=1)
            if ((rows == 1).sum(axis=1) == 1).all() and len(np.unique(rows)) == 2
            else array
        )
    if array.shape != labels.shape or array.ndim != 1:
        return False
    pairs = set(zip(array.tolist(), labels.tolist(), strict=True))
    return len(pairs) == len(set(array.tolist())) == len(set(labels.tolist())) <= len(labels) / 2


def _fill(block: Block, arrays: Arrays, options: ReadOptions) -> None:
    table, listing = block.table, some((f"{n} {array.shape}" for n, array in arrays.items()), 20)
    class_names = take(arrays, (), CLASS_NAME_ARRAYS if len(arrays) > 1 else set())
    columns = {
        "file": take(arrays, (options.file_column,), ID_ARRAYS if len(arrays) > 1 else set()),
        "group": take(arrays, (options.group_column,), {"group", "groups"}),
        "split": take(arrays, (options.split_column,), {"split"}),
    }
    labels = _take_labels(block, arrays, options)
    if not labels and block.content == "labels":
        raise table.error(None, f"none of {listing} is named as labels. Give --label-columns.")
    # MATLAB has no vectors, but a thin matrix in a cell array is a view.
    matrices = {
        name: array
        for name, array in arrays.items()
        if array.dtype.kind in "biuf" and block.content != "labels" and array.ndim > 1
        if np.squeeze(array).ndim > 1 or table.path.suffix != ".mat" or name[-1].isdigit()
    }
    vectors = [a for each in (labels, *columns.values()) for a in each.values()]
    sizes = [size for a in (*matrices.values(), *vectors) for size in a.shape if size > 1]
    sizes = [size for size in sizes if all(size in array.shape for array in vectors)]
    count = max(sizes, key=lambda n: sum(n in a.shape for a in matrices.values()), default=0)
    fitting = {name: array for name, array in matrices.items() if count in array.shape}
    if not count or (matrices and not fitting):
        raise table.error(
            None, f"{listing} have no number of rows in common. See --ignore-columns."
        )
    table.size = count
    for role, chosen in columns.items():
        if len(chosen) > 1:
            raise table.error(None, f"{some(chosen)} play the same role. Give --ignore-columns.")
        for name, array in chosen.items():
            setattr(block.roles, role, _add_column(table, name, array))
    block.keys = [] if block.roles.file is None else [block.roles.file]
    names = [as_text(name) for array in class_names.values() for name in array.ravel().tolist()]
    for name, array in labels.items() if block.content not in UNLABELLED else ():
        block.roles.labels += _add_labels(table, name if len(labels) > 1 else "y", array, names)
    has_short_names = len(set(map(_leaf, fitting))) == len(fitting)
    for name, array in fitting.items():
        _add_matrix(block, _leaf(name) if has_short_names else name, array, options)
    if unused := [f"{name} {array.shape}" for name, array in arrays.items() if name not in fitting]:
        table.tell(
            f"passed over {some(unused)}.",
            None,
            "warning" if len(matrices) > len(fitting) else "notice",
        )


def _add_column(table: Table, name: str, array: np.ndarray) -> int:
    if array.size != len(table):
        raise table.error(None, f"{name!r} has the shape {array.shape}, not one value a row.")
    table.names.append(name)
    table.columns.append(as_column(array.ravel().tolist()))
    return len(table.names) - 1


def _add_labels(table: Table, name: str, array: np.ndarray, class_names: list[str]) -> list[int]:
    if array.size == len(table):
        if class_names and array.dtype.kind in "iuf" and (array % 1 == 0).all():
            array = _named_classes(table, array.astype(int), class_names)
        return [_add_column(table, name, array)]
    columns = array.T if len(array) == len(table) else array
    class_names = class_names or [str(number + 1) for number in range(len(columns))]
    if len(class_names) != len(columns):
        raise table.error(
            None, f"{len(class_names)} class names do not fit {len(columns)} columns."
        )
    return [_add_column(table, *named) for named in zip(class_names, columns, strict=True)]


def _named_classes(table: Table, numbers: np.ndarray, class_names: list[str]) -> np.ndarray:
    """NumPy counts classes from 0 and MATLAB from 1; the lowest or highest number tells which."""
    if set(class_names) >= set(map(str, numbers.flat)):
        return numbers
    firsts = [n for n in (0, 1) if n <= numbers.min() <= numbers.max() < n + len(class_names)]
    if len(firsts) != 1:
        table.tell("the class names do not fit the labels' numbers.")
    return np.array(class_names)[numbers - firsts[0]] if len(firsts) == 1 else numbers


def _add_matrix(block: Block, name: str, array: np.ndarray, options: ReadOptions) -> None:
    count, stated = len(block), block.content if block.content in UNLABELLED[1:] else options.format
    if array.dtype != np.float32:
        limits.check_size(block.table.path, 8 * array.size, "bytes of arrays")
        array = array.astype(np.float64, copy=False)
    if (
        array.ndim == 3
        and stated != "features"
        and (count, count) in (array.shape[1:], array.shape[:2])
    ):
        stack = array if array.shape[1:] == (count, count) else np.moveaxis(array, 2, 0)
        for number, kernel in enumerate(stack, start=1):
            block.add_square(f"{name}{number}", kernel, is_stated=True)
        return
    is_stated = stated == "kernels" or bool(
        re.fullmatch(r"(?i)k[_0-9].*|ks?|.*(kernel|gram).*", name)
    )
    is_square = stated == "kernels" or (array.shape == (count, count) and stated != "features")
    if not (is_square and block.add_square(name, array, is_stated)):
        if len(array) != count:
            block.table.tell(f"{name!r} has its items along a later axis, and was turned round.")
        rows = np.moveaxis(array, array.shape.index(count), 0)
        block.views[name] = {"": rows.reshape(count, -1)}
