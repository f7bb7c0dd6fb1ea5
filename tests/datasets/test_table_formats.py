"""ARFF, LIBSVM, Parquet and MATLAB's layouts, and the guards on their size."""

import h5py
import numpy as np
import pyarrow as pa
import pytest
from label_files import cells, labels_of, messages, read, write
from pyarrow.parquet import write_table
from scipy.io import savemat
from scipy.sparse import csc_array
from sklearn.datasets import dump_svmlight_file

from mtmkl.datasets import limits
from mtmkl.datasets.load.loader import Loader
from mtmkl.datasets.options import ReadOptions
from mtmkl.errors import InputError

X = np.random.default_rng(0).random((12, 4)).round(2)
X[X < 0.3] = 0
Y = np.arange(12) % 3
TAGS = np.c_[Y == 0, Y < 2].astype(int)


def arff(relation, names, rows, is_sparse=False):
    kinds = [f"@attribute '{n}' {'numeric' if n.startswith('f') else '{0,1}'}" for n in names]
    pairs = ([f"{at} {value:g}" for at, value in enumerate(row) if value] for row in rows)
    dense = (",".join(f"{value:g}" for value in row) for row in rows)
    lines = (f"{{{','.join(row)}}}" for row in pairs) if is_sparse else dense
    return "\n".join(["% A note", f"@RELATION '{relation}'", *kinds, "@data", *lines])


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("way", ["meka", "meka last", "mulan", "last"])
def test_arff_labels(tmp_path, way, is_sparse):
    names, rows = ["a", "b c", "f1", "f2", "f3", "f4"], np.c_[TAGS, X]
    if "last" in way:
        names, rows = names[2:] + names[:2], np.c_[X, TAGS]
    if way == "mulan":
        xml = '<labels xmlns="x"><label name="b c"><label name="a"/></label></labels>'
        write(tmp_path / "t.xml", xml)
    relation = {"meka": "t: -C 2", "meka last": "t: -C -2"}.get(way, "t")
    write(tmp_path / "t.arff", arff(relation, names, rows, is_sparse))
    dataset = read(tmp_path)
    assert dataset.classes == ["a", "b c"]
    np.testing.assert_array_equal(np.c_[dataset.views["t"], dataset.labels == 1], np.c_[X, TAGS])


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_parts_of_unequal_width(tmp_path, zero_based):
    features = X * ((np.arange(12) < 8)[:, None] | (np.arange(4) < 3))
    for name, rows in (("d.train", slice(8)), ("d.test", slice(8, 12))):
        path = str(tmp_path / name)
        dump_svmlight_file(features[rows], TAGS[rows], path, zero_based=zero_based, multilabel=True)
    dataset = read(tmp_path)
    np.testing.assert_allclose(
        np.c_[dataset.views["d"], dataset.labels == 1], np.c_[features, TAGS]
    )


def test_a_libsvm_kernel_follows_its_serial_numbers(tmp_path):
    kernel = X @ X.T
    rows = [[f"{at}:{v}" for at, v in enumerate([row + 1, *kernel[row]])] for row in range(12)]
    lines = [" ".join([str(label), *row]) for label, row in zip(Y, rows, strict=True)]
    dataset = read(write(tmp_path / "k", "\n".join(lines[::-1])))
    np.testing.assert_allclose(dataset.kernels["k"], kernel[::-1, ::-1])
    assert dataset.labels.argmax(axis=1).tolist() == Y[::-1].tolist()


def test_parquet_with_an_index_and_a_gap(tmp_path):
    columns = {
        "a": pa.array([None, *X[1:, 0].tolist()], pa.float64()),
        "class": pa.array(Y),
        "__index_level_0__": pa.array([f"{row:03}" for row in range(12)], pa.string()),
    }
    write_table(pa.Table.from_pydict(columns), tmp_path / "t.parquet")
    dataset = read(tmp_path / "t.parquet")
    assert labels_of(dataset)["007"] == {"1"}
    np.testing.assert_array_equal(dataset.views["t"][:, 0], [np.nan, *X[1:, 0]])


@pytest.mark.parametrize(
    "variables",
    [
        {"X": X, "truelabel": cells(Y, Y)},
        {"X": X, "Y": cells(*Y[:, None])},
        {"X": X, "gt": Y, "Y": np.eye(3)[Y], "indicator": np.eye(3)[Y].T},
        {"X": cells(X, Y[:, None] + 1), "y": Y},
        {"Xtrain": X[:8], "Xtest": X[8:], "Ytrain": Y[:8], "Ytest": Y[8:]},
        {"trainX": X[:8].T, "testX": X[8:].T, "trainY": Y[:8], "testY": Y[8:]},
        {"tr_x": X[:8], "te_x": X[8:], "tr_y": Y[:8], "te_y": Y[8:], "mask": np.ones((5, 7))},
        {"X": X.reshape(12, 2, 2, 1), "Y": Y},
        {"X": X.T.reshape(2, 2, 1, 12), "Y": Y},
        {
            "data": {"X": X, "Y": Y},
            "odd": np.zeros(2, dtype=[("a", "f8")]),
            "mask": np.ones((5, 7)),
        },
    ],
)
def test_matlab_layouts_give_one_view_and_the_labels(tmp_path, variables):
    savemat(tmp_path / "d.mat", variables)
    dataset = read(tmp_path / "d.mat")
    np.testing.assert_array_equal(np.hstack(list(dataset.views.values())), X)
    assert dataset.labels.argmax(axis=1).tolist() == Y.tolist()
    assert all(name in messages(dataset) for name in {"odd", "mask", "indicator"} & set(variables))


def test_sparse_matlab_73_beside_an_object(tmp_path):
    matrix = csc_array(X)
    with h5py.File(tmp_path / "d.mat", "w") as file:
        file.update({"X/data": matrix.data, "X/ir": matrix.indices, "X/jc": matrix.indptr})
        file.update({"y": Y, "notes": np.ones((1, 6))})
        file["X"].attrs["MATLAB_sparse"], file["notes"].attrs["MATLAB_object_decode"] = 12, 3
    dataset = read(tmp_path / "d.mat")
    np.testing.assert_array_equal(dataset.views["X"], X)
    assert "'notes'" in messages(dataset, "warning")


def test_a_graph_is_a_view(tmp_path):
    ring = np.roll(np.eye(12), 1, axis=0)
    savemat(tmp_path / "d.mat", {"X": cells(ring, ring + ring.T, X @ X.T), "y": Y})
    dataset = read(tmp_path / "d.mat")
    assert (list(dataset.views), list(dataset.kernels)) == (["X1", "X2"], ["X3"])


def test_what_the_memory_cannot_hold_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "memory_bytes", lambda: 40_000_000)
    np.savez_compressed(tmp_path / "a.npz", X=np.zeros((4000, 1000)))
    write(tmp_path / "a.csv", ("0," * 999 + "1\n") * 1100)
    for name in ("a.npz", "a.csv"):
        with pytest.raises(InputError, match=r"past the limit .* of memory"):
            read(tmp_path / name)


def test_mulans_folder_holds_the_set_twice(tmp_path):
    for part, rows in (("", slice(12)), ("-train", slice(8)), ("-test", slice(8, 12))):
        text = arff("t", ["a", "b", "f1", "f2", "f3", "f4"], np.c_[TAGS, X][rows])
        write(tmp_path / f"t{part}.arff", text)
    xml = write(tmp_path / "t.xml", '<labels><label name="a"/><label name="b"/></labels>')
    for dataset in (read(tmp_path), read(tmp_path, keep_split=True), read(tmp_path, xml)):
        np.testing.assert_array_equal(np.hstack(list(dataset.views.values())), X)
        assert "t.xml" not in messages(dataset)


def test_arff_as_weka_writes_it(tmp_path):
    header = [
        "@relation 'iris-weka.filters.unsupervised.attribute.Discretize-C 1'",
        "@attribute size real [0, 9]",
        "@attribute 'seen on' date 'yyyy'",
        "@attribute kind{a,b}",
    ]
    rows = ["@data", "1.5,2020,a", "?,2020,b", "2.5,2020,?"]
    dataset = read(write(tmp_path / "t.arff", "\r".join(header + rows)))
    assert labels_of(dataset) == {"1": {"a"}, "2": {"b"}}
    np.testing.assert_array_equal(dataset.views["t"], [[1.5, 2020], [np.nan, 2020]])


def test_parquet_with_a_vector_in_each_cell(tmp_path):
    columns = {"vector": pa.array(X.tolist()), "label": pa.array(Y)}
    write_table(pa.Table.from_pydict(columns), tmp_path / "t.parquet")
    np.testing.assert_array_equal(read(tmp_path / "t.parquet").views["t"], X)


def test_text_matrices_as_numpy_writes_them(tmp_path):
    np.savetxt(tmp_path / "x.txt", X, header="p q r s")
    write(tmp_path / "y.txt", "\n".join(f"Iris {'abc'[number]}" for number in Y))
    dataset = read(tmp_path)
    assert (dataset.columns, dataset.classes[0]) == ({"x": list("pqrs")}, "Iris a")


def test_rows_past_the_first_blocks_keep_their_lines(tmp_path):
    rows = ["a,b,label", *(f"{row}.5,{row % 7},c{row % 2}" for row in range(999))]
    dataset = read(write(tmp_path / "t.csv", "\n".join([*rows, "", "Total,1", "# End"])))
    np.testing.assert_array_equal(dataset.views["t"][:, 0], np.arange(999) + 0.5)
    dataset = read(write(tmp_path / "t.csv", "\n".join([*rows, "", "1_0,1,c0"])))
    assert "line 1002: the column 'a' has 1 cell with no number: '1_0'" in messages(dataset)


@pytest.mark.parametrize("value", ["ID", "class", "Image"])
def test_a_value_that_is_a_usual_column_name_makes_no_header(tmp_path, value):
    (file := tmp_path / "t.csv").write_text(f"state,calls\nAL,3\nFL,4\n{value},5\nNY,6\n")
    table = Loader(ReadOptions()).table(file)
    assert (table.names, table[0]) == (["state", "calls"], ["AL", "FL", value, "NY"])
