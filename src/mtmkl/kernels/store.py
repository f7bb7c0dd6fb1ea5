"""The HDF5 store of one square, symmetric matrix: distances, or a kernel that a user gave.

The matrix is one contiguous float32 dataset, so that a split's rows can be read from a memory
map. HDF5 has no checksum for such a dataset, so the store keeps one for each row.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from mtmkl.errors import InputError
from mtmkl.storage import REBUILD, create_hdf5, open_hdf5, read_names, write_array, write_names

KIND = "kernel store"
ROWS_PER_READ = 512


def write_store(
    path: Path,
    name: str,
    size: int,
    blocks: Iterable[tuple[int, int, np.ndarray]],
    *,
    is_distance: bool = True,
) -> None:
    """Write a (size, size) matrix from (first row, first column, block) pieces that tile it."""
    with create_hdf5(path, KIND) as file:
        write_names(file, "name", [name])
        file.attrs["is_distance"] = is_distance
        matrix = file.create_dataset("matrix", (size, size), np.float32)
        checksums = np.zeros(size, np.uint32)
        for row, column, values in blocks:
            block = np.ascontiguousarray(values, np.float32)
            matrix[row : row + len(block), column : column + block.shape[1]] = block
            checksums[row : row + len(block)] += _checksums(block)
        write_array(file, "row_checksums", checksums)


def _checksums(rows: np.ndarray) -> np.ndarray:
    return rows.view(np.uint32).sum(axis=1, dtype=np.uint32)


class KernelStore:
    """Reads slices of a store."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with open_hdf5(path, KIND) as file:
            (self.name,) = read_names(file, "name")
            self.is_distance = bool(file.attrs["is_distance"])
            self._checksums = file["row_checksums"][()]
            self._offset = file["matrix"].id.get_offset()
        self.size = len(self._checksums)

    def read(self, rows: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
        """The stored values at these rows and columns (by default, all columns)."""
        out = np.empty((len(rows), self.size if columns is None else len(columns)), np.float32)
        for first in range(0, len(rows), ROWS_PER_READ):
            some = rows[first : first + ROWS_PER_READ]
            # A map for each read, so that the pages read do not pile up in the job's memory.
            block = np.memmap(self.path, np.float32, "r", self._offset, (self.size,) * 2)[some]
            if not np.array_equal(_checksums(block), self._checksums[some]):
                raise InputError(f"{self.path} is damaged (a row fails its checksum). {REBUILD}")
            out[first : first + len(some)] = block if columns is None else block.take(columns, 1)
        return out
