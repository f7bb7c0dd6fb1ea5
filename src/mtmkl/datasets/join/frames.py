"""Names win over position: what pandas has labelled is matched by its labels.

The estimators and `predict` line up their arguments here. Anything without labels goes by order.
"""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtmkl.datasets.column_types import as_text
from mtmkl.datasets.join.rows import join
from mtmkl.datasets.matching import respelt
from mtmkl.datasets.table import Table
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError


def has_names(index: pd.Index) -> bool:
    """False for the 0, 1, 2, … that pandas gives to what has no labels."""
    return not index.equals(pd.RangeIndex(len(index)))


def row_ids(X: Any) -> pd.Index | None:
    """The index of the first DataFrame in X that has ids, or else of the first; None for arrays."""
    parts = X.values() if isinstance(X, Mapping) else X if isinstance(X, list | tuple) else [X]
    indexes = (part.index for part in parts if isinstance(part, pd.DataFrame))
    return max(indexes, key=has_names, default=None)


def order_in(given: pd.Index, wanted: pd.Index) -> np.ndarray | None:
    """Where each of ``wanted`` is in ``given``; None unless they hold the same labels."""
    if given.equals(wanted):
        return np.arange(len(given))
    given, wanted = _as_text(given), _as_text(wanted)
    if given.is_unique and len(given) == len(wanted) and set(given) == set(wanted):
        return given.get_indexer(wanted)
    return None


def aligned(
    table: Any, what: str, rows: pd.Index | None = None, columns: pd.Index | None = None
) -> Any:
    """A Series or DataFrame in the order of these labels. Anything else is left as it is."""
    if isinstance(table, pd.Series | pd.DataFrame) and rows is not None:
        table = _reordered(table, rows, f"The rows of {what}", axis=0)
    if isinstance(table, pd.DataFrame) and columns is not None:
        table = _reordered(table, columns, f"The columns of {what}", axis=1)
    return table


def joined(
    frames: dict[str, pd.DataFrame], were_arrays: set[str]
) -> tuple[pd.Index, dict[str, pd.DataFrame]]:
    """All the frames' ids, and each frame with a row for each: of NaN where it had none."""
    indexes = [frame.index for frame in frames.values() if has_names(frame.index)]
    if not indexes:
        return next(iter(frames.values())).index, frames
    if all(index.equals(indexes[0]) for index in indexes) and len(indexes) == len(frames):
        return indexes[0], frames
    label_of = {as_text(label): label for index in indexes for label in index}
    tables = {}
    for name, frame in frames.items():
        ids = np.array(list(map(as_text, frame.index)), object)
        # Rows numbered 0, 1, 2, … are ids too, if the other tables have those very ids.
        has_ids = has_names(frame.index) or (name not in were_arrays and set(ids) == set(label_of))
        tables[name] = Table(Path(name), [""], [ids], ids=0 if has_ids else None, features=[0])
    samples = join(list(tables.values()), [])
    for name, table in (pair for pair in tables.items() if len(pair[1]) < len(samples)):
        counts = f"{len(table):,} of the {len(samples):,} samples"
        warnings.warn(f"{name!r} has rows for {counts}. The others lack it.", stacklevel=2)
    names = pd.Index([label_of[sample] for sample in samples], name=indexes[0].name)
    return names, {
        name: frame.set_axis(tables[name].samples).reindex(samples).set_axis(names)
        for name, frame in frames.items()
    }


def rows_of_images(frame: pd.DataFrame, images: list[Path], name: str) -> pd.DataFrame:
    """The row that names each image, spelt in any way that a run allows; without ids, by order."""
    row_of = {as_text(label): row for row, label in enumerate(frame.index)}
    ids = respelt(
        [path.as_posix() for path in images], row_of if has_names(frame.index) else (), repr(name)
    )
    lacking = [path for path, own in zip(images, ids, strict=True) if own not in row_of]
    if len(lacking) == len(images) and not any(isinstance(label, str) for label in frame.index):
        return frame
    if lacking:
        raise InputError(f"{name!r} has no row for the images {some(lacking)}.")
    return frame.iloc[[row_of[own] for own in ids]]


def _reordered(table: Any, wanted: pd.Index, what: str, axis: int) -> Any:
    """Labels that share nothing with ``wanted`` are of another kind, and leave only the order.

    So does the default index, unless the other side's labels could be those very numbers.
    """
    given = table.axes[axis]
    if given.equals(wanted):
        return table
    if not (has_names(given) and has_names(wanted)):
        other = given if has_names(given) else wanted
        if len(given) == len(wanted) and other.isin(range(len(other))).all():
            raise InputError(
                f"{what} have the default index on one side, and its numbers in another order on "
                "the other. Align them, as with y.loc[X.index], or pass arrays to match by order."
            )
        return table
    if axis == 0:
        given = pd.Index(respelt(list(_as_text(given)), _as_text(wanted), what))
    if (order := order_in(given, wanted)) is not None:
        return table.take(order, axis=axis)
    ours, theirs = set(_as_text(given)), set(_as_text(wanted))
    if not ours & theirs:
        return table
    odd = sorted(ours ^ theirs)
    cause = f"only one side has {', '.join(odd[:3])}" if odd else "some occur twice"
    raise InputError(f"{what} cannot be matched by name: {cause}. Pass arrays to match by order.")


def _as_text(index: pd.Index) -> pd.Index:
    """A CSV file gives numbers in the index and text in the header."""
    return pd.Index(list(map(as_text, index)), object)
