"""From feature vectors to kernel stores, a block at a time."""

from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.io.storage import open_hdf5
from mtmkl.kernels.distances import distance_blocks
from mtmkl.kernels.missing_rows import MissingRows
from mtmkl.kernels.store import ROWS_PER_READ, KernelStore, write_store
from mtmkl.steps.runner import progress

ROWS_PER_BLOCK = 2000
VALUES_PER_BLOCK = 40_000_000


def compute_distances(sources: list[Path], out: Path, kernel: dict[str, Any], samples: int) -> None:
    """Write the store of one of the plan's kernels."""
    if "feature" in kernel:
        _from_images(sources, out, kernel["tiling"], samples)
    elif "sum_of" in kernel:
        _from_levels(sources, out)
    else:
        _from_kernel(sources[0], out, kernel["name"])


def read_vectors(shard: Path, tiling: str) -> np.ndarray:
    with open_hdf5(shard, "features") as file:
        return file[tiling][()]


def read_stored_table(tables: Path, key: str) -> np.ndarray:
    with open_hdf5(tables, "tables") as file:
        return file[key][()]


def _from_images(shards: list[Path], out: Path, tiling: str, samples: int) -> None:
    with open_hdf5(shards[0], "features") as file:
        kind, (rows, length) = file.attrs["distance"], file[tiling].shape
    per_block = max(1, min(ROWS_PER_BLOCK // rows, VALUES_PER_BLOCK // (rows * length)))

    def load(first: int) -> np.ndarray:
        return np.concatenate([read_vectors(path, tiling) for path in shards[first:][:per_block]])

    firsts = range(0, len(shards), per_block)
    blocks = progress(distance_blocks(kind, load, firsts), out.stem, len(firsts) ** 2)
    write_store(out, out.stem, samples, blocks, is_distance=kind != "cosine")


def _from_levels(levels: list[Path], out: Path) -> None:
    """The distance between whole pyramids is the sum of their levels' distances."""
    stores = [KernelStore(level) for level in levels]
    size = stores[0].size
    runs = (np.arange(size)[first:][:ROWS_PER_READ] for first in range(0, size, ROWS_PER_READ))
    blocks = ((rows[0], 0, np.sum([store.read(rows) for store in stores], axis=0)) for rows in runs)
    write_store(out, out.stem, size, blocks)


def _from_kernel(tables: Path, out: Path, name: str) -> None:
    _, kernel = MissingRows.learn(read_stored_table(tables, out.stem), f"The kernel {name!r}")
    write_store(out, name, len(kernel), [(0, 0, kernel)], is_distance=False)
