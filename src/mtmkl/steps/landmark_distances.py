"""From feature vectors to distances from the landmarks, a shard of images a job."""

from pathlib import Path

import h5py
import numpy as np

from mtmkl.io.storage import create_hdf5, create_rows, open_hdf5, read_strings, write_array
from mtmkl.kernels.blocks import some_rows
from mtmkl.kernels.distances import distances
from mtmkl.kernels.store import write_shard
from mtmkl.steps.distances import VALUES_PER_BLOCK, read_vectors


def gather(shards: list[Path], out: Path, samples: int, count: int) -> None:
    """One feature's vectors of the landmarks, which are drawn without a look at the labels."""
    landmarks = some_rows(samples, count)
    with open_hdf5(shards[0], "features") as file:
        tilings = _tilings(file)
    with create_hdf5(out, "features") as file:
        write_array(file, "landmarks", landmarks)
        for tiling in tilings:
            parts, first = [], 0
            for vectors in (read_vectors(shard, tiling) for shard in shards):
                parts.append(vectors[np.isin(first + np.arange(len(vectors)), landmarks)])
                first += len(vectors)
            matrix = np.concatenate(parts)
            create_rows(file, tiling, matrix.shape, matrix.dtype)[:] = matrix


def measure(vectors: Path, landmarks: Path, out: Path) -> None:
    with open_hdf5(vectors, "features") as file:
        kind, tilings, names = file.attrs["distance"], _tilings(file), read_strings(file, "samples")

    def measured(tiling: str) -> np.ndarray:
        rows, columns = read_vectors(vectors, tiling), read_vectors(landmarks, tiling)
        parts = np.array_split(columns, -(-columns.size // VALUES_PER_BLOCK))
        return np.hstack([distances(kind, rows, part) for part in parts])

    matrices = ((tiling, measured(tiling)) for tiling in tilings)
    write_shard(out, names, read_vectors(landmarks, "landmarks"), kind != "cosine", matrices)


def _tilings(shard: h5py.File) -> list[str]:
    return [key for key in shard if shard[key].ndim == 2]
