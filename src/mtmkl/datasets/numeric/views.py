"""Putting the blocks' views and kernels together, in the order of a data set's items."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from mtmkl.datasets.dataset import Dataset, Severity
from mtmkl.datasets.frames import numeric_frame
from mtmkl.datasets.numeric.block import Block
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

MOST_LEVELS = 300


def add_views(dataset: Dataset, blocks: list[Block]) -> Dataset:
    holders, shelves = defaultdict(list), defaultdict[str, set[str]](set)
    told: dict[tuple[Severity, str], dict[Path, None]] = defaultdict(dict)
    for block in blocks:
        for each in block.problems:
            told[each.severity, each.message.removeprefix(str(block.path))][block.path] = None
        for own in (*block.views, *block.kernels):
            clashes = block.shelf in shelves[own] or (shelves[own] and not block.shelf)
            if block.shelf in shelves[name := f"{block.name} {own}" if clashes else own]:
                raise block.error(f"there is already a {name!r}. Rename the file.")
            shelves[name].add(block.shelf)
            if own in block.views:
                holders[name].append((block, own))
            else:
                dataset.kernels[name] = _kernel(dataset, block, own)
    for (severity, message), (first, *others) in told.items():
        more = f" and {counted(len(others), 'other file')}" if others else ""
        dataset.report(severity, f"{first}{more}{message}" if message[0] in ":," else message)
    for name, pieces in holders.items():
        _add_view(dataset, name, gathered(pieces, dataset.names))
    if not dataset.views and not dataset.kernels and dataset.image_root is None:
        raise InputError(f"{blocks[0].path} has no values to learn from.")
    return dataset


def gathered(pieces: list[tuple[Block, str]], names: list[str]) -> pd.DataFrame:
    """One view from all the files that hold some of its rows, with gaps for the rest."""
    frames = {block: block.views[view].set_axis(block.items) for block, view in pieces}
    columns = pd.Index(dict.fromkeys(title for frame in frames.values() for title in frame))
    for block, frame in frames.items():
        if len(odd := columns.difference(frame.columns, sort=False)) and not block.is_sparse:
            raise block.error(f"it lacks the columns {some(odd)}, which its other parts have.")
        frames[block] = frame.reindex(columns=columns, fill_value=0.0)
    return pd.concat(frames.values()).reindex(names)


def _add_view(dataset: Dataset, name: str, frame: pd.DataFrame) -> None:
    has_names = isinstance(frame.columns[0], str)
    for title, levels in frame.select_dtypes(exclude="number").nunique().items():
        if levels > min(MOST_LEVELS, max(4, len(frame) / 2)):
            cause = f"its {levels:,} different texts are no categories"
            dataset.report("warning", f"Passed over {title!r} in the view {name!r}: {cause}.")
            del frame[title]
    view = (frame := numeric_frame(frame)).to_numpy()
    for item in frame.index[np.isinf(view).any(axis=1)]:
        raise InputError(f"The view {name!r} holds infinity for {item!r}. Write NaN for a gap.")
    if (gaps := np.isnan(view)).all():
        dataset.report("warning", f"The view {name!r} has no values, and is left out.")
        return
    if gaps.any():
        lacking = list(frame.index[gaps.all(axis=1)])
        whole = f" It lacks {counted(len(lacking), 'item')}: {some(lacking, 3)}." if lacking else ""
        dataset.report("notice", f"{gaps.mean():.1%} of the view {name!r} is missing.{whole}")
    dataset.views[name] = view
    dataset.columns |= {name: list(frame.columns)} if has_names else {}


def _kernel(dataset: Dataset, block: Block, name: str) -> np.ndarray:
    if block.shelf:
        cure = "Give it between all the items, and the parts in a split column."
        raise block.error(f"the kernel {name!r} is for one part alone. {cure}")
    kernel, rows = block.kernels[name], pd.Index(block.items).get_indexer(dataset.names)
    if lacking := [dataset.names[row] for row in np.flatnonzero(rows < 0)]:
        cause = f"The kernel {name!r} lacks {counted(len(lacking), 'item')}: {some(lacking, 3)}."
        dataset.report("warning", f"{cause} Each counts as the mean of the others.")
        kernel = np.pad(kernel, (0, 1), mode="mean")
    return kernel if block.items == dataset.names else kernel[np.ix_(rows, rows)]
