"""Passes over the rows, in blocks. Memory holds one block, however many rows there are."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

ROWS_AT_ONCE = 4096

Blocks = Callable[[], Iterator[tuple[slice, np.ndarray]]]
"""Starts a pass: some rows and their float32 block, which is not to be changed or kept."""
Make = Callable[[slice], np.ndarray]


def recomputed(make: Make, rows: range) -> Blocks:
    return lambda: ((some, make(some)) for some in row_slices(rows))


@contextmanager
def disk_cached(make: Make, rows: range) -> Iterator[Blocks]:
    """Blocks wait in a nameless temporary file, while they leave half of its disk free.

    The system keeps as much of it in memory as it can spare.
    """
    room = shutil.disk_usage(tempfile.gettempdir()).free / 2
    kept: dict[int, tuple[int, tuple[int, ...]]] = {}
    with tempfile.TemporaryFile() as file:

        def block_of(some: slice) -> np.ndarray:
            if some.start in kept:
                offset, shape = kept[some.start]
                return np.asarray(np.memmap(file, np.float32, "r", offset, shape))
            block, offset = np.ascontiguousarray(make(some), np.float32), file.seek(0, 2)
            if block.size and offset + block.nbytes < room:
                file.write(block.data)
                file.flush()
                kept[some.start] = offset, block.shape
            return block

        yield recomputed(block_of, rows)


def memory_cached(make: Make, rows: range, room: float) -> Blocks:
    """The first blocks are kept, up to ``room`` bytes. The others are made again in each pass."""
    kept: dict[int, np.ndarray] = {}

    def block_of(some: slice) -> np.ndarray:
        if some.start in kept:
            return kept[some.start]
        block = make(some)
        if 4 * (some.stop - rows.start) * block.shape[1] <= room:
            kept[some.start] = block
        return block

    return recomputed(block_of, rows)


def some_rows(rows: np.ndarray | int, most: int) -> np.ndarray:
    """A fixed random subsample of these rows, or of so many, in rising order."""
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])


def row_slices(rows: range) -> Iterator[slice]:
    return (slice(first, min(first + ROWS_AT_ONCE, rows.stop)) for first in rows[::ROWS_AT_ONCE])
