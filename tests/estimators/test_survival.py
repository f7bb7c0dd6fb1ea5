"""Survival, against scikit-survival."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sksurv import metrics
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.linear_model.coxph import BreslowEstimator
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv

import mtmkl
from mtmkl import AutoMKLSurvival, InputError, cross_evaluate, view_importance
from mtmkl.evaluation import survival
from mtmkl.evaluation.tasks import Survival
from mtmkl.methods.auto import reweighting
from mtmkl.methods.auto.exact import fit_task
from mtmkl.methods.training import TrainingSet

VIEWS = {"signal": slice(0, 3), "noise": slice(3, 6)}


def times_of(risks, seed=0):
    """Whole numbers, so that there are many ties, also at 0 and between events and censoring."""
    rng = np.random.default_rng([1, seed])
    event, censoring = rng.exponential(20 * np.exp(-risks)), rng.exponential(40, len(risks))
    return Surv.from_arrays(event < censoring, np.minimum(event, censoring).round())


def problem(n, seed=0, bend=0):
    X = np.random.default_rng(seed).normal(size=(n, 6))
    risks = X[:, 0] - 0.5 * X[:, 1] + bend * np.abs(X[:, 2])
    return X, times_of(risks, seed), risks


def signed(y):
    return np.where(y["event"], y["time"], -np.maximum(y["time"], 1e-300))


@pytest.mark.parametrize("seed", range(3))
def test_the_measures_are_scikit_survivals(seed):
    _, y, risks = problem(200, seed)
    risks, ours, (events, times) = risks.round(1), signed(y), (y["event"], y["time"])
    expected = metrics.concordance_index_censored(events, times, risks)[0]
    assert_allclose(Survival().score(ours[:, None], risks[:, None]), expected)

    at, estimate = kaplan_meier_estimator(events, times)
    assert_allclose(survival.at_times(survival.kaplan_meier(ours), at + 1e-9), estimate, atol=1e-12)

    horizons, breslow = survival.horizons(ours) + 1e-9, BreslowEstimator().fit(risks, events, times)
    hazard = survival.cumulative_hazard(ours, risks, np.ones(200))
    curves = survival.survival_at(hazard, risks, horizons)
    assert_allclose(curves, [own(horizons) for own in breslow.get_survival_function(risks)])
    expected = metrics.integrated_brier_score(y, y, curves, horizons)
    assert_allclose(survival.integrated_brier_score(ours, curves, horizons), expected, rtol=0.005)


def test_on_a_linear_kernel_the_fit_is_a_penalised_cox_model(monkeypatch):
    monkeypatch.setattr(reweighting, "TOL", 1e-6)
    X, y, _ = problem(150)
    fit = fit_task(X @ X.T, 20, TrainingSet([], signed(y)[:, None], Survival()))
    expected = CoxPHSurvivalAnalysis(20 * y["event"].mean(), tol=1e-14).fit(X, y).coef_
    assert_allclose(fit.coefficients[0] @ X, expected, atol=1e-4)


@pytest.mark.parametrize("landmarks", [None, 100])
def test_it_is_level_with_cox_on_a_line_and_ahead_on_a_curve(landmarks):
    for bend, lead in (0, -0.012), (1.5, 0.03):
        X, y, _ = problem(2300, bend=bend)
        ours, cox = (
            model.fit(X[:300], y[:300]).score(X[300:], y[300:])
            for model in (AutoMKLSurvival(VIEWS, landmarks), CoxPHSurvivalAnalysis())
        )
        assert ours > cox + lead


def test_the_curves_are_calibrated_and_survive_saving(tmp_path):
    X, y, risks = problem(900)
    X[::3, 3:] = np.nan
    AutoMKLSurvival(VIEWS).fit(X[:600], y[:600]).save(tmp_path / "model.h5")
    model = mtmkl.load(tmp_path / "model.h5")
    functions = model.predict_survival_function(X[600:])
    truth = np.exp(-10.5 / 20 * np.exp(risks[600:]))
    assert np.abs([own(10) for own in functions] - truth).mean() < 0.06
    curves = model.predict_survival_function(X[600:], return_array=True)
    assert_allclose(curves[7], functions[7](model.unique_times_))
    assert_allclose(model.predict_cumulative_hazard_function(X[600:])[7].y, -np.log(curves[7]))
    with pytest.raises(InputError, match="the last in training"):
        functions[0](1e6)


def test_y_may_be_a_frame_in_any_order_and_unit():
    X, y, _ = problem(120)
    expected = AutoMKLSurvival().fit(X, y).predict(X)
    frame = pd.DataFrame({"months": y["time"] / 30, "dead": 1 * y["event"]})
    for given in frame, frame[["dead", "months"]], frame.to_numpy():
        assert_allclose(AutoMKLSurvival().fit(X, given).predict(X), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("time", "event", "message"),
    [
        ([-1, *range(19)], [0, 1] * 10, "row 1: the time -1 in 'time' is negative"),
        (range(20), [1, 2] * 10, "row 2: '2' in the event column 'event' is neither"),
        (range(20), [0] * 20, "no event"),
    ],
)
def test_a_bad_outcome_is_refused(time, event, message):
    with pytest.raises(InputError, match=message):
        AutoMKLSurvival().fit(problem(20)[0], pd.DataFrame({"time": time, "event": event}))


def test_times_without_events_are_refused():
    with pytest.raises(InputError, match="an event and a time for each of the 20 rows"):
        AutoMKLSurvival().fit(problem(20)[0], np.arange(20))


def test_the_headline_can_be_recomputed_and_the_views_are_ranked():
    X, y, _ = problem(200)
    found, peer = (
        cross_evaluate(own, X, y) for own in (AutoMKLSurvival(), CoxPHSurvivalAnalysis())
    )
    rows = found.predictions
    again = metrics.concordance_index_censored(
        rows["event"] == 1, rows["truth"], rows["prediction"]
    )
    assert found.score == pytest.approx(again[0], abs=1e-4)
    assert found.beats_chance and found.low < peer.score < found.high
    assert list(view_importance(AutoMKLSurvival(VIEWS), X, y)["matters"]) == [True, False]


def test_groups_are_held_out_whole():
    rng, groups = np.random.default_rng(0), np.arange(200) // 5
    X = rng.normal(size=(40, 6))[groups] + 0.5 * rng.normal(size=(200, 6))
    y = times_of(2 * rng.normal(size=40)[groups])
    assert not cross_evaluate(AutoMKLSurvival(), X, y, groups=groups).beats_chance
