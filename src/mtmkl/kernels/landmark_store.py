"""The distances of all images to the landmarks: a file for each feature and shard of images.

As in a `KernelStore`, each matrix is contiguous and has a checksum for each row.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from mtmkl.errors import InputError
from mtmkl.kernels.store import _checksums
from mtmkl.storage import REBUILD, create_hdf5, open_hdf5, write_array

KIND = "landmark distances"


def write_shard(
    path: Path, landmarks: np.ndarray, is_distance: bool, tilings: Iterable[tuple[str, np.ndarray]]
) -> None:
    with create_hdf5(path, KIND) as file:
        file.attrs["is_distance"] = is_distance
        write_array(file, "landmarks", landmarks)
        for tiling, matrix in tilings:
            file[tiling] = matrix
            write_array(file, f"{tiling} checksums", _checksums(matrix))


class LandmarkStore:
    """Reads rows of one feature: the sum over some of its tilings."""

    def __init__(self, shards: Sequence[Path], tilings: Sequence[str]) -> None:
        self._shards: list[tuple[Path, list[tuple[int, np.ndarray]]]] = []
        for path in shards:
            with open_hdf5(path, KIND) as file:
                self.landmarks, self.is_distance = (
                    file["landmarks"][()],
                    bool(file.attrs["is_distance"]),
                )
                parts = [
                    (file[each].id.get_offset(), file[f"{each} checksums"][()]) for each in tilings
                ]
            self._shards.append((path, parts))
        self._starts = np.cumsum([0, *(len(parts[0][1]) for _, parts in self._shards)])
        self.size = int(self._starts[-1])

    def read(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """``columns`` are numbers of items, like ``rows``, and must be landmarks."""
        at = np.searchsorted(self.landmarks, columns)
        assert np.array_equal(self.landmarks[at], columns)
        out = np.zeros((len(rows), len(at)), np.float32)
        shard_of = np.searchsorted(self._starts, rows, "right") - 1
        for shard in np.unique(shard_of):
            (path, parts), places = self._shards[shard], np.flatnonzero(shard_of == shard)
            some = rows[places] - self._starts[shard]
            for offset, checksums in parts:
                block = np.memmap(
                    path, np.float32, "r", offset, (len(checksums), len(self.landmarks))
                )[some]
                if not np.array_equal(_checksums(block), checksums[some]):
                    raise InputError(f"{path} is damaged (a row fails its checksum). {REBUILD}")
                out[places] += block.take(at, axis=1)
        return out
