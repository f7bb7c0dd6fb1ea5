"""Putting the blocks' views and kernels together, in the order of a data set's items."""

from collections import defaultdict

import numpy as np

from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.numeric.block import Block
from mtmkl.datasets.tables.table import TEXT, as_column, as_text
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

MOST_LEVELS = 300
Columns = dict[str, np.ndarray]


def add_views(dataset: Dataset, blocks: list[Block]) -> Dataset:
    pieces: dict[str, list[tuple[Block, Columns]]] = defaultdict(list)
    taken: set[tuple[str, str]] = set()
    for block in blocks:
        dataset.problems += block.table.problems
        for own in (*block.views, *block.kernels):
            clashes = (own, block.shelf) in taken or (own in pieces and not block.shelf)
            taken.add((name := f"{block.name} {own}" if clashes else own, block.shelf))
            if name in dataset.kernels or (name in pieces and not block.shelf):
                raise block.table.error(None, f"there is already a {name!r}. Rename the file.")
            if own in block.views:
                pieces[name].append((block, block.views[own]))
            else:
                dataset.kernels[name] = _kernel(dataset, block, own)
    for name, own_pieces in pieces.items():
        columns = _encoded(dataset, name, gathered(own_pieces, dataset.names))
        view = (
            columns[""]
            if "" in columns
            else np.column_stack([*columns.values(), np.empty((len(dataset.names), 0))])
        )
        if np.isinf(view).any():
            item = dataset.names[np.isinf(view).any(axis=1).argmax()]
            raise InputError(f"The view {name!r} holds infinity for {item!r}. Write NaN for a gap.")
        lacking = [dataset.names[row] for row in np.flatnonzero(np.isnan(view).all(axis=1))]
        if len(lacking) == len(view):
            dataset.report("warning", f"The view {name!r} has no values, and is left out.")
            continue
        if gaps := np.isnan(view).mean():
            whole = f" It lacks {counted(len(lacking), 'item')}: {some(lacking, 3)}." * bool(
                lacking
            )
            dataset.report("notice", f"{gaps:.1%} of the view {name!r} is missing.{whole}")
        dataset.views[name] = view
        dataset.columns |= {} if "" in columns else {name: list(columns)}
    if not dataset.views and not dataset.kernels and dataset.image_root is None:
        raise InputError(f"{blocks[0].table.path} has no values to learn from.")
    return dataset


def gathered(pieces: list[tuple[Block, Columns]], names: list[str]) -> Columns:
    """One view's columns from all the files that hold some of its rows, with gaps for the rest."""
    (first, columns), *others = pieces
    if not others and first.items == names:
        return columns
    shapes = [{title: values.shape[1:] for title, values in own.items()} for _, own in pieces]
    for (block, _), shape in zip(pieces, shapes, strict=True):
        if shape != shapes[0] and not block.table.is_sparse:
            odd = some(sorted(shape.keys() ^ shapes[0].keys())) or "their number"
            raise InputError(f"{first.table.path} and {block.table.path} differ in columns: {odd}.")
    row_of = {
        item: row for row, item in enumerate(item for block, _ in pieces for item in block.items)
    }
    rows, result = np.array([row_of.get(name, -1) for name in names]), {}
    for title in dict.fromkeys(title for _, own in pieces for title in own):
        parts = [own.get(title, np.zeros(len(block))) for block, own in pieces]
        parts.append(np.full((1, *parts[0].shape[1:]), np.nan, dtype=np.float32))  # For row -1.
        if any(part.dtype == TEXT for part in parts):
            parts = [as_column(list(map(as_text, part.tolist()))) for part in parts]
        result[title] = np.concatenate(parts)[rows]
    return result


def _encoded(dataset: Dataset, view: str, columns: Columns) -> Columns:
    result = {}
    for title, values in columns.items():
        if values.dtype != TEXT:
            result[title] = values
            continue
        from mtmkl.datasets.frames import categories, numeric_frame  # pandas is slow to import.

        frame = categories(values.tolist()).to_frame(title)
        if (levels := frame[title].nunique()) > min(MOST_LEVELS, max(4, len(values) / 2)):
            cause = f"its {levels:,} different texts are no categories"
            dataset.report("warning", f"Passed over {title!r} in the view {view!r}: {cause}.")
        else:
            result |= {name: column.to_numpy() for name, column in numeric_frame(frame).items()}
    return result


def _kernel(dataset: Dataset, block: Block, name: str) -> np.ndarray:
    if block.shelf:
        cure = "Give it between all the items, and the parts in a split column."
        raise block.table.error(None, f"the kernel {name!r} is for one part alone. {cure}")
    kernel, row_of = block.kernels[name], {item: row for row, item in enumerate(block.items)}
    if lacking := [item for item in dataset.names if item not in row_of]:
        cause = f"The kernel {name!r} lacks {counted(len(lacking), 'item')}: {some(lacking, 3)}."
        dataset.report("warning", f"{cause} Each counts as the mean of the others.")
        kernel = np.pad(kernel, (0, 1), mode="mean")
    rows = [row_of.get(item, -1) for item in dataset.names]
    return kernel if block.items == dataset.names else kernel[np.ix_(rows, rows)]
