"""Blocks of rows, the store of distances to landmarks, and neighbours without all pairs."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from mtmkl.errors import InputError
from mtmkl.evaluation.approximate_neighbours import ManyNeighbours
from mtmkl.kernels.blocks import disk_cached
from mtmkl.kernels.store import KernelStore, write_shard
from mtmkl.kernels.views import Matrix, Table, Vectors


@pytest.mark.parametrize(("free", "made_twice"), [(1e9, 0), (150_000, 2), (0, 3)])
def test_blocks_are_made_again_only_if_the_disk_is_short(monkeypatch, free, made_twice):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    whole, calls = np.random.default_rng(0).random((12_000, 3), np.float32), []
    with disk_cached(lambda rows: calls.append(rows) or whole[rows], range(100, 12_000)) as blocks:
        for _ in range(2):
            np.testing.assert_array_equal(np.vstack([each for _, each in blocks()]), whole[100:])
    assert len(calls) == 3 + made_twice


def test_the_store_sums_tilings_across_shards_and_notices_damage(tmp_path):
    levels, landmarks = (
        np.random.default_rng(0).random((2, 50, 3), np.float32),
        np.array([4, 9, 40]),
    )
    shards = [tmp_path / "0.h5", tmp_path / "1.h5"]
    for path, part in zip(shards, np.split(levels, [30], axis=1), strict=True):
        write_shard(path, [], landmarks, True, zip("ab", part.copy(), strict=True))
    store, rows = KernelStore(*shards, tilings="ab"), np.array([49, 0, 30, 29, 0])
    np.testing.assert_array_equal(
        store.read(rows, landmarks[[2, 0]]), levels.sum(axis=0)[rows][:, [2, 0]]
    )
    shards[1].write_bytes(shards[1].read_bytes().replace(levels[1, 49].tobytes(), bytes(12)))
    with pytest.raises(InputError, match=r"1\.h5 is damaged"):
        store.read(rows, landmarks)


@pytest.mark.parametrize("kind", ["table", "distances to landmarks"])
def test_near_copies_are_found_and_hardly_anything_else(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 30))
    X[4700:] = X[:300] + 0.05 * rng.normal(size=(300, 30))
    views = [Table("left", X[:, :10]), Table("right", X[:, 10:])]
    if kind != "table":
        points, columns = Vectors("", X, "rbf"), np.arange(0, 5000, 25)
        views = [Matrix("", points.against(points[columns]), np.arange(5000), True, columns)]
        views.append(Matrix("kernel", X @ X[columns].T, np.arange(5000), False, columns))
    clusters = ManyNeighbours.of(views).clusters()
    found = (clusters[4700:] == clusters[:300]).sum()
    assert found >= 295
    assert 5000 - len(set(clusters)) - found <= 15


def test_rows_of_a_coarse_table_coincide_and_are_no_copies():
    coarse = np.random.default_rng(0).integers(6, size=(3000, 5)).astype(float)
    assert len(set(ManyNeighbours.of([Table("", coarse)]).clusters())) == 3000
