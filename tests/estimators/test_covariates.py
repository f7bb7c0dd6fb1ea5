"""Covariates are always in the model, and a view is judged by what it adds to them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

import mtmkl
from mtmkl import AutoMKLClassifier, AutoMKLRegressor, AutoMKLSurvival, InputError, cross_evaluate


def noise_and_age(n):
    rng = np.random.default_rng(0)
    return rng, pd.DataFrame(rng.normal(size=(n, 100))).add_prefix("g").assign(
        age=rng.normal(60, 9, n)
    )


def slope(model, X):
    return np.mean(model.predict(X.assign(age=X["age"] + 1)) - model.predict(X), axis=0)


@pytest.mark.parametrize("landmarks", [None, 60])
def test_a_weak_covariate_is_not_shrunk(landmarks):
    rng, X = noise_and_age(200)
    y = 0.02 * X["age"] + rng.normal(size=200)
    times = Surv.from_arrays(rng.random(200) < 0.7, rng.exponential(np.exp(-0.02 * X["age"])))
    for kind, peer, own in (
        (AutoMKLRegressor, LinearRegression(), y),
        (AutoMKLSurvival, CoxPHSurvivalAnalysis(), times),
    ):
        (expected,) = peer.fit(X[["age"]], own).coef_
        kept = kind(landmarks=landmarks, covariates=["age"]).fit(X, own)
        assert slope(kept, X) == pytest.approx(expected, rel=0.2)
        assert slope(kind(landmarks=landmarks).fit(X, own), X) < 0.7 * expected


def test_they_leave_their_views_and_are_saved(tmp_path):
    rng, X = noise_and_age(100)
    X["stage"] = rng.choice(["I", "II", "III"], 100)
    y = np.c_[X["age"] > 60, X["stage"] == "II"]
    views = {"genes": slice(0, 100), "clinic": ["age", "stage"]}
    model = AutoMKLClassifier(views, covariates=["age", "stage"]).fit(X, y)
    assert list(model.view_shares_.index) == ["covariates", "genes"]
    model.save(tmp_path / "model.h5")
    assert_allclose(
        mtmkl.predict(tmp_path / "model.h5", tables=X, probabilities=True),
        model.predict_proba(X),
        atol=1e-6,
    )


def test_an_echo_adds_nothing_even_to_a_curved_effect():
    rng = np.random.default_rng(0)
    age, extra = rng.normal(size=(2, 200))
    X = np.c_[age, age**2, extra] + [0, 0.1, 0] * rng.normal(size=(200, 3))
    y = age**2 + extra + 0.7 * rng.normal(size=200)
    found = cross_evaluate(AutoMKLRegressor({"echo": [1], "extra": [2]}, covariates=[0]), X, y)
    gains = found.added_value.set_index("view")
    assert list(gains["gain_low"] > 0) == [False, True]
    assert gains["gain_low"]["extra"] < 1 / 3.5 < gains["gain_high"]["extra"]  # its share of var y


def test_bad_covariates_are_refused():
    _, X = noise_and_age(30)
    with pytest.raises(InputError, match="'sex'"):
        AutoMKLRegressor(covariates=["sex"]).fit(X, X["age"])
    with pytest.raises(InputError, match="X holds kernels"):
        AutoMKLRegressor(covariates=[0]).fit([np.eye(30)], X["age"])
