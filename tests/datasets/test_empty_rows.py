"""In a file without ids a row's place is its name, so no row may move up."""

import numpy as np
import pandas as pd
import pytest
from label_files import labels_of, read, write
from numpy.testing import assert_array_equal

from mtmkl.datasets.join.new_rows import read_unlabelled
from mtmkl.errors import InputError

VALUES = np.random.default_rng(0).random((20, 3)).round(3)
CLASSES = pd.DataFrame({"label": ["ill", "well", "well", "odd"] * 5})


def view(empty, width=3):
    frame = pd.DataFrame(VALUES[:, :width], columns=list("abc")[:width])
    frame.loc[empty] = np.nan
    return frame


def save(frame, path, header=True):
    (frame.to_excel if path.suffix == ".xlsx" else frame.to_csv)(path, index=False, header=header)
    return path


@pytest.mark.parametrize(("suffix", "header"), [(".csv", True), (".csv", False), (".xlsx", True)])
@pytest.mark.parametrize("width", [1, 3])
def test_an_empty_row_is_a_sample_without_that_view(tmp_path, suffix, header, width):
    views = {"left": view([0, 7], width), "right": view([3, 18])}
    for name, frame in views.items():
        save(frame, tmp_path / f"{name}{suffix}", header)
    save(CLASSES, tmp_path / "labels.csv")
    dataset = read(tmp_path)
    for name, frame in views.items():
        assert_array_equal(dataset.views[name], frame)
    assert [*labels_of(dataset).values()] == [{name} for name in CLASSES["label"]]


def test_labels_in_one_of_the_views_stay_with_their_rows(tmp_path):
    save(view([]).join(CLASSES).drop(index=4).reindex(range(20)), tmp_path / "left.csv")
    save(view([11]), tmp_path / "right.csv")
    dataset = read(tmp_path)
    assert_array_equal(dataset.views["right"], view([11]).drop(index=4))
    assert labels_of(dataset)["20"] == {"odd"}


def test_an_empty_label_leaves_out_its_own_row(tmp_path):
    labels = write(tmp_path / "y.csv", "label\n" + "ill\nwell\n" * 3 + "\n" + "odd\n" * 13)
    dataset = read(save(view([12]), tmp_path / "x.csv"), labels)
    assert_array_equal(dataset.views["x"], view([12]).drop(index=6))


@pytest.mark.parametrize("empty", [0, 9, 19])
@pytest.mark.parametrize("width", [1, 3])
def test_new_rows_are_all_there(tmp_path, empty, width):
    frame = view([empty], width)
    found = read_unlabelled([save(frame, tmp_path / "new.csv")], {"x": list(frame)})["x"]
    assert_array_equal(found, frame)
    assert list(found.index) == [str(row + 1) for row in range(20)]


@pytest.mark.parametrize(("old", "new"), [("\n", "\r\r\n"), ("\n", "\n\n"), ("c\n", "c\n\n")])
def test_blank_lines_and_padding_are_no_samples(tmp_path, old, new):
    text = view([]).to_csv(index=False).replace(old, new) + ",,\n,,\n"
    dataset = read(write(tmp_path / "x.csv", text), save(CLASSES, tmp_path / "y.csv"))
    assert_array_equal(dataset.views["x"], VALUES)


def test_an_empty_row_too_many_is_refused_with_its_line(tmp_path):
    features = save(pd.concat([view([5])[:6], view([])[5:]]), tmp_path / "x.csv")
    with pytest.raises(InputError, match=r"20 rows for 21 samples.*x\.csv, line 7 is empty"):
        read(features, save(CLASSES, tmp_path / "y.csv"))


def test_blank_lines_that_may_be_samples_are_refused(tmp_path):
    write(
        tmp_path / "left.csv",
        view([])
        .join(CLASSES)
        .drop(index=4)
        .reindex(range(20))
        .to_csv(index=False)
        .replace(",,,", ""),
    )
    write(tmp_path / "right.csv", view([11]).to_csv(index=False).replace(",,", ""))
    with pytest.raises(InputError, match=r"left\.csv, line 5: the blank line after it"):
        read(tmp_path)
