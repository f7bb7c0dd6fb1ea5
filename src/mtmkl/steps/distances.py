"""From feature vectors to kernel stores, a block at a time. No distance is computed twice."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mtmkl.errors import InputError
from mtmkl.io.storage import open_hdf5, read_strings
from mtmkl.kernels.distances import distances
from mtmkl.kernels.missing_rows import MissingRows
from mtmkl.kernels.store import KIND, KernelStore, write_store
from mtmkl.launch.earlier import earlier_versions
from mtmkl.launch.fingerprints import settings_fingerprint
from mtmkl.steps.runner import logger, progress

ROWS_PER_BLOCK = 2000
VALUES_PER_BLOCK = 40_000_000
VALUES_KEPT = 3 * VALUES_PER_BLOCK
ROWS_PER_READ = 512
NEW = -1


class _Block(NamedTuple):
    """The images of some shards."""

    first: int
    vectors: np.ndarray
    earlier_rows: np.ndarray
    """Each one's row in the earlier store, or NEW."""


def compute_distances(sources: list[Path], out: Path, kernel: dict[str, Any], samples: int) -> None:
    """Write the store of one of the plan's kernels."""
    if "feature" in kernel:
        _from_images(sources, out, kernel["tiling"], samples)
    elif "sum_of" in kernel:
        _from_levels(sources, out)
    else:
        _from_kernel(sources[0], out, kernel["name"])
    for earlier in earlier_versions(out):  # now, so that the disk need not hold all of them twice
        earlier.unlink()


def read_vectors(shard: Path, tiling: str) -> np.ndarray:
    with open_hdf5(shard, "features") as file:
        return file[tiling][()]


def read_stored_table(tables: Path, key: str) -> np.ndarray:
    with open_hdf5(tables, "tables") as file:
        return file[key][()]


def _strings(paths: list[Path], kind: str, key: str) -> list[str]:
    found = []
    for path in paths:
        with open_hdf5(path, kind) as file:
            found += read_strings(file, key)
    return found


def _from_images(shards: list[Path], out: Path, tiling: str, samples: int) -> None:
    with open_hdf5(shards[0], "features") as file:
        kind, (rows, length) = file.attrs["distance"], file[tiling].shape
        source = file.attrs.get("fingerprint"), tiling
    per_block = max(1, min(ROWS_PER_BLOCK // rows, VALUES_PER_BLOCK // (rows * length)))
    strings = {key: _strings(shards, "features", key) for key in ("samples", "checksums")}
    strings["fingerprint"] = [settings_fingerprint("distances.compute_distances", *source)]
    if len(strings["samples"]) < samples:  # a release's shards name no images
        strings = {}

    def blocks(earlier: KernelStore | None, at: np.ndarray) -> Iterator[tuple[int, int, Any]]:
        def load(shard: int) -> _Block:
            vectors = np.vstack([read_vectors(path, tiling) for path in shards[shard:][:per_block]])
            return _Block(shard * rows, vectors, at[shard * rows :][: len(vectors)])

        if samples * length <= VALUES_KEPT:  # Unpacking a block costs as much as measuring it.
            load = cache(load)
        pairs = list(combinations_with_replacement(range(0, len(shards), per_block), 2))
        for above, beside in progress(pairs, out.stem):
            if above == beside:
                left = load(above)
                yield left.first, left.first, _between(kind, left, left, earlier)
            else:
                right = load(beside)
                block = _between(kind, left, right, earlier)
                yield from ((left.first, right.first, block), (right.first, left.first, block.T))

    def write(earlier: KernelStore | None, at: np.ndarray) -> None:
        pieces = blocks(earlier, at)
        write_store(out, out.stem, samples, pieces, is_distance=kind != "cosine", strings=strings)
        logger.info("Computed %d new rows of %d", (at == NEW).sum(), samples)

    for path in earlier_versions(out) if strings else []:
        with suppress(InputError):  # it is damaged
            if _strings([path], KIND, "fingerprint") == strings["fingerprint"]:
                row_of = {own: row for row, own in enumerate(_strings([path], KIND, "checksums"))}
                at = np.array([row_of.get(own, NEW) for own in strings["checksums"]])
                return write(KernelStore(path), at)
    return write(None, np.full(samples, NEW))


def _between(kind: str, left: _Block, right: _Block, earlier: KernelStore | None) -> np.ndarray:
    if earlier is None:
        return distances(kind, left.vectors, None if left is right else right.vectors)
    block = earlier.read(left.earlier_rows.clip(min=0), right.earlier_rows.clip(min=0))
    new_rows, new_columns = left.earlier_rows == NEW, right.earlier_rows == NEW
    if new_rows.any():
        block[new_rows] = distances(kind, left.vectors[new_rows], right.vectors)
    if new_columns.any():
        block[:, new_columns] = distances(kind, left.vectors, right.vectors[new_columns])
    if left is right:  # d(x, y) and d(y, x) may round differently
        block = np.triu(block, int(kind != "cosine")) + np.triu(block, 1).T
    return block


def _from_levels(levels: list[Path], out: Path) -> None:
    """The distance between whole pyramids is the sum of their levels' distances."""
    stores = [KernelStore(level) for level in levels]
    size = stores[0].size
    runs = (np.arange(size)[first:][:ROWS_PER_READ] for first in range(0, size, ROWS_PER_READ))
    blocks = ((rows[0], 0, np.sum([store.read(rows) for store in stores], axis=0)) for rows in runs)
    names = _strings(levels[:1], KIND, "samples")
    write_store(out, out.stem, size, blocks, strings={"samples": names})


def _from_kernel(tables: Path, out: Path, name: str) -> None:
    _, kernel = MissingRows.learn(read_stored_table(tables, out.stem), f"The kernel {name!r}")
    strings = {"samples": _strings([tables], "tables", "samples")}
    write_store(out, name, len(kernel), [(0, 0, kernel)], is_distance=False, strings=strings)
