import h5py
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel, chi2_kernel
from sklearn.preprocessing import KernelCenterer

from mtmkl import InputError
from mtmkl.io.storage import atomic, create_hdf5, write_strings
from mtmkl.kernels.distances import distances
from mtmkl.kernels.kernels import Kernel
from mtmkl.kernels.store import KernelStore
from mtmkl.kernels.views import Matrix
from mtmkl.launch.earlier import set_aside
from mtmkl.steps import distances as step

COUNTS = np.random.default_rng(0).poisson(1.0, (70, 40))
SHARES = COUNTS / COUNTS.sum(axis=1, keepdims=True)
EVERY_ROW = np.arange(70)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(step, "ROWS_PER_BLOCK", 30)


def store_of(path, kind="chi2", rows=EVERY_ROW, fingerprint="of the vocabulary"):
    """From shards of 15 images, as a run makes it."""
    shards = []
    for first in range(0, len(rows), 15):
        shards.append(path.parent.parent / f"{path.stem} features" / f"{first}.h5")
        with create_hdf5(shards[-1], "features") as file:
            file.attrs.update(distance=kind, fingerprint=fingerprint)
            file["1x1"] = COUNTS[rows[first : first + 15]]
            for key in ("samples", "checksums"):
                write_strings(file, key, map(str, rows[first : first + 15]))
    step.compute_distances(shards, path, {"feature": "counts", "tiling": "1x1"}, len(rows))
    return path


@pytest.mark.parametrize("kind", ["chi2", "euclidean"])
def test_blocks_add_up_to_the_whole_matrix(kind, tmp_path):
    store = KernelStore(store_of(tmp_path / "distances/a.h5", kind))
    whole = {"chi2": -additive_chi2_kernel(SHARES), "euclidean": cdist(COUNTS, COUNTS) ** 2}
    np.testing.assert_allclose(store.read(EVERY_ROW), whole[kind], rtol=1e-5)


@pytest.fixture
def pairs_measured(monkeypatch):
    counts = []

    def counted(*arguments):
        counts.append((found := distances(*arguments)).size)
        return found

    monkeypatch.setattr(step, "distances", counted)
    return counts


@pytest.mark.parametrize("kind", ["chi2", "euclidean", "cosine"])
def test_only_new_images_are_measured_and_the_store_is_as_a_fresh_one(
    kind, tmp_path, pairs_measured
):
    before, after = np.delete(EVERY_ROW, [0, 31, 32, 69]), np.delete(EVERY_ROW, [7, 50])
    fresh = KernelStore(store_of(tmp_path / "fresh/a.h5", kind, after))
    path = store_of(tmp_path / "distances/a.h5", kind, before)
    set_aside(tmp_path)
    pairs_measured.clear()
    updated = KernelStore(store_of(path, kind, after))
    assert sum(pairs_measured) <= 2 * 4 * 68
    np.testing.assert_array_equal(updated.read(np.arange(68)), fresh.read(np.arange(68)))
    assert not list(tmp_path.glob("distances/.earlier/*"))


@pytest.mark.parametrize("fault", ["another vocabulary", "damage"])
def test_an_earlier_store_that_does_not_hold_is_not_used(fault, tmp_path):
    path, everything = tmp_path / "distances/a.h5", distances("euclidean", COUNTS)
    if fault == "damage":
        with h5py.File(store_of(path, "euclidean"), "r+") as file:
            file["matrix"][65, 66] = 1
    else:
        store_of(path, "chi2", fingerprint="of another")
    set_aside(tmp_path)
    np.testing.assert_array_equal(
        KernelStore(store_of(path, "euclidean")).read(EVERY_ROW), everything
    )


def test_a_splits_kernel_has_unit_variance_from_the_training_block_alone(tmp_path):
    train = EVERY_ROW[::3]
    view = Matrix.stored(KernelStore(store_of(tmp_path / "distances/a.h5")))
    kernel, train_block = Kernel.fit(view[train])
    mean = -additive_chi2_kernel(SHARES[train])[np.triu_indices(len(train), 1)].mean()
    expected = chi2_kernel(SHARES, SHARES[train], gamma=1 / mean)
    expected /= KernelCenterer().fit_transform(expected[train]).diagonal().mean()
    np.testing.assert_allclose(kernel.block(view), expected, rtol=1e-5)
    np.testing.assert_allclose(train_block, expected[train], rtol=1e-5)


@pytest.mark.parametrize("damage", ["truncated", "zeroed in the middle", "replaced"])
def test_damage_names_the_file_and_the_cure(damage, tmp_path):
    path = store_of(tmp_path / "distances/a.h5")
    whole = path.read_bytes()
    half = len(whole) // 2
    damaged = {
        "truncated": whole[:half],
        "zeroed in the middle": whole[:half] + bytes(40) + whole[half + 40 :],
        "replaced": b"something else",
    }
    path.write_bytes(damaged[damage])
    with pytest.raises(InputError, match=r"a\.h5 is damaged.*Delete it"):
        KernelStore(path).read(EVERY_ROW)


def test_a_newer_version_is_refused(tmp_path):
    with h5py.File(store_of(tmp_path / "distances/a.h5"), "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(InputError, match=r"version 99.*Upgrade"):
        KernelStore(tmp_path / "distances/a.h5")


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "a[1].txt"
    path.write_text("old")
    (tmp_path / ".partial-0123abcd-a[1].txt").write_text("left by a killed job")
    with pytest.raises(ZeroDivisionError), atomic(path) as partial:
        partial.write_text("half")
        partial.write_text(1 / 0)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("a[1].txt", "old")]
