import numpy as np
import pandas as pd
import pytest
from label_files import cells, write
from scipy.io import savemat

from mtmkl.datasets.join.new_rows import read_unlabelled
from mtmkl.errors import InputError

IDS = ["007", "8", "x", "y", "z"]
A = pd.DataFrame(np.random.default_rng(0).random((5, 3)).round(2), IDS, ["g1", "g2", "g3"])
B = pd.DataFrame({"age": [1.5, None, 3, 4, 5], "sex": ["f", "m", None, "new", "f"]}, IDS)
ENCODED = [[1.5, 1, 0], [np.nan, 0, 1], [3, np.nan, np.nan], [4, 0, 0], [5, 1, 0]]
WANTED = {"rna": ["g1", "g2", "g3"], "clinic": ["age", "sex=f", "sex=m"], "absent": ["p", "q"]}


@pytest.mark.parametrize(
    "files",
    [
        {"new": A.join(B).assign(label="?").iloc[:, ::-1]},
        {"a": A, "b": B[::-1], "labels": B.sex},
        {"rna": A.T.rename_axis("gene"), "z": B},
        {"1": A.join(B)[:2], "2": A.join(B)[2:]},
        {"train/rna": A[:3], "train/clinic": B[:3], "test/rna": A[3:], "test/clinic": B[3:]},
    ],
)
def test_every_layout_gives_the_models_columns(tmp_path, files):
    for name, frame in files.items():
        write(tmp_path / f"{name}.csv", frame.to_csv())
    frames = read_unlabelled([tmp_path], WANTED)
    assert list(frames) == ["rna", "clinic"]
    pd.testing.assert_frame_equal(frames["rna"], A)
    np.testing.assert_array_equal(frames["clinic"], ENCODED)


def test_one_row(tmp_path):
    frames = read_unlabelled([write(tmp_path / "t.csv", A.join(B)[3:4].to_csv())], WANTED)
    assert frames["clinic"].loc["y"].tolist() == ENCODED[3]


def test_kernels_have_the_same_columns_and_go_by_their_files_names(tmp_path):
    write(tmp_path / "k1.csv", A.iloc[:, ::-1].to_csv())
    write(tmp_path / "k2.csv", (2 * A[1:]).to_csv())
    frames = read_unlabelled([tmp_path], {name: list(A) for name in ("k1", "k2", "k3")})
    assert list(frames) == ["k1", "k2"]
    pd.testing.assert_frame_equal(frames["k2"], 2 * frames["k1"][1:].reindex(IDS))
    with pytest.raises(InputError, match="Name"):
        read_unlabelled([write(tmp_path / "k.csv", A.to_csv())], {"k1": list(A), "k2": list(A)})


def test_arrays_go_by_name_and_width(tmp_path):
    savemat(tmp_path / "d.mat", {"X": cells(A.to_numpy(), -A.to_numpy().T), "y": np.arange(5)})
    frames = read_unlabelled([tmp_path / "d.mat"], {"X1": 3, "X2": 3})
    np.testing.assert_array_equal(np.c_[frames["X1"], frames["X2"]], np.c_[A, -A])
    np.savetxt(tmp_path / "t.csv", np.c_[A, np.eye(5, 2)], "%g", ",")
    np.testing.assert_array_equal(read_unlabelled([tmp_path / "t.csv"], {"old": 3})["old"], A)


def test_absent_columns_are_named(tmp_path):
    with pytest.raises(InputError, match="lacks the columns 'g2'"):
        read_unlabelled([write(tmp_path / "t.csv", A.drop(columns="g2").to_csv())], WANTED)
    with pytest.raises(InputError, match="None of the model's views"):
        read_unlabelled([write(tmp_path / "t.csv", A.add_prefix("x").to_csv())], WANTED)


def test_yes_and_no_fit_a_model_that_has_them_as_one_column(tmp_path):
    path = write(tmp_path / "t.csv", "id,age,smokes\na,1.5,Yes\nb,2.5,no\n")
    assert read_unlabelled([path], {"t": ["age", "smokes"]})["t"]["smokes"].tolist() == [1, 0]
