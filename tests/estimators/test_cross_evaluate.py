"""One score, from predictions that a reader can check, and no claim that rests on a leak."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from mtmkl import AutoMKLClassifier, AutoMKLRegressor, InputError, cross_evaluate
from mtmkl.evaluation import average_precision

pytestmark = pytest.mark.filterwarnings("ignore:Left out", "ignore:.*training range")


def frame(values, **others):
    return pd.DataFrame(values).add_prefix("x").assign(**others)


def cases(signal, rows=120, cases=50):
    rng, is_case = np.random.default_rng(0), np.arange(rows) < cases
    values = rng.normal(size=(rows, 4))
    values[:, 0] += signal * is_case
    return frame(values), pd.Series(np.where(is_case, "ill", "well"))


def wide(found, column):
    return found.predictions.pivot(index="item", columns="class", values=column).astype(float)


@pytest.mark.parametrize(
    "estimator",
    [AutoMKLClassifier(), AutoMKLClassifier(balanced=False), LogisticRegression(), SVC()],
)
def test_scikit_learn_gets_the_same_figures_from_the_predictions(estimator):
    X, y = cases(1.5)
    found = cross_evaluate(estimator, X, y)
    truth, predicted, chance = (
        wide(found, key)["ill"] for key in ("truth", "predicted", "prediction")
    )
    assert list(truth) == list(y == "ill")
    assert found.score == pytest.approx(metrics.balanced_accuracy_score(truth, predicted))
    assert found.auc == pytest.approx(metrics.roc_auc_score(truth, chance))
    assert found.sensitivity == pytest.approx(metrics.recall_score(truth, predicted))
    assert found.specificity == pytest.approx(metrics.recall_score(1 - truth, 1 - predicted))
    assert 0.5 < found.low < found.score < found.high < 0.9
    assert found.beats_chance and not hasattr(estimator, "classes_")


def test_several_labels_and_numbers_with_some_unknown():
    X, _ = cases(0)
    hidden = X[["x0", "x1"]] + np.random.default_rng(1).normal(size=(120, 2))
    hidden.iloc[:10], hidden.iloc[10:20, 0] = np.nan, np.nan
    found = cross_evaluate(AutoMKLRegressor(), X, hidden)
    pairs = [own.dropna() for _, own in found.predictions.groupby("class")]
    assert [own["item"].min() for own in pairs] == [20, 10]
    r2 = np.mean([metrics.r2_score(own["truth"], own["prediction"]) for own in pairs])
    assert found.score == pytest.approx(r2) and r2 > 0.3

    found = cross_evaluate(AutoMKLClassifier(), X, (hidden > 0).astype(float).where(hidden.notna()))
    pairs = [own.dropna() for _, own in found.predictions.groupby("class")]
    aps = [average_precision(2 * own["truth"].astype(int) - 1, own["prediction"]) for own in pairs]
    assert found.score == pytest.approx(np.mean(aps))


def test_no_choice_is_made_outside_the_folds():
    rng = np.random.default_rng(0)
    found = cross_evaluate(AutoMKLClassifier(), rng.normal(size=(50, 2000)), np.arange(50) % 2)
    assert found.score < 0.65 and not found.beats_chance


@pytest.mark.parametrize("signal", [0, 10])
@pytest.mark.parametrize("dated_by", ["column", "index", "argument", "nothing"])
def test_series_that_drift(signal, dated_by):
    rng, dates = np.random.default_rng(0), pd.date_range("2024-01-01", periods=200)
    series, driver = rng.normal(size=(200, 8)).cumsum(axis=0), rng.normal(size=200)
    X, y = frame(series[:, 1:], driver=driver), series[:, 0] + signal * driver
    X = {"column": X.assign(date=dates), "index": X.set_axis(dates), "argument": X}.get(dated_by, X)
    order = dates if dated_by == "argument" else "auto"
    found = cross_evaluate(AutoMKLRegressor(), X, y, order=order)
    assert found.beats_chance == bool(signal)
    assert len(found.predictions) == 120 or (signal and dated_by == "nothing")
    assert signal or cross_evaluate(AutoMKLRegressor(), X, y, order=None).score > 0.7


def test_two_dates_are_ambiguous():
    X, y = cases(0)
    dates = pd.date_range("2024-01-01", periods=120)
    with pytest.raises(InputError, match="order=None"):
        cross_evaluate(AutoMKLClassifier(), X.assign(a=dates, b=dates[::-1]), y)


def test_classes_that_came_one_after_the_other_prove_nothing():
    X, y = cases(0, cases=70)
    found = cross_evaluate(AutoMKLClassifier(), X, y, order=np.arange(120))
    assert not found.beats_chance


@pytest.mark.parametrize(
    "estimator", [AutoMKLRegressor(), RandomForestRegressor(20, random_state=0)]
)
def test_a_repeated_id_is_a_group(estimator):
    rng, person = np.random.default_rng(0), np.arange(120) // 4
    values = rng.normal(size=(30, 5))[person] + rng.normal(0, 0.6, (120, 5))
    X, y = frame(values, participant=[f"P{own}" for own in person]), rng.normal(size=30)[person]
    found = cross_evaluate(estimator, X, y)
    assert found.score < 0.2 and not found.beats_chance
    assert found.score == cross_evaluate(estimator, frame(values), y, groups=person).score


@pytest.mark.parametrize("signal", [0, 2])
@pytest.mark.parametrize("leak", ["counter", "one class", "mostly one class"])
def test_a_leak_is_no_skill_and_hides_none(leak, signal):
    (X, y), rng = cases(signal), np.random.default_rng(1)
    is_filled = (y == "ill") ^ (rng.random(120) < (0.15 if leak == "mostly one class" else 0))
    extra = (
        1001 + np.arange(120) if leak == "counter" else np.where(is_filled, rng.random(120), np.nan)
    )
    found = cross_evaluate(AutoMKLClassifier(), X.assign(extra=extra), y)
    assert found.beats_chance == bool(signal)
    assert [own["column"] for own in found.confounders] == ["extra"] * (leak != "counter")
    assert signal or leak == "mostly one class" or found.score < 0.62


def test_eight_cases_that_are_all_found_beat_chance_and_are_no_proof_of_perfection():
    found = cross_evaluate(AutoMKLClassifier(), *cases(8, rows=200, cases=8))
    assert found.score == 1 and 0.7 < found.low < 0.9 and found.beats_chance


def test_a_precomputed_kernel():
    X, y = cases(2)
    kernel = X.to_numpy() @ X.to_numpy().T
    expected = cross_evaluate(SVC(kernel="linear"), X, y).score
    assert cross_evaluate(SVC(kernel="precomputed"), kernel, y).score == pytest.approx(expected)
    assert cross_evaluate(AutoMKLClassifier(), {"k": kernel}, y).beats_chance
