"""Reading new rows for a model, which knows its views' columns."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from mtmkl.datasets.files import kind_of
from mtmkl.datasets.frames import numeric_frame, source_column
from mtmkl.datasets.matching import overlap, shortened
from mtmkl.datasets.multiview.arrays import ARRAY_SUFFIXES
from mtmkl.datasets.multiview.block import DataBlock
from mtmkl.datasets.multiview.from_arrays import ID_ARRAYS, add_column, arrays_by_part, leaf, take
from mtmkl.datasets.multiview.from_table import guess_labels
from mtmkl.datasets.multiview.joining import stacked_view
from mtmkl.datasets.multiview.linking import link_all, name_samples, transpose
from mtmkl.datasets.multiview.loading import data_files, is_label_file, load_file, names_and_parts
from mtmkl.datasets.options import DETECT, ReadOptions
from mtmkl.datasets.tables.numbers import to_numbers
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

Wanted = dict[str, list]
"""Each view's column names, or else their numbers."""


def read_unlabelled(
    paths: Iterable[Path], views: Mapping[str, list[str] | int], options: ReadOptions = DETECT
) -> dict[str, pd.DataFrame]:
    """The views that the files hold, with the wanted columns, and ids or row numbers as the index.

    ``views`` has each view's column names, or their number. A kernel's are the training ids.
    """
    wanted: Wanted = {v: [*range(own)] if isinstance(own, int) else own for v, own in views.items()}
    files = [f for p in map(Path, paths) for f in (data_files(p) if p.is_dir() else [p])]
    blocks: list[DataBlock] = []
    for path, (name, part) in names_and_parts(files).items() if files else ():
        empty = DataBlock(path, name=name, subset=part, content="new")
        if kind_of(path) in ARRAY_SUFFIXES:
            blocks += _arrays(empty, wanted, options)
        elif len(files) == 1 or not is_label_file(name):
            blocks += [_table(block, wanted, options) for block in load_file(empty, options)]
    holders = {view: own for view in wanted if (own := _holders(view, blocks, wanted, options))}
    if not (used := [block for block in blocks if block.views]):
        needs = some(f"{view} ({len(columns)} columns)" for view, columns in wanted.items())
        cure = "Name a file after its view if the columns' names do not tell."
        raise InputError(f"None of the model's views, {needs}, is in {some(files)}. {cure}")
    link_all(used, options)
    name_samples(used, options)
    names = list(dict.fromkeys(sample for block in used for sample in block.samples))
    return {view: stacked_view([(b, view) for b in own], names) for view, own in holders.items()}


def _table(block: DataBlock, wanted: Wanted, options: ReadOptions) -> DataBlock:
    for columns in wanted.values() if block.keys else ():
        titles = [title for title in columns if isinstance(title, str)]
        in_header = overlap(titles, block.names, options.id_pattern)
        if overlap(titles, block[block.keys[0]]) > 0.5 >= in_header:
            transpose(block, options)
            break
    widths = set(map(len, wanted.values()))
    if not any(block.names) and len(block.rest) not in widths:
        if len(columns := block.with_empty_columns()) in widths:
            block.rest = columns
        else:
            with suppress(InputError):
                guess_labels(block, is_alone=True)
    return block


def _arrays(empty: DataBlock, wanted: Wanted, options: ReadOptions) -> Iterator[DataBlock]:
    """A block for each matrix."""
    for part, arrays in arrays_by_part(empty, options).items():
        ids = take(arrays, (options.file_column,), ID_ARRAYS)
        for title, array in list(arrays.items()):
            if array.ndim == 3 and (columns := wanted.get(f"{title}1")):  # A stack of kernels.
                stack = array if array.shape[2] == len(columns) else np.moveaxis(array, 2, 0)
                arrays |= {f"{title}{at}": kernel for at, kernel in enumerate(stack, start=1)}
        for title, array in arrays.items():
            name = title if title in wanted else leaf(title) if len(arrays) > 1 else part.name
            if array.ndim > 1 and array.size and array.dtype.kind in "biuf":
                is_transposed = array[0].size != len(wanted.get(name, ())) == array[..., 0].size
                rows = np.moveaxis(array, -1, 0) if is_transposed else array
                columns = [*rows.reshape(len(rows), -1).T.astype(float)]
                block = replace(part, name=name, names=[""] * len(columns), views={})
                block.columns, block.rest = columns, list(range(len(columns)))
                block.keys = [add_column(block, "", own) for own in ids.values()][:1]
                block.file = next(iter(block.keys), None)
                yield block


def _holders(
    view: str, blocks: list[DataBlock], wanted: Wanted, options: ReadOptions
) -> list[DataBlock]:
    """The blocks that hold a view: by their own names, or else by those of their columns."""
    namesakes = [block for block in blocks if block.name == view]
    others = [block for block in blocks if block.name not in wanted or len(blocks) == 1]
    holders = [block for block in namesakes or others if _add_view(block, view, wanted, options)]
    if namesakes and not holders:
        raise namesakes[0].error(f"it lacks the {len(wanted[view])} columns of {view!r}.")
    if len({block.subset for block in holders}) < len(holders):
        if not all(block.name == view or any(block.names) for block in holders):
            raise InputError(f"{some(b.path for b in holders)} all fit {view!r}. Name one so.")
        for block in holders:
            block.subset = block.path.name
    return holders


def _add_view(block: DataBlock, view: str, wanted: Wanted, options: ReadOptions) -> bool:
    like = wanted[view]
    by_place = not (any(block.names) and isinstance(like[0], str)) and len(block.rest) == len(like)
    alike = [own for own in wanted.values() if own == like or (by_place and len(own) == len(like))]
    if block.name != view and len(alike) > 1:
        return False
    if by_place:
        to_numbers(block, block.rest, options.decimal)
        block.views[view] = block.frame(dict(zip(like, block.rest, strict=True)))
        return True
    column_of = block.by_title(range(len(block.names)))
    for short, title in zip(shortened([*column_of], options.id_pattern), [*column_of], strict=True):
        column_of.setdefault(short, column_of[title])
    sources = {name: source_column(name, column_of) for name in like if isinstance(name, str)}
    absent = [name for name in like if not sources.get(name)]
    if absent and not (block.is_sparse and sources):
        if 2 * len(absent) <= len(like) and (block.name == view or block.name not in wanted):
            raise block.error(f"it lacks the columns {some(absent)} of the view {view!r}.")
        return False
    to_numbers(block, [column_of[name] for name in like if name in column_of], options.decimal)
    frame = block.frame({title: column_of[title] for title in sources.values() if title})
    block.views[view] = numeric_frame(frame.reindex(columns=[*frame, *absent], fill_value=0), like)
    return True
