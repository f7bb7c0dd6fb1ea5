"""HDF5 stores of distances, or of a kernel that a user gave.

A store is one square matrix or, on landmarks, a file of rows for each shard of images. A matrix is
one contiguous float32 dataset, so that a split's rows can be read straight from the file. HDF5 has
no checksum for such a dataset, so the store keeps one for each row.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mtmkl.errors import InputError
from mtmkl.io.storage import (
    REBUILD,
    create_hdf5,
    open_hdf5,
    read_names,
    write_array,
    write_names,
    write_strings,
)

KIND, SHARD_KIND = "kernel store", "landmark distances"
VALUES_IN_CACHE = 2**17


def write_store(
    path: Path,
    name: str,
    size: int,
    blocks: Iterable[tuple[int, int, np.ndarray]],
    *,
    is_distance: bool = True,
    strings: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Write a (size, size) matrix from (first row, first column, block) pieces that tile it."""
    with create_hdf5(path, KIND) as file:
        for key, texts in (strings or {}).items():
            write_strings(file, key, texts)
        write_names(file, "name", [name])
        file.attrs["is_distance"] = is_distance
        matrix = file.create_dataset("matrix", (size, size), np.float32)
        checksums = np.zeros(size, np.uint32)
        for row, column, values in blocks:
            block = np.ascontiguousarray(values, np.float32)
            matrix[row : row + len(block), column : column + block.shape[1]] = block
            checksums[row : row + len(block)] += _checksums(block)
        write_array(file, "row_checksums", checksums)


def write_shard(
    path: Path,
    samples: list[str],
    landmarks: np.ndarray,
    is_distance: bool,
    tilings: Iterable[tuple[str, np.ndarray]],
) -> None:
    with create_hdf5(path, SHARD_KIND) as file:
        file.attrs["is_distance"] = is_distance
        write_strings(file, "samples", samples)
        write_array(file, "landmarks", landmarks)
        for tiling, matrix in tilings:
            file[tiling] = matrix
            write_array(file, f"{tiling} checksums", _checksums(matrix))


def _checksums(rows: np.ndarray) -> np.ndarray:
    return rows.view(np.uint32).sum(axis=1, dtype=np.uint32)


class _StoredMatrix(NamedTuple):
    path: Path
    offset: int
    shape: tuple[int, int]
    checksums: np.ndarray

    def read(self, rows: np.ndarray) -> np.ndarray:
        # Row by row, which is faster than the page faults of a memory map.
        block = np.zeros((len(rows), self.shape[1]), np.float32)
        starts = self.offset + rows.astype(np.int64) * block.strides[0]
        with self.path.open("rb", buffering=0) as file:
            for start, row in zip(starts.tolist(), block, strict=True):
                file.seek(start)
                file.readinto(row.data)
        if not np.array_equal(_checksums(block), self.checksums[rows]):
            raise InputError(f"{self.path} is damaged (a row fails its checksum). {REBUILD}")
        return block


class KernelStore:
    """Reads slices of a square store; or, of one feature's shards, the sum over ``tilings``."""

    def __init__(self, *paths: Path, tilings: Sequence[str] = ()) -> None:
        datasets = {tiling: f"{tiling} checksums" for tiling in tilings}
        self._shards: list[list[_StoredMatrix]] = []
        for path in paths:
            with open_hdf5(path, SHARD_KIND if tilings else KIND) as file:
                self.name = "" if tilings else read_names(file, "name")[0]
                self.landmarks = file["landmarks"][()] if tilings else None
                self.is_distance = bool(file.attrs["is_distance"])
                matrices = [
                    _StoredMatrix(path, file[key].id.get_offset(), file[key].shape, file[sums][()])
                    for key, sums in (datasets or {"matrix": "row_checksums"}).items()
                ]
            self._shards.append(matrices)
        self._starts = np.cumsum([0, *(shard[0].shape[0] for shard in self._shards)])
        self.size = int(self._starts[-1])

    def read(self, rows: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
        """By the samples' numbers; by default all columns. On landmarks only those are columns."""
        at = np.arange(self.size) if columns is None else columns
        if self.landmarks is not None:
            assert np.isin(at, self.landmarks).all()
            at = np.searchsorted(self.landmarks, at)
        out = np.empty((len(rows), len(at)), np.float32)
        shard_of = np.searchsorted(self._starts, rows, "right") - 1
        for shard in np.unique(shard_of):
            own = np.flatnonzero(shard_of == shard)
            height = max(1, VALUES_IN_CACHE // self._shards[shard][0].shape[1])
            for places in np.split(own, range(height, len(own), height)):
                some = rows[places] - self._starts[shard]
                block = reduce(np.add, (matrix.read(some) for matrix in self._shards[shard]))
                out[places] = block if columns is None else block.take(at, axis=1)
        return out
