import h5py
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel, chi2_kernel
from sklearn.preprocessing import KernelCenterer

from mtmkl import InputError
from mtmkl.io.storage import atomic
from mtmkl.kernels.distances import distance_blocks
from mtmkl.kernels.kernels import Kernel
from mtmkl.kernels.store import KernelStore, write_store
from mtmkl.kernels.views import Matrix

COUNTS = np.random.default_rng(0).poisson(1.0, (70, 40))
SHARES = COUNTS / COUNTS.sum(axis=1, keepdims=True)
EVERY_ROW = np.arange(70)


def store_of(path, kind="chi2"):
    blocks = distance_blocks(kind, lambda first: COUNTS[first : first + 30], [0, 30, 60])
    write_store(path, "猫 =1", 70, blocks)
    return path


@pytest.mark.parametrize("kind", ["chi2", "euclidean"])
def test_blocks_add_up_to_the_whole_matrix(kind, tmp_path):
    store = KernelStore(store_of(tmp_path / "a.h5", kind))
    whole = {"chi2": -additive_chi2_kernel(SHARES), "euclidean": cdist(COUNTS, COUNTS) ** 2}
    np.testing.assert_allclose(store.read(EVERY_ROW), whole[kind], rtol=1e-5)
    assert store.name == "猫 =1"


def test_a_splits_kernel_has_unit_variance_from_the_training_block_alone(tmp_path):
    train = EVERY_ROW[::3]
    view = Matrix.stored(KernelStore(store_of(tmp_path / "a.h5")))
    kernel, train_block = Kernel.fit(view[train])
    mean = -additive_chi2_kernel(SHARES[train])[np.triu_indices(len(train), 1)].mean()
    expected = chi2_kernel(SHARES, SHARES[train], gamma=1 / mean)
    expected /= KernelCenterer().fit_transform(expected[train]).diagonal().mean()
    np.testing.assert_allclose(kernel.block(view), expected, rtol=1e-5)
    np.testing.assert_allclose(train_block, expected[train], rtol=1e-5)


@pytest.mark.parametrize("damage", ["truncated", "zeroed in the middle", "replaced"])
def test_damage_names_the_file_and_the_cure(damage, tmp_path):
    path = store_of(tmp_path / "a.h5")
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
    with h5py.File(store_of(tmp_path / "a.h5"), "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(InputError, match=r"version 99.*Upgrade"):
        KernelStore(tmp_path / "a.h5")


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "a[1].txt"
    path.write_text("old")
    (tmp_path / ".partial-0123abcd-a[1].txt").write_text("left by a killed job")
    with pytest.raises(ZeroDivisionError), atomic(path) as partial:
        partial.write_text("half")
        partial.write_text(1 / 0)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("a[1].txt", "old")]
