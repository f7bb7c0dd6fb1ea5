import numpy as np
import pandas as pd
import pytest

from mtmkl.datasets.encoding import numeric_frame, training_frame
from mtmkl.errors import InputError

TRAINING = pd.DataFrame(
    {"age": [3, None, 5], "site": ["b", None, "a=1"], "grade": pd.Categorical([2, 1, 2])}
)
ENCODED = ["age", "site=a=1", "site=b", "grade=1", "grade=2"]


def test_text_and_categories_become_one_column_a_level():
    encoded = training_frame("X", TRAINING)[0]
    assert list(encoded) == ENCODED
    expected = [[3, 0, 1, 0, 1], [np.nan, np.nan, np.nan, 1, 0], [5, 1, 0, 0, 1]]
    np.testing.assert_array_equal(encoded, expected)


def test_new_rows_are_matched_by_name():
    new = pd.DataFrame({"grade": [1.0, None], "other": 0, "site": ["new", "b"], "age": [7, 8]})
    expected = [[7, 0, 0, 1, 0], [8, 0, 1, np.nan, np.nan]]
    with pytest.warns(UserWarning, match="'site' has 1 value that training never saw: 'new'"):
        np.testing.assert_array_equal(numeric_frame("X", new, ENCODED, {}), expected)
    new = new.assign(site="b")
    with pytest.raises(InputError, match="lacks the columns 'age'"):
        numeric_frame("X", new.drop(columns="age"), ENCODED, {})
    with pytest.raises(InputError, match="'age' must hold numbers"):
        numeric_frame("X", new.assign(age="old"), ENCODED, {})


def test_dates_and_durations_are_days():
    dates = pd.to_datetime(pd.Series(["1970-01-03", None]))
    frame = pd.DataFrame({"a": dates, "b": dates.dt.tz_localize("UTC"), "c": dates - dates[0]})
    np.testing.assert_array_equal(training_frame("X", frame)[0], [[2, 2, 0], [np.nan] * 3])
