"""Reading new rows for a model, which knows its views' columns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from mtmkl.datasets.files import kind_of
from mtmkl.datasets.frames import categories, numeric_frame, source_column
from mtmkl.datasets.numeric.arrays import ARRAY_SUFFIXES, ArrayFile
from mtmkl.datasets.numeric.block import Block
from mtmkl.datasets.numeric.from_arrays import ID_ARRAYS, take
from mtmkl.datasets.numeric.from_table import guess_labels, table_block
from mtmkl.datasets.numeric.joining import name_items
from mtmkl.datasets.numeric.linking import link, shared, shortened, turn
from mtmkl.datasets.numeric.loading import data_files, is_label_file, names_and_parts
from mtmkl.datasets.numeric.views import Columns, gathered
from mtmkl.datasets.options import DETECT, ReadOptions
from mtmkl.datasets.parts import PART_NAMES, split_off_parts
from mtmkl.datasets.tables.numbers import to_numbers
from mtmkl.datasets.tables.reading import read_table
from mtmkl.datasets.tables.roles import Roles
from mtmkl.datasets.tables.table import TEXT, Table, as_column
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

Wanted = Mapping[str, list[str] | int]


def read_unlabelled(
    paths: Iterable[Path], wanted: Wanted, options: ReadOptions = DETECT
) -> dict[str, pd.DataFrame]:
    """The views that the files hold, with the wanted columns, and ids or row numbers as the index.

    ``wanted`` has each view's column names, or their number. A kernel's are the training ids.
    """
    files = [
        f for path in map(Path, paths) for f in (data_files(path) if path.is_dir() else [path])
    ]
    blocks = [
        block
        for path, (name, part) in zip(files, names_and_parts(files), strict=True)
        if len(files) == 1 or not is_label_file(name)
        for block in (_arrays if kind_of(path) in ARRAY_SUFFIXES else _table)(
            path, name, part, wanted, options
        )
    ]
    pieces = {view: _holders(view, blocks, wanted, options) for view in wanted}
    if not (used := [block for block in blocks if block.views]):
        needs = some(f"{v} ({c if isinstance(c, int) else some(c, 2)})" for v, c in wanted.items())
        raise InputError(f"None of the model's views is in {some(files)}. It needs {needs}.")
    for block in used:
        if (anchor := next(each for each in used if each.shelf == block.shelf)) is not block:
            link(block, anchor, options)
    name_items(used, options)
    names, frames = list(dict.fromkeys(item for block in used for item in block.items)), {}
    for view, holders in pieces.items():
        if holders:
            columns = gathered([(block, block.views[view]) for block in holders], names)
            like = None if isinstance(own := wanted[view], int) else own
            data = {
                t: categories(v.tolist()).array if v.dtype == TEXT else v
                for t, v in columns.items()
            }
            frame = pd.DataFrame(data[""], names, like) if "" in data else pd.DataFrame(data, names)
            frames[view] = numeric_frame(frame, like) if like else frame
    return frames


def _table(path: Path, name: str, part: str, wanted: Wanted, options: ReadOptions) -> list[Block]:
    block = table_block(read_table(path, options), name, "new", options)
    block.shelf, table = part, block.table
    for columns in (each for each in wanted.values() if not isinstance(each, int) and block.keys):
        if (
            shared(columns, table[block.keys[0]], None)
            > 0.5
            >= shared(columns, table.names, options.id_pattern)
        ):
            turn(block, options)
            break
    if not any(table.names) and len(block.roles.rest) not in map(_width, wanted.values()):
        with suppress(InputError):
            guess_labels(block, is_alone=True)
    return [block]


def _arrays(
    path: Path, name: str, part: str, wanted: Wanted, options: ReadOptions
) -> Iterator[Block]:
    arrays, parts = ArrayFile(path, name).arrays, defaultdict[str, Columns](dict)
    for array, (base, own) in zip(arrays.values(), split_off_parts(list(arrays)), strict=True):
        parts[part if own is None else PART_NAMES[own]][base] = array
    for shelf, named in parts.items():
        ids = take(named, (options.file_column,), ID_ARRAYS if len(named) > 1 else set())
        id_columns = [as_column(array.ravel().tolist()) for array in ids.values()][:1]
        for title, array in list(named.items()):
            if array.ndim == 3 and f"{title}1" in wanted:  # A stack of kernels.
                stack = (
                    array
                    if array.shape[2] == _width(wanted[f"{title}1"])
                    else np.moveaxis(array, 2, 0)
                )
                named |= {f"{title}{number}": each for number, each in enumerate(stack, start=1)}
        for title, array in named.items():
            view = title if title in wanted or len(named) > 1 else name
            width = _width(
                wanted.get(view := view if view in wanted else view.rpartition("/")[2], 0)
            )
            if array.ndim > 1 and array.dtype.kind in "biuf":
                is_turned = array[0].size != width == array[..., 0].size
                rows = np.moveaxis(array, -1, 0) if is_turned else array
                columns = [*id_columns, *rows.reshape(len(rows), -1).T.astype(float)]
                roles = Roles(0 if ids else None, rest=list(range(len(id_columns), len(columns))))
                yield Block(
                    Table(path, [""] * len(columns), columns),
                    roles,
                    view,
                    "new",
                    [0] * bool(ids),
                    shelf,
                )


def _width(columns: list[str] | int) -> int:
    return columns if isinstance(columns, int) else len(columns)


def _holders(view: str, blocks: list[Block], wanted: Wanted, options: ReadOptions) -> list[Block]:
    """The blocks that hold a view: by their columns' names, and then by their own."""
    found = {b: own for b in blocks if (own := _columns(b, view, wanted, options))}
    holders = [block for block in found if block.name == view]
    holders = holders or [block for block in found if block.name not in wanted or len(blocks) == 1]
    if len({block.shelf for block in holders}) < len(holders):
        if not all(block.name == view or any(block.table.names) for block in holders) or any(
            _columns(holders[0], other, wanted, options) and wanted[other] == wanted[view]
            for other in wanted
            if other != view
        ):
            raise InputError(
                f"{some(b.table.path for b in holders)} all fit {view!r}. Name one so."
            )
        for block in holders:
            block.shelf = block.table.path.name
    if not holders and (namesakes := [block for block in blocks if block.name == view]):
        raise namesakes[0].table.error(
            None, f"it lacks the {_width(wanted[view])} columns of {view!r}."
        )
    for block in holders:
        block.views[view] = found[block]
    return holders


def _columns(block: Block, view: str, wanted: Wanted, options: ReadOptions) -> Columns:
    table, rest, like = block.table, block.roles.rest, wanted[view]
    has_names = any(table.names) and not isinstance(like, int)
    if not has_names and len(rest) == _width(like):
        rivals = [other for other in wanted if _width(wanted[other]) == len(rest)]
        if block.name != view and len(rivals) > 1:
            return {}
        to_numbers(table, rest, options.decimal)
        return {"": np.column_stack([table.columns[column] for column in rest])}
    if isinstance(like, int) or not (has_names or like[0].partition("=")[0].isdigit()):
        return {}
    every = range(len(table.names))
    column_of = dict(
        zip(shortened(table.distinct_titles(every), options.id_pattern), every, strict=True)
    )
    column_of |= dict(zip(table.distinct_titles(every), every, strict=True))
    sources = {name: source_column(name, column_of) for name in like}
    if (absent := [name for name in like if not sources[name]]) and not table.is_sparse:
        if 2 * len(absent) <= len(like) and (block.name == view or block.name not in wanted):
            raise table.error(None, f"it lacks the columns {some(absent)} of the view {view!r}.")
        return {}
    to_numbers(table, [column_of[name] for name in like if name in column_of], options.decimal)
    present = {title: table.columns[column_of[title]] for title in sources.values() if title}
    return present | dict.fromkeys(absent, np.zeros(len(table)))
