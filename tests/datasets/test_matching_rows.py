"""Which rows belong together, and which column is the label."""

import numpy as np
import pandas as pd
import pytest
from label_files import labels_of, messages, read, write, write_images

from mtmkl.datasets.inspection import inspect_dataset
from mtmkl.errors import InputError

RNG = np.random.default_rng(0)
IDS = pd.Index(RNG.permutation(900)[:24] + 100)
X = pd.DataFrame(RNG.random((24, 4)).round(3), IDS, ["AAA", "BBB", "CCC", "DDD"])
Y = pd.Series(RNG.permutation(["ill", "well"] * 12), IDS, name="label")
SHUFFLED = Y.sample(frac=1, random_state=0)
KERNEL = X @ X.T


def read_saved(folder, features, labels=SHUFFLED, index=True, **options):
    features.to_csv(folder / "x.csv", index=index)
    labels.to_csv(folder / "y.csv", index=index)
    return read(folder / "x.csv", folder / "y.csv", **options)


def classes(dataset):
    return [name for own in labels_of(dataset).values() for name in own]


def as_column(frame, name):
    return frame.rename_axis(name).reset_index()


@pytest.mark.parametrize(
    "features",
    [
        X,
        X.T,
        X.T.rename_axis("gene"),
        X.T.rename_axis("Hugo"),
        *(X.rename_axis(name) for name in ("case_id", "PatientID", "animal", "patient")),
        as_column(X, "case_id"),
        as_column(X, "animal").iloc[:, [1, 2, 0, 3, 4]],
        as_column(X, "tube").iloc[:, [1, 2, 3, 4, 0]],
    ],
)
@pytest.mark.parametrize("labels", [SHUFFLED.rename_axis("animal"), as_column(SHUFFLED, "animal")])
def test_numeric_ids_match_and_are_no_feature(tmp_path, features, labels):
    dataset = read_saved(tmp_path, features, labels)
    assert (dataset.names, classes(dataset)) == (list(IDS.astype(str)), list(Y))
    assert (dataset.has_ids, dataset.columns) == (True, {"x": list(X)})
    np.testing.assert_array_equal(dataset.views["x"], X)


@pytest.mark.parametrize("index", [True, False])
def test_a_kernels_header_holds_ids(tmp_path, index):
    (KERNEL.iloc[:, ::-1] if index else KERNEL).to_csv(tmp_path / "k.csv", index=index)
    SHUFFLED.to_csv(tmp_path / "y.csv")
    dataset = read(tmp_path)
    assert classes(dataset) == list(Y)
    np.testing.assert_allclose(dataset.kernels["k"], KERNEL)


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("labels", [pd.Series(Y.array), pd.Series(Y.array == "ill").astype(int)])
def test_a_series_without_a_name(tmp_path, labels, index):
    dataset = read_saved(tmp_path, X.reset_index(drop=True), labels, index)
    assert (classes(dataset), dataset.has_ids) == (list(labels.astype(str)), False)


def test_the_row_numbers_of_pandas_and_r_do_not_match_by_luck(tmp_path):
    labels = pd.Series(Y.array, range(1, 25), name="x")
    assert classes(read_saved(tmp_path, X.reset_index(drop=True), labels)) == list(Y)


@pytest.mark.parametrize("turn", [pd.DataFrame.copy, pd.DataFrame.transpose])
def test_ids_with_a_suffix_need_the_pattern_that_is_named(tmp_path, turn):
    features, labels = turn(X.rename("P-{}-01A".format)), SHUFFLED.rename("P-{}".format)
    with pytest.raises(InputError, match=r"-01A.*--id-pattern '\^.\{5\}'"):
        read_saved(tmp_path, features, labels)
    assert classes(read_saved(tmp_path, features, labels, id_pattern="^.{5}")) == list(Y)


def test_other_ids_are_never_matched_by_order(tmp_path):
    with pytest.raises(InputError, match="share no id"):
        read_saved(tmp_path, X.rename(lambda n: n + 5000).rename_axis("id"))


def test_gaps_absent_samples_and_text(tmp_path):
    X[2:].to_csv(tmp_path / "rna.csv")
    ages = ["", "NA", "NaN", *range(21)]
    clinic = pd.DataFrame({"age": ages, "sex": ["f", "m", None] * 8, "note": IDS.map("n{}".format)})
    clinic.set_axis(IDS).to_csv(tmp_path / "clinic.csv")
    Y[:-1].to_csv(tmp_path / "labels.csv")
    write(tmp_path / "README.txt", "Some 24 people, seen in May.")
    dataset = read(tmp_path)
    assert dataset.columns["clinic"] == ["age", "sex=f", "sex=m"]
    expected = [[np.nan, 1, 0], [np.nan, 0, 1], [np.nan] * 3, [0, 1, 0]]
    np.testing.assert_array_equal(dataset.views["clinic"][:4], expected)
    np.testing.assert_array_equal(dataset.views["rna"], X[2:].reindex(IDS[:-1]))
    assert all(name in messages(dataset) for name in ("README.txt", "'note'", f"'{IDS[-1]}'"))


def test_parts_in_folders_with_a_view_that_one_lacks(tmp_path):
    files = {"train/a": X[:16], "train/b": -X[:16], "test/a": X[16:].iloc[:, ::-1]}
    for name, frame in (files | {"train/labels": Y[15::-1], "test/labels": Y[16:]}).items():
        write(tmp_path / f"{name}.csv", frame.to_csv())
    dataset = read(tmp_path, keep_split=True)
    assert (classes(dataset), dataset.parts.tolist()) == (list(Y), [0] * 16 + [2] * 8)
    np.testing.assert_array_equal(dataset.views["a"], X)
    np.testing.assert_array_equal(dataset.views["b"], -X[:16].reindex(IDS))


def test_a_test_part_without_labels_is_left_out(tmp_path):
    X.assign(kind=Y)[:16].to_csv(tmp_path / "train.csv")
    X[16:].to_csv(tmp_path / "test.csv")
    Y[16:].to_csv(tmp_path / "sample_submission.csv")
    assert classes(read(tmp_path)) == list(Y[:16])


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("option", [{"group_column": "file"}, {"group_pattern": "^p[0-9]"}])
def test_tables_with_the_same_columns_are_one_and_their_files_are_groups(tmp_path, index, option):
    for person in range(3):
        rows = X.assign(label=Y)[8 * person :][:8]
        rows.to_csv(tmp_path / f"p{person}.features_labels.csv.gz", index=index)
    dataset = read(tmp_path, **option)
    assert (classes(dataset), dataset.groups.tolist()) == (list(Y), sorted([0, 1, 2] * 8))
    np.testing.assert_array_equal(dataset.views["features"], X)
    assert messages(dataset).count("the labels are") == 1


def test_tables_with_the_same_columns_and_samples_are_views(tmp_path):
    for name in "ab":
        X.assign(label=Y).to_csv(tmp_path / f"{name}.csv")
    assert list(read(tmp_path).views) == ["a", "b"]


@pytest.mark.parametrize(
    ("names", "views"),
    [
        ("rgb_hist_1 rgb_hist_2 rgb_mean_1 rgb_mean_2", ["rgb_hist", "rgb_mean"]),
        ("acc:x:p25 acc:x:p50 watch_acc:x watch_acc:y", ["acc", "watch_acc"]),
        ("hsa-let-7a-1 hsa-let-7a-2 hsa-mir-10 hsa-mir-21", ["x"]),
        ("A_42_P1 A_42_P2 A_43_P1 A_43_P2", ["x"]),
        ("ABCA1 ABCA7 ABCB1 ABCB2", ["x"]),
    ],
)
def test_prefixes_make_views_unless_they_shatter_the_table(tmp_path, names, views):
    assert list(read_saved(tmp_path, X.set_axis(names.split(), axis=1)).views) == views


@pytest.mark.parametrize(
    ("gap", "options", "kept"),
    [("NA", {}, 2), ("", {}, 2), ("NA", {"keep_na": True}, 3), ('"NA"', {}, 3), ("None", {}, 3)],
)
def test_a_gap_among_classes_is_no_class(tmp_path, gap, options, kept):
    text = f"a,b,class\n0.5,2,x\n1.5,2,y\n2.5,1,{gap}\n"
    dataset = read(write(tmp_path / "t.csv", text), **options)
    assert (dataset.task, dataset.labels.shape) == ("multiclass", (kept, kept))


def test_continuous_labels_are_a_regression(tmp_path):
    targets = X[["BBB", "AAA"]].set_axis(["dose", "Dose"], axis=1).mask(np.eye(24, 2) > 0)
    dataset = inspect_dataset(read_saved(tmp_path, X[["CCC", "DDD"]], targets[::-1]))
    assert (dataset.task, dataset.classes, dataset.errors) == ("regression", list(targets), [])
    np.testing.assert_array_equal(dataset.labels, targets)
    grades = pd.Series(np.arange(24) % 3, IDS)
    assert read_saved(tmp_path, X, grades).task == "multiclass"
    assert read_saved(tmp_path, X, grades, task="regression").labels[:, 0].tolist() == list(grades)


def test_a_label_column_is_found_among_others_if_only_one_can_be_meant(tmp_path):
    table = X.assign(sex=["f", "m"] * 12, Diagnosis=Y, age_at_diagnosis=50)
    assert classes(read(write(tmp_path / "t.csv", table.to_csv()))) == list(Y)
    with pytest.raises(InputError, match=r"'Diagnosis', 'Outcome'.*--label-columns"):
        read(write(tmp_path / "t.csv", table.assign(Outcome=table.sex).to_csv()))


@pytest.mark.parametrize(
    "leak", [(Y == "ill") * 3 + 1, Y + np.array(["a", "b"] * 12), Y.map({"ill": "i"}).fillna("w")]
)
def test_a_column_that_gives_the_label_away_is_named(tmp_path, leak):
    warnings = messages(inspect_dataset(read_saved(tmp_path, X.assign(code=leak))), "warning")
    assert "'code" in warnings
    assert "AAA" not in warnings


def test_long_ids_in_the_last_column_of_both_files(tmp_path):
    ids = 10**17 + IDS
    labels = pd.DataFrame({"label": Y, "tube": ids}).loc[SHUFFLED.index]
    dataset = read_saved(tmp_path, X.assign(tube=ids), labels, index=False)
    assert (dataset.names, classes(dataset)) == (list(ids.astype(str)), list(Y))
    assert (dataset.columns, "'tube'" in messages(dataset)) == ({"x": list(X)}, True)


def test_a_kernels_header_that_counts_from_one_holds_ids(tmp_path):
    serial = dict(zip(IDS, range(1, 25), strict=True))
    labels = as_column(SHUFFLED.rename(serial), "id")
    assert classes(read_saved(tmp_path, KERNEL.rename(columns=serial), labels, False)) == list(Y)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [(KERNEL.where(np.tri(24) > 0), "NaN"), (KERNEL * RNG.random((24, 24)), "not symmetric")],
)
def test_a_faulty_kernel_is_not_read_as_features(tmp_path, matrix, cause):
    with pytest.raises(InputError, match=f"{cause}.*--format features"):
        read_saved(tmp_path, matrix)
    assert list(read_saved(tmp_path, matrix, format="features").views) == ["x"]


def test_what_lies_beside_the_tables_is_named_and_makes_no_view(tmp_path):
    X.to_csv(tmp_path / "rna.csv")
    Y.to_csv(tmp_path / "labels.csv")
    write(tmp_path / "genes.csv", "gene,length\nAAA,5\nBBB,9\nCCC,5\n")
    write(write_images(tmp_path, ["pca.png"]) / "old.pkl", "?")
    np.savetxt(tmp_path / "subject.txt", np.arange(24) // 4, "%d")
    dataset = read(tmp_path)
    assert list(dataset.views) == ["rna"]
    assert all(name in messages(dataset) for name in ("genes", "pca", "old.pkl", "subject"))
    assert read(tmp_path, group_column="subject").groups.max() == 5


def test_a_time_and_a_mark_under_other_names_are_not_guessed_at(tmp_path):
    with pytest.raises(InputError, match="--label-columns"):
        read_saved(tmp_path, X, pd.DataFrame({"T": IDS * 2, "E": np.arange(24) % 2}, IDS))


@pytest.mark.parametrize("features", [X, X.T])
def test_a_column_to_ignore_may_be_in_any_file_but_must_be_in_one(tmp_path, features):
    assert read_saved(tmp_path, features, ignore_columns="AAA").columns == {"x": list(X)[1:]}
    with pytest.raises(InputError, match="'AAB', which --ignore-columns"):
        read_saved(tmp_path, features, ignore_columns="AAB")


def test_counts_under_a_header_of_numeric_ids(tmp_path):
    counts = (1000 * X).astype(int)
    dataset = read_saved(tmp_path, counts.T.rename_axis("miRNA"))
    assert (classes(dataset), dataset.columns) == (list(Y), {"x": list(X)})
    np.testing.assert_array_equal(dataset.views["x"], counts)


def test_numbers_that_are_the_ids_without_their_prefix_are_not_matched_by_order(tmp_path):
    with pytest.raises(InputError, match="--id-pattern"):
        read_saved(tmp_path, X.rename_axis("tube"), SHUFFLED.rename("P{}".format))
