"""What ARFF and Parquet declare is believed: ids, types, values and the target."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from label_files import labels_of, read, write
from numpy.testing import assert_array_equal
from pyarrow.parquet import write_table

from mtmkl.datasets.join.new_rows import read_unlabelled
from mtmkl.datasets.record import as_yaml
from mtmkl.errors import InputError

X = np.random.default_rng(0).random((24, 2)).round(2)
FEATURES = {"a": ("numeric", X[:, 0]), "b": ("real", X[:, 1])}
PETS = {"pet": ("{cat,dog}", ["cat", "dog", "dog"] * 8)}
PRICE = {"price": ("numeric", 100 + 50 * X[:, 0])}


def parquet(path, index=None, **columns):
    columns = {"a": pa.array(X[:, 0].copy()), "b": pa.array(X[:, 1].copy())} | columns
    described = {"index_columns": [index], "columns": []}
    metadata = {"pandas": json.dumps(described)} if index else None
    write_table(pa.Table.from_pydict(columns, metadata=metadata), path)
    return path


def arff(folder, attributes, relation="r", ending=""):
    header = [f"@attribute {name} {kind}" for name, (kind, _) in attributes.items()]
    rows = zip(*(cells for _, cells in attributes.values()), strict=True)
    lines = [",".join(map(str, row)) + ending for row in rows]
    return write(
        folder / "t.arff", "\n".join([f"@relation '{relation}'", *header, "@data", *lines])
    )


@pytest.mark.parametrize("name", [None, "animal"])
@pytest.mark.parametrize("ids", [range(24), range(1, 25), range(100, 148, 2), range(23, -1, -1)])
def test_a_range_in_parquets_metadata_gives_the_ids(tmp_path, name, ids):
    index = {"kind": "range", "name": name, "start": ids.start, "stop": ids.stop, "step": ids.step}
    features = parquet(tmp_path / "x.parquet", index)
    classes = {str(key): "ill" if x > 0.5 else "well" for key, x in zip(ids, X[:, 0], strict=True)}
    lines = np.random.default_rng(0).permutation([",".join(pair) for pair in classes.items()])
    dataset = read(features, write(tmp_path / "y.csv", "\n".join(["id,label", *lines])))
    assert labels_of(dataset) == {key: {own} for key, own in classes.items()}
    assert_array_equal(dataset.views["x"], X)
    if name or ids != range(24):
        assert list(read_unlabelled([features], {"x": ["a", "b"]})["x"].index) == list(classes)


def test_a_range_leaves_the_columns_their_numbers(tmp_path):
    index = {"kind": "range", "name": None, "start": 0, "stop": 24, "step": 1}
    file = parquet(tmp_path / "x.parquet", index, kind=pa.array(np.arange(24) % 3))
    dataset = read(file, label_columns="3:")
    assert dataset.classes == ["0", "1", "2"]
    assert_array_equal(dataset.views["x"], X)


@pytest.mark.parametrize("width", [2, 150])
def test_a_range_without_a_role_is_no_column_of_the_reading(tmp_path, width):
    values = np.random.default_rng(0).random((24, width))
    frame = pd.DataFrame(values).add_prefix("x").assign(label=PETS["pet"][1])
    frame.to_parquet(file := tmp_path / "x.parquet")
    reading = read(file).reading
    assert set(reading["files"]["x.parquet"]["columns"]) <= set(frame)
    again = read(file, reading=write(tmp_path / "reading.yaml", as_yaml(reading)))
    assert_array_equal(again.views["x"], values)


def test_a_column_whose_entry_is_emptied_is_detected_again(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).random((24, 150))).add_prefix("x")
    frame.assign(label=PETS["pet"][1]).to_parquet(file := tmp_path / "x.parquet")
    reading = read(file).reading
    reading["files"]["x.parquet"]["columns"]["label"] = {}
    again = read(file, reading=write(tmp_path / "reading.yaml", as_yaml(reading)))
    assert again.classes == ["cat", "dog"]
    assert_array_equal(again.views["x"], frame)


@pytest.mark.parametrize("word", ["nan", "NA", "null", "none"])
@pytest.mark.parametrize("kind", ["arff", "parquet"])
@pytest.mark.parametrize("other", ["dog", "yes"])
def test_a_declared_value_is_never_missing(tmp_path, word, kind, other):
    cells = [word, other, word, None] * 6
    if kind == "arff":
        column = (f"{{{word},{other}}}", [cell or "?" for cell in cells])
        file = arff(tmp_path, FEATURES | {"level": column, "answer": column})
    else:
        column = pa.array(cells, pa.string())
        file = parquet(tmp_path / "t.parquet", level=column, answer=column)
    dataset = read(file, label_columns="answer")
    assert [*labels_of(dataset).values()] == [{cell} for cell in cells if cell]
    assert f"level={word}" in dataset.columns["t"]


def test_an_integer_attribute_keeps_its_fractions_and_a_nominal_one_is_a_category(tmp_path):
    attributes = {"a": ("INTEGER [0,1]", X[:, 0]), "ward": ("{1,2,3}", [1, 2, 3] * 8)}
    dataset = read(arff(tmp_path, attributes | PETS))
    assert dataset.columns["t"] == ["a", "ward=1", "ward=2", "ward=3"]
    assert_array_equal(dataset.views["t"][:, 0], X[:, 0])


@pytest.mark.parametrize(
    "relation",
    [
        "pets-weka.filters.unsupervised.attribute.AddNoise -C 1.0",
        "pets: 2019-weka.filters.unsupervised.instance.RemoveWithValues -S 0.0 -C 1",
        "pets -C 1",
    ],
)
def test_a_filters_option_is_not_mekas(tmp_path, relation):
    assert read(arff(tmp_path, FEATURES | PETS, relation)).classes == ["cat", "dog"]


def test_mekas_option_holds_after_a_filter(tmp_path):
    flags = {name: ("{0,1}", (x > 0.5) * 1) for name, x in zip("uv", X.T, strict=True)}
    file = arff(tmp_path, flags | FEATURES, "t: -C 2-weka.filters.unsupervised.Foo -C 1")
    assert read(file).classes == ["u", "v"]


@pytest.mark.parametrize("feature", ["sex", "species", "diagnosis"])
@pytest.mark.parametrize("target", [PRICE["price"], ("integer", [1, 2, 5] * 8)])
def test_a_numeric_last_attribute_is_the_target(tmp_path, feature, target):
    dataset = read(arff(tmp_path, FEATURES | {feature: PETS["pet"], "price": target}))
    assert (dataset.task, dataset.classes) == ("regression", ["price"])
    assert f"{feature}=cat" in dataset.columns["t"]


def test_it_stays_a_feature_beside_other_labels_and_a_class_before_it_is_ambiguous(tmp_path):
    file = arff(tmp_path, {"class": PETS["pet"]} | FEATURES | PRICE)
    assert read(file, label_columns="class").columns["t"] == ["a", "b", "price"]
    with pytest.raises(InputError, match=r"'class', 'price'.*--label-columns"):
        read(file)


@pytest.mark.parametrize("ending", [" % it's a note", ",{2.5}", "\t"])
def test_comments_and_instance_weights_change_no_value(tmp_path, ending):
    dataset = read(arff(tmp_path, FEATURES | {"'5% of'": PETS["pet"]}, ending=ending))
    assert dataset.classes == ["cat", "dog"]
    assert_array_equal(dataset.views["t"], X)


def test_a_test_part_shares_the_levels_of_the_training_part(tmp_path):
    for name, levels in (("train", ["Wet", "Dry"]), ("test", ["wet", "DRY"])):
        rows = (f"{x},{levels[at % 2]},{'ab'[at % 2]}" for at, x in enumerate(X[:, 0]))
        write(tmp_path / f"{name}.csv", "\n".join(["x,soil,label", *rows]))
    assert read(tmp_path).columns["features"] == ["x", "soil=Dry", "soil=Wet"]
