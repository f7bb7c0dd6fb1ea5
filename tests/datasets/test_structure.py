"""Which columns give the samples' order and batches, and which only number the rows."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from mtmkl import InputError
from mtmkl.datasets.inspection import inspect_dataset
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.reading import read_dataset
from mtmkl.datasets.record import as_yaml

RNG = np.random.default_rng(0)
ROWS = np.arange(40)
SHUFFLED = RNG.permutation(40)
TABLE = pd.DataFrame({"a": RNG.normal(size=40), "b": RNG.normal(size=40), "label": ["x", "y"] * 20})


def dates(days):
    return (pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D")).strftime("%Y-%m-%d")


def read(folder, table, **options):
    table.to_csv(folder / "t.csv", index=False)
    return read_dataset(folder / "t.csv", None, ReadOptions(**options))


@pytest.mark.parametrize(
    ("columns", "options", "expected"),
    [
        ({"seen": dates(SHUFFLED)}, {}, "seen"),
        ({"birth_date": dates(ROWS), "seen": dates(SHUFFLED)}, {}, "seen"),
        ({"seen": dates(9 * SHUFFLED), "left": dates(9 * SHUFFLED + ROWS % 5)}, {}, "seen"),
        ({"seen": dates(SHUFFLED), "died": dates(ROWS).where(ROWS < 9)}, {}, "seen"),
        ({"timestamp": 1.6e9 + 77 * SHUFFLED}, {}, "timestamp"),
        ({"visit": [f"week {row}" for row in SHUFFLED]}, {"order_column": "visit"}, "visit"),
        ({"ordered": dates(ROWS), "seen": dates(SHUFFLED)}, {"order_column": "seen"}, "seen"),
        ({"seen": dates(SHUFFLED)}, {"order_column": "none"}, None),
        ({"time": 3.5 * SHUFFLED}, {}, None),
    ],
)
def test_the_order_and_that_its_reading_repeats_it(tmp_path, columns, options, expected):
    table = TABLE.assign(**columns)
    first = read(tmp_path, table, **options)
    (tmp_path / "reading.yaml").write_text(as_yaml(first.reading))
    again = read(tmp_path, table, reading=str(tmp_path / "reading.yaml"))
    assert again.columns == first.columns
    for dataset in (first, again):
        assert getattr(dataset.order, "name", None) == expected
        assert not expected or list(dataset.order.rank() - 1) == list(SHUFFLED)


def test_rising_years_are_the_order_and_no_feature(tmp_path):
    dataset = read(tmp_path, TABLE.assign(year=1980 + ROWS))
    assert (dataset.order.name, dataset.columns["t"]) == ("year", ["a", "b"])


def test_two_unrelated_dates_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"'ordered'.*'seen'.*--order-column"):
        read(tmp_path, TABLE.assign(ordered=dates(ROWS), seen=dates(SHUFFLED)))


@pytest.mark.parametrize("option", ["order_column", "batch_column"])
def test_an_option_must_name_a_column(tmp_path, option):
    with pytest.raises(InputError, match="'nowhere'"):
        read(tmp_path, TABLE, **{option: "nowhere"})


@pytest.mark.parametrize(
    "counter", [{"accession": 1001 + ROWS}, {"k": 7 + SHUFFLED}, {"record": ROWS**2}, {"k": -ROWS}]
)
def test_a_counter_is_no_feature_wherever_it_stands(tmp_path, counter):
    table = TABLE.assign(**counter, age=RNG.integers(20, 90, 40))
    assert read(tmp_path, table).columns["t"] == ["a", "b", "age"]


def test_a_stated_batch_is_no_feature_and_a_likely_one_is_tried(tmp_path):
    table = TABLE.assign(day=ROWS % 4, scanner=np.where(ROWS < 9, "old", "new"))
    dataset = read(tmp_path, table, batch_column="day")
    assert dataset.columns["t"] == ["a", "b", "scanner=new", "scanner=old"]
    assert (dataset.batch, list(dataset.annotations)) == ("day", ["day", "scanner"])


def test_the_label_file_of_images_gives_their_order_and_confounders(tmp_path):
    files = [f"{row:02}.png" for row in ROWS]
    for row, file in enumerate(files):
        Image.new("L", (8, 8), row).save(tmp_path / file)
    labels = TABLE[["label"]].assign(file=files, taken=dates(SHUFFLED), camera=list("pq" * 20))
    labels[::-1].to_csv(tmp_path / "labels.csv", index=False)
    dataset = read_dataset(tmp_path)
    assert list(dataset.order.rank() - 1) == list(SHUFFLED)
    assert {name: "".join(own) for name, own in dataset.annotations.items()} == {
        "camera": "pq" * 20
    }


def test_the_check_names_a_column_that_only_one_class_has(tmp_path):
    table = TABLE.assign(
        days=np.where(ROWS % 2, ROWS + 0.5, np.nan), c=np.where(ROWS < 3, 1, np.nan)
    )
    told = [problem.message for problem in inspect_dataset(read(tmp_path, table)).problems]
    assert sum("only samples of one class have a value for 'days'." in own for own in told) == 1


def test_a_measurement_by_which_the_rows_are_sorted_is_a_feature(tmp_path):
    table = pd.concat([pd.Series(600 + ROWS**2, name="area"), TABLE], axis=1)
    assert read(tmp_path, table).columns["t"] == ["area", "a", "b"]


@pytest.mark.parametrize("kind", ["walk", "shuffled", "sorted", "smooth"])
def test_only_a_random_walk_is_ordered_by_its_rows(tmp_path, kind):
    noise = np.random.default_rng(0).normal(size=(200, 4))
    values = {
        "walk": noise.cumsum(axis=0),
        "shuffled": RNG.permutation(noise.cumsum(axis=0)),
        "sorted": np.sort(noise[:, :1], axis=0) + 0.1 * noise[::-1],
        "smooth": np.sin(np.outer(np.linspace(0, 9, 200), [1, 2, 3, 4])),
    }[kind]
    dataset = read(tmp_path, pd.DataFrame(values, columns=["a", "b", "c", "target"]))
    assert (dataset.order is not None) == (kind == "walk")
