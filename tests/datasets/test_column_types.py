"""One function types every column, and prediction keeps to the types of training."""

import datetime

import numpy as np
import pandas as pd
import pytest
from label_files import messages, read, write
from numpy.testing import assert_allclose, assert_array_equal

import mtmkl
from mtmkl import AutoMKLClassifier, InputError
from mtmkl.datasets.column_types import typed

NAN = np.nan
DAY = (datetime.date(2021, 3, 1) - datetime.date(1970, 1, 1)).days


def column(*cells):
    return np.array(cells, object)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.5", "[Not Available]", ".", "#DIV/0!", "2"], [1.5, NAN, NAN, NAN, 2]),
        (["<0.05", "0.3", ">10", "≤ 2", "90+"], [0.05, 0.3, 10, 2, 90]),
        (["12%", "7.5 %", "0%"], [12, 7.5, 0]),
        (["$3", "$1,200.50", "-$4"], [3, 1200.5, -4]),
        (["1.234,5 €", "2,25 €", "1.000 €"], [1234.5, 2.25, 1000]),
        (["1 234.5", "−2.5", "1e-3", "1'000.25"], [1234.5, -2.5, 0.001, 1000.25]),
        (["(3.5)", "2.5-", "１.５"], [-3.5, -2.5, 1.5]),
        (["5 kg", "6.5kg", "7 kg"], [5, 6.5, 7]),
        (["1.5", "ND", "2.5", "ND", "ND", "3.5"], [1.5, NAN, 2.5, NAN, NAN, 3.5]),
        (["1", "2", "1", "2", "1", "refused"], [1, 2, 1, 2, 1, NAN]),
        (["41", "Unknown", "-", "63"], [41, NAN, NAN, 63]),
        (["TRUE", "false", ""], [1, 0, NAN]),
    ],
)
def test_numbers_as_people_write_them(cells, values):
    found = typed(column(*cells))
    assert found.type == "number"
    assert_allclose(found.values, values)


@pytest.mark.parametrize(
    "cells",
    [
        ["2021-03-01", "2021-03-14"],
        ["2021/03/01", "2021/03/14"],
        ["01.03.2021", "14.03.2021"],
        ["1/3/21", "14/3/21"],
        ["3/1/2021", "3/14/2021"],
        ["1 March 2021", "14 March 2021"],
        ["Mar 1, 2021", "Mar 14, 2021"],
        ["Monday, March 1st, 2021", "Sun Mar 14 00:00:00 2021"],
        ["2021年3月1日", "2021年3月14日"],
        ["01-Mar-21", "14MAR2021"],
        ["2021-03-01T00:00:00Z", "2021-03-14 01:00:00+01:00"],
    ],
)
def test_dates_in_the_usual_spellings(cells):
    found = typed(column(*cells, "NA"))
    assert found.type.endswith("date")
    assert_allclose(found.values, [DAY, DAY + 13, NAN])


@pytest.mark.parametrize(
    "cells",
    [
        ["none", "some", "all"],
        ["01", "02", "10"],
        ["1st", "2nd", "3rd"],
        ["1a", "1b", "2a", "2"],
        ["+", "-"],
        ["2", "4", "more"],
        ["may", "june"],
        ["10-19", "20-29"],
    ],
)
def test_levels_stay_levels(cells):
    found = typed(column(*cells * 4))
    assert (found.type, list(found.values)) == ("category", cells * 4)


def test_any_float_survives_either_decimal_mark():
    values = np.random.default_rng(0).normal(size=200) * 10.0 ** np.tile(range(-2, 8), 20)
    english = [f"{value:,.4f}" for value in values]
    for cells in (english, [cell.translate(str.maketrans(",.", ".,")) for cell in english]):
        assert_allclose(typed(column(*cells)).values, values, atol=1e-4)


def table(cells):
    rows = (f"s{row},{row % 7}.5,{cell},{'ab'[row % 2]}" for row, cell in enumerate(cells))
    return "\n".join(["id,x,odd,label", *rows])


def test_other_cells_among_numbers_are_counted_with_a_line(tmp_path):
    dataset = read(write(tmp_path / "t.csv", table(["1.5", "n.d.", "2.5", "--", "<1", "n.d."] * 2)))
    assert "line 3: the column 'odd' has 4 cells with no number: 'n.d.'" in messages(
        dataset, "warning"
    )
    assert all(told in messages(dataset, "notice") for told in ("2 missing values", "2 bounds"))


def test_a_date_that_reads_both_ways_is_refused_until_the_reading_says(tmp_path):
    path = write(tmp_path / "t.csv", table(["03/01/2021", "03/02/2021"] * 4))
    with pytest.raises(InputError, match=r"line 2: .*'03/01/2021'.*month-first date"):
        read(path)
    reading = write(
        tmp_path / "r.yaml", "files: {t.csv: {columns: {odd: {type: month-first date}}}}"
    )
    assert read(path, reading=reading).views["t"][:2, 1].tolist() == [DAY, DAY + 1]


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 300, 60), unit="D")
    X = pd.DataFrame({"seen": days.strftime("%m/%d/%Y"), "ward": rng.choice(["1", "2", "x"], 60)})
    X["dose"] = rng.choice(["1.5", "2.5", "<1", "4"], 60)
    return AutoMKLClassifier().fit(X, days.month > 5), X


def test_new_rows_get_the_types_of_training_from_frames_and_files(fitted, tmp_path):
    """Alone, these would be an ambiguous date, a number and a category."""
    estimator, _ = fitted
    new = pd.DataFrame({"seen": ["03/01/2021"] * 2, "ward": [2, 2], "dose": ["<1", "?"]})
    assert_array_equal(
        estimator._new_views(new)[0].values, [[DAY, 0, 1, 0, 1], [DAY, 0, 1, 0, NAN]]
    )
    estimator.save(model := tmp_path / "model.h5")
    new.to_csv(tmp_path / "new.csv", index=False)
    expected = estimator.predict_proba(new)
    assert_allclose(mtmkl.load(model).predict_proba(new), expected)
    for tables in (new, tmp_path / "new.csv"):
        assert_allclose(
            mtmkl.predict(model, tables=tables, probabilities=True), expected, atol=1e-6
        )


def test_dates_of_any_kind_are_the_same_days(fitted):
    estimator, X = fitted
    dates = pd.to_datetime(X["seen"], format="%m/%d/%Y")
    for same in (dates, dates.dt.date, dates.dt.strftime("%Y-%m-%d")):
        assert_allclose(
            estimator.decision_function(X.assign(seen=same)), estimator.decision_function(X)
        )


def test_a_column_in_no_view_need_not_come_again(fitted):
    _, X = fitted
    estimator = AutoMKLClassifier({"a": ["dose"]}).fit(X, X["dose"] == "4")
    assert_array_equal(estimator.predict(X[["dose"]]), X["dose"] == "4")
