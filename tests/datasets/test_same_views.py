"""A run makes of files the views that an estimator makes of pandas' reading of those files."""

import numpy as np
import pandas as pd
import pytest
from label_files import messages, read
from numpy.testing import assert_array_equal

from mtmkl import AutoMKLClassifier, InputError

RNG = np.random.default_rng(0)
IDS = pd.Index([f"s{row}" for row in range(24)], name="id")
LABELS = pd.Series(["ill", "well"] * 12, IDS, name="label")
NUMBERS = pd.DataFrame(RNG.normal(size=(24, 6)).round(3), IDS, list("abcdef"))
TEXTS = {
    "whole numbers": [1, 2, 30],
    "levels": ["wet", "Dry", " wet", "10", "damp", "a=b"],
    "missing levels": ["b", "", "a", "NA", "?", "c"],
    "missing numbers": ["1.5", "", "2", "NA"],
    "question marks among numbers": ["1.5", "?", "2"],
    "true and false": ["True", "False", "False"],
    "true, false and missing": ["TRUE", "", "FALSE"],
    "true, false and question marks": ["True", "?", "false"],
    "yes and no": ["yes", "No", "?", "no"],
    "dates": ["2020-01-01", "2021-05-06"],
    "nothing": [""],
}


def saved(folder, table):
    table.join(LABELS).to_csv(path := folder / "X.csv")
    return path, pd.read_csv(path, index_col="id").drop(columns="label")


def assert_same_views(dataset, frame, views=None):
    estimator = AutoMKLClassifier(views)
    for tables in (estimator._training_views(frame), estimator._new_views(frame)):
        assert [table.name for table in tables] == list(dataset.views)
        for table in tables:
            assert table.columns == dataset.columns[table.name]
            assert table.values.dtype == np.float64
            assert_array_equal(table.values, dataset.views[table.name], strict=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", TEXTS)
def test_every_kind_of_column_is_encoded_alike(tmp_path, kind):
    table = NUMBERS.copy()
    table.insert(3, "odd", np.resize(TEXTS[kind], 24))
    path, frame = saved(tmp_path, table)
    assert_same_views(read(path), frame)


@pytest.mark.parametrize(
    ("names", "views"),
    [
        ("hue_1 edge_1 hue_2 edge_2 hue_3 edge_3", "hue edge"),
        ("hue1 hue2 hue3 edge1 edge2 edge3", "hue edge"),
        ("hue.mean hue.sd hue.max edge.mean edge.sd edge.max", "hue edge"),
        ("rgb_hist_a rgb_hist_b rgb_mean_a rgb_mean_b lbp_a lbp_b", "rgb_hist rgb_mean lbp"),
        ("rna_EGFR rna_HLA_A rna_MYC clinic_age clinic_tumour_size clinic_sex", "rna clinic"),
        ("acc:x:p25 acc:x:p50 acc:y watch_acc:x watch_acc:y watch_acc:z", "acc watch_acc"),
    ],
)
def test_prefixes_make_the_same_views(tmp_path, names, views):
    path, frame = saved(tmp_path, NUMBERS.set_axis(names.split(), axis=1))
    dataset = read(path)
    assert list(dataset.views) == views.split()
    assert_same_views(dataset, frame, "groups")


def test_samples_may_lack_a_view(tmp_path):
    files = {"rna": NUMBERS[list("abc")], "clinic": NUMBERS[["d"]].assign(sex=list("ffm") * 8)[5:]}
    for name, table in (files | {"labels": LABELS}).items():
        table.to_csv(tmp_path / f"{name}.csv")
    frames = {name: pd.read_csv(tmp_path / f"{name}.csv", index_col="id") for name in sorted(files)}
    dataset = read(tmp_path)
    joined = pd.concat(frames.values(), axis=1).loc[dataset.names]
    assert_same_views(dataset, joined, {name: list(frame) for name, frame in frames.items()})


def test_free_text_and_views_without_values_are_left_out_alike(tmp_path):
    notes = {
        "hue_note": [f"seen {row % 20} times" for row in range(24)],
        "none_1": "",
        "none_2": "",
    }
    path, frame = saved(tmp_path, NUMBERS.add_prefix("hue_").assign(**notes))
    with pytest.warns(UserWarning, match="'hue_note'|'none' has no values") as warned:
        assert_same_views(dataset := read(path), frame, "groups")
    told = [line.partition(": ")[2] for line in messages(dataset, "warning").split("\n")]
    assert [str(warning.message).partition(": ")[2] for warning in warned] == told
    with pytest.warns(UserWarning, match="left out"), pytest.raises(InputError, match="no values"):
        AutoMKLClassifier().fit(frame[["none_1"]], LABELS)


def test_a_frame_may_declare_categories():
    frame = pd.DataFrame({"zip": pd.Categorical(np.arange(24) % 20), "code": ["01", "02"] * 12})
    (table,) = AutoMKLClassifier()._training_views(frame)
    assert table.columns[-3:] == ["zip=9", "code=01", "code=02"]


def test_levels_that_an_earlier_release_encoded_keep_their_columns():
    estimator = AutoMKLClassifier()
    estimator._training_views(frame := pd.DataFrame({"a": ["yes", "?", "no"]}))
    estimator._encoded, estimator._ranges = {"X": ["a=?", "a=no", "a=yes"]}, {}
    assert_array_equal(estimator._new_views(frame)[0].values, np.eye(3)[[2, 0, 1]])
