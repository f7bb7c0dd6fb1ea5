"""A time and an event in a file, and covariates."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from mtmkl.datasets.inspection import inspect_dataset
from mtmkl.datasets.join.new_rows import read_unlabelled
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.reading import read_dataset
from mtmkl.datasets.record import as_yaml
from mtmkl.errors import InputError

RNG = np.random.default_rng(0)
IDS = pd.Index([f"s{at}" for at in range(30)], name="id")
X = pd.DataFrame(RNG.normal(size=(30, 3)).round(3), IDS, ["age", "u", "v"])
TIMES, EVENTS = RNG.uniform(1, 90, 30).round(1), np.arange(30) % 3 > 0
SIGNED = np.where(EVENTS, TIMES, -TIMES)[:, None]


def read(tmp_path, columns, apart=False, **options):
    outcome = pd.DataFrame(columns, IDS)
    outcome.to_csv(tmp_path / "outcome.csv")
    (X if apart else X.join(outcome)).to_csv(tmp_path / "t.csv")
    labels = tmp_path / "outcome.csv" if apart else None
    return read_dataset(tmp_path / "t.csv", labels, ReadOptions(**options))


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize(
    ("time", "event", "spellings"),
    [
        ("time", "status", (0, 1)),
        ("OS.time", "OS", (False, True)),
        ("OS_MONTHS", "OS_STATUS", ("0:LIVING", "1:DECEASED")),
        ("t.dmfs", "e.dmfs", (0.0, 1.0)),
        ("futime", "fustat", ("Alive", "Dead")),
        ("duration", "event", ("no", "yes")),
    ],
)
def test_a_plain_pair_is_found(tmp_path, time, event, spellings, apart):
    found = read(tmp_path, {event: np.array(spellings)[1 * EVENTS], time: TIMES}, apart)
    assert (found.task, found.classes, found.columns) == ("survival", [time], {"t": list(X)})
    assert_array_equal(found.labels, SIGNED)


@pytest.mark.parametrize("apart", [False, True])
def test_of_several_outcomes_one_is_named_and_none_is_a_feature(tmp_path, apart):
    columns = {
        "OS_MONTHS": TIMES,
        "OS_STATUS": EVENTS,
        "DFS_MONTHS": TIMES / 2,
        "DFS_STATUS": EVENTS,
    }
    columns["days_to_last_followup"] = 30 * TIMES
    with pytest.raises(InputError, match=r"'DFS_STATUS' look like times .* --survival TIME EVENT"):
        read(tmp_path, columns, apart)
    found = read(tmp_path, columns, apart, survival=["OS_MONTHS", "OS_STATUS"])
    assert_array_equal(found.labels, SIGNED)
    assert (found.columns, found.annotations) == ({"t": list(X)}, {})


def test_any_names_do_with_the_option_and_the_reading_repeats_it(tmp_path):
    columns = {"rearrested": EVENTS, "spell": TIMES}
    found = read(tmp_path, columns, survival=["spell", "rearrested"], covariates=["age"])
    (tmp_path / "reading.yaml").write_text(as_yaml(found.reading))
    for own in found, read(tmp_path, columns, reading=str(tmp_path / "reading.yaml")):
        assert_array_equal(own.labels, SIGNED)
        assert own.columns == {"t": ["u", "v"], "covariates": ["age"]}
        assert own.covariates == ["covariates"]


def test_an_event_as_the_label_loses_its_time(tmp_path):
    found = read(tmp_path, {"time": TIMES, "status": 1 * EVENTS}, label_columns=["status"])
    assert (found.task, found.columns) == ("multiclass", {"t": list(X)})


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"time": -TIMES, "event": EVENTS}, "line 2: the time -.* is negative"),
        ({"time": TIMES, "event": 1 + EVENTS}, "line 3: '2' in the event column"),
        ({"time": TIMES, "censored": EVENTS}, "says that there was no event"),
    ],
)
def test_a_bad_outcome_is_refused(tmp_path, columns, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, columns, survival=list(columns))


def test_no_events_is_an_error(tmp_path):
    found = inspect_dataset(read(tmp_path, {"time": TIMES, "event": 0 * EVENTS}))
    assert "The data has 0 events" in found.errors[0].message


def test_covariates_come_from_any_table(tmp_path):
    columns = {"label": np.where(EVENTS, "a", "b"), "sex": ["f", "m"] * 15}
    found = read(tmp_path, columns, apart=True, covariates=["age", "sex"])
    assert sorted(found.columns[name] for name in found.covariates) == [["age"], ["sex=f", "sex=m"]]
    with pytest.raises(InputError, match="'stage', which --covariates names"):
        read(tmp_path, columns, apart=True, covariates=["stage"])
    with pytest.raises(InputError, match="both a label and a covariate"):
        read(tmp_path, columns, label_columns=["label"], covariates=["label"])


def test_images_have_survival_and_covariates_too(tmp_path):
    for name in IDS:
        Image.new("L", (8, 8)).save(tmp_path / f"{name}.png")
    columns = {"image": IDS + ".png", "time": TIMES, "event": 1 * EVENTS, "age": X["age"]}
    pd.DataFrame(columns).to_csv(tmp_path / "labels.csv", index=False)
    found = read_dataset(tmp_path, tmp_path / "labels.csv", ReadOptions(covariates=["age"]))
    rows = IDS.get_indexer([name.removesuffix(".png") for name in found.names])
    assert_array_equal(found.labels, SIGNED[rows])
    assert_array_equal(found.views["covariates"][:, 0], X["age"].iloc[rows])


@pytest.mark.parametrize("file", ["clinical", "labels"])
def test_covariates_are_found_at_prediction_in_a_file_with_other_columns(file, tmp_path):
    rng, ids = np.random.default_rng(0), pd.Index([f"s{at}" for at in range(20)], name="id")
    tables = {file: ["label", "age", "bmi"], "rna": ["a", "b"]}
    for name, columns in tables.items():
        values = pd.DataFrame(rng.normal(size=(20, len(columns))), ids, columns)
        values.to_csv(tmp_path / f"{name}.csv")
    views = {"covariates": ["age"], "rna": ["a", "b"]} | (
        {file: ["bmi"]} if file == "clinical" else {}
    )
    found = read_unlabelled([tmp_path], views)
    assert found.keys() == views.keys()
    assert found["covariates"]["age"].tolist() == pytest.approx(
        pd.read_csv(tmp_path / f"{file}.csv")["age"].tolist()
    )


def test_numbered_features_in_rows_are_found_at_prediction(tmp_path):
    values = np.random.default_rng(0).normal(size=(3, 10))
    pd.DataFrame(values, [1, 2, 3]).add_prefix("s").to_csv(tmp_path / "modules.csv")
    found = read_unlabelled([tmp_path], {"modules": ["1", "2", "3"]})["modules"]
    np.testing.assert_allclose(found, values.T)
