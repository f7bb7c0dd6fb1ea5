import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from label_files import (
    PETS,
    as_csv,
    cells,
    labels_of,
    messages,
    read,
    wide_rows,
    write,
    write_images,
)
from scipy.io import savemat
from scipy.sparse import csc_matrix

from mtmkl.datasets import limits
from mtmkl.errors import InputError

REAL = Path(__file__).parents[3] / "shared/data"
COLOUR, SHAPE = np.split(np.random.default_rng(0).random((12, 5)).round(6), [3], axis=1)
CLASSES = np.arange(12) % 3
KERNEL = COLOUR @ COLOUR.T
IDS = [f"s{row}" for row in range(12)]
FRAME = pd.DataFrame(
    np.hstack([COLOUR, SHAPE]), columns=["colour_1", "colour_2", "colour_3", "shape_1", "shape_2"]
).assign(label=CLASSES)


def write_hdf5(path):
    with h5py.File(path, "w") as file:
        file.update({"views/colour": COLOUR, "views/shape": SHAPE, "labels": CLASSES})


def write_matlab_73(path):
    with h5py.File(path, "w") as file:
        file.update({"#refs#/a": COLOUR.T, "#refs#/b": SHAPE.T, "y": CLASSES[None] * 1.0})
        file["X"] = np.array([[file["#refs#/a"].ref, file["#refs#/b"].ref]], dtype=h5py.ref_dtype)
        for name in ("#refs#/a", "#refs#/b", "y"):
            file[name].attrs["MATLAB_class"] = np.bytes_("double")


def write_folder(path):
    path.mkdir()
    pd.DataFrame(COLOUR, IDS).to_csv(path / "colour.csv")
    pd.DataFrame(SHAPE, IDS)[::-1].to_csv(path / "shape.csv")
    pd.DataFrame({"id": IDS, "class": CLASSES}).sample(frac=1, random_state=0).to_csv(
        path / "labels.csv"
    )


def write_parts(path):
    path.mkdir()
    FRAME[:8].to_csv(path / "train.csv", index=False)
    FRAME[8:].to_csv(path / "test.csv", index=False)


def write_plain_text(path):
    path.mkdir()
    np.savetxt(path / "colour.csv", COLOUR, delimiter=",")
    np.save(path / "shape.npy", SHAPE)
    np.savetxt(path / "y.txt", CLASSES)


SAVERS = {
    "plain.csv": lambda path: FRAME.to_csv(path),
    "german.csv": lambda path: FRAME.to_csv(path, sep=";", decimal=",", index=False),
    "a.xlsx": lambda path: FRAME.to_excel(path),
    "a.npz": lambda path: np.savez(path, colour=COLOUR, shape=SHAPE, y=CLASSES),
    "one_hot.npz": lambda path: np.savez(
        path, a=COLOUR, b=SHAPE, Y=np.eye(3)[CLASSES], classes=list("012")
    ),
    "parts.npz": lambda path: np.savez(
        path,
        **{
            f"{name}_{part}": array[rows]
            for name, array in (("a", COLOUR), ("b", SHAPE), ("y", CLASSES))
            for part, rows in (("test", slice(8, 12)), ("train", slice(8)))
        },
    ),
    "a.mat": lambda path: savemat(path, {"X": cells(COLOUR, csc_matrix(SHAPE)), "y": CLASSES}),
    "turned.mat": lambda path: savemat(path, {"X": cells(COLOUR.T, SHAPE.T), "gt": CLASSES}),
    "new.mat": write_matlab_73,
    "a.h5": write_hdf5,
    "folder": write_folder,
    "parts": write_parts,
    "text": write_plain_text,
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_container_gives_the_same_views(tmp_path, name):
    SAVERS[name](tmp_path / name)
    dataset = read(tmp_path / name)
    assert list(labels_of(dataset).values()) == [{str(number)} for number in CLASSES]
    for view, expected in zip(dataset.views.values(), (COLOUR, SHAPE), strict=True):
        np.testing.assert_allclose(view, expected)


def test_a_table_without_a_header_with_stated_views(tmp_path):
    path = write(tmp_path / "t.csv", as_csv(np.c_[COLOUR, SHAPE, CLASSES].tolist()))
    with pytest.raises(InputError, match="--label-columns"):
        read(path)
    dataset = read(path, label_columns="6", views=["colour=1:3", "shape=4:5"])
    np.testing.assert_array_equal(dataset.views["shape"], SHAPE)
    with pytest.raises(InputError, match="'6', which are not features"):
        read(path, label_columns="6", views=["all=1:6"])


def test_a_patients_number_is_no_feature(tmp_path):
    FRAME.assign(patient_id=np.arange(12) // 2).to_csv(tmp_path / "t.csv")
    assert list(read(tmp_path / "t.csv").views) == ["colour", "shape"]
    assert read(tmp_path / "t.csv", group_column="patient_id").groups.max() == 5


def test_numbers_that_are_not_plain(tmp_path):
    path = write(tmp_path / "t.csv", "a;b;label\n1,234;1;x\n2;2;y\n3;3;x\n")
    with pytest.raises(InputError, match=r"line 2: .* --decimal"):
        read(path)
    assert read(path, decimal="comma").views["t"][0, 0] == 1.234
    assert read(path, decimal="point").views["t"][0, 0] == 1234


@pytest.mark.parametrize("axis", [0, 2])
def test_a_stack_of_kernels(tmp_path, axis):
    np.savez(tmp_path / "k.npz", K=np.stack([KERNEL, 2 * KERNEL], axis), y=CLASSES)
    dataset = read(tmp_path / "k.npz")
    assert (dataset.format, list(dataset.kernels)) == ("kernels", ["K1", "K2"])
    np.testing.assert_array_equal(dataset.kernels["K2"], 2 * KERNEL)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"K": np.triu(KERNEL)}, "kernel 'K' is not symmetric"),
        ({"K": 1 - np.eye(12)}, "distance matrix"),
        ({"X": np.where(COLOUR > 0.9, np.inf, COLOUR)}, "view 'X' holds infinity"),
        ({"X": COLOUR[:7]}, "no number of rows in common"),
        ({"X": np.triu(KERNEL)}, "--format features"),
        ({"X": np.array([{}] * 12)}, "pickled objects"),
    ],
)
def test_bad_arrays_are_refused_by_name(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", y=CLASSES, **arrays)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.npz")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("row", [0, 5])
def test_infinity_in_a_table_gets_its_error_and_no_warning(tmp_path, row):
    counts = np.where(np.arange(12) == row, np.inf, np.arange(12) % 4)
    FRAME.assign(colour_1=counts).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match="holds infinity"):
        read(tmp_path / "t.csv")


def test_a_huge_array_is_refused_before_it_is_made(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("X", (limits.MAX_ARRAY_BYTES, 2), dtype="f4", chunks=(4, 2))
    with pytest.raises(InputError, match="past the limit"):
        read(tmp_path / "a.h5")


def test_features_and_kernels_beside_images_follow_the_images(tmp_path):
    write(write_images(tmp_path, PETS) / "t.csv", as_csv(wide_rows(PETS)))
    backwards = list(PETS)[::-1]
    pd.DataFrame(SHAPE[3::-1], backwards).to_csv(tmp_path / "shape.csv")
    pd.DataFrame(KERNEL[3::-1, :4], backwards, list(PETS)).to_csv(tmp_path / "k.csv")
    dataset = read(tmp_path, features=tmp_path / "shape.csv", kernels=tmp_path / "k.csv")
    np.testing.assert_allclose(dataset.views["shape"], SHAPE[:4])
    np.testing.assert_allclose(dataset.kernels["k"], KERNEL[:4, :4])


def test_unnamed_rows_beside_images_need_a_plain_order(tmp_path):
    header, *rows = wide_rows(PETS)
    write(write_images(tmp_path, PETS) / "t.csv", as_csv([header, *rows]))
    np.save(tmp_path / "shape.npy", SHAPE[:4])
    assert "by their order" in messages(read(tmp_path, features=tmp_path / "shape.npy"))
    write(tmp_path / "t.csv", as_csv([header, *rows[::-1]]))
    with pytest.raises(InputError, match="does not name its images"):
        read(tmp_path, features=tmp_path / "shape.npy")


@pytest.mark.skipif(not REAL.exists(), reason="the real feature tables are not here")
def test_real_tables(tmp_path):
    digits, proteins = read(REAL / "Handwritten.mat"), read(REAL / "ProteinFold.mat")
    assert [view.shape[1] for view in digits.views.values()] == [216, 76, 64, 6, 240, 47]
    assert (proteins.labels.shape, len(proteins.views)) == ((694, 27), 12)
    for path in REAL.glob("scene-*"):
        shutil.copyfile(path, tmp_path / path.name)
    scene = read(tmp_path, keep_split=True)
    expected = np.vstack(
        [np.loadtxt(REAL / f"scene-{part}.csv.xz", delimiter=",") for part in ("train", "test")]
    )
    np.testing.assert_array_equal(np.c_[scene.views["scene"], scene.labels == 1], expected)
    assert np.bincount(scene.parts).tolist() == [1211, 0, 1196]
