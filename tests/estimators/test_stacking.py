"""Beyond the switch, the automatic estimators average the landmarks' fit with an exact one."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from mtmkl import AutoMKLClassifier, AutoMKLRegressor, AutoMKLSurvival, load
from mtmkl.evaluation.tasks import Regression
from mtmkl.kernels.views import Table
from mtmkl.methods import registry
from mtmkl.methods.auto import kernel_weights, learnt_kernels
from mtmkl.methods.auto.nystroem import Basis, ridge_targets
from mtmkl.methods.auto.stacking import _least_squares_mix
from mtmkl.methods.training import Settings, TrainingSet

SWITCH, LANDMARKS, NEW = 350, 25, slice(-1000, None)


@pytest.fixture(autouse=True)
def small_switch(monkeypatch):
    monkeypatch.setattr(registry, "EXACT_SAMPLES", SWITCH)
    monkeypatch.setattr(registry, "LANDMARKS", LANDMARKS)
    # Neither is at stake here, and both are slow.
    monkeypatch.setattr(learnt_kernels, "METRIC_SAMPLES", np.inf)
    monkeypatch.setattr(kernel_weights, "SUBSAMPLE_BYTES", 4e6)


def ripples(rows, seed=0):
    """Too fine for so few landmarks."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, 2))
    return X, np.sin(6 * X[:, 0] + 3 * X[:, 1] ** 2) * np.cos(5 * X[:, 1]) + rng.normal(
        0, 0.05, rows
    )


def quality(task, X, y, rows, landmarks="auto"):
    if task == "regression":
        model = AutoMKLRegressor(landmarks=landmarks).fit(X[:rows], y[:rows])
        return r2_score(y[NEW], model.predict(X[NEW]))
    if task == "multiclass":
        y = np.digitize(y, [-0.25, 0.25])
        return AutoMKLClassifier(landmarks=landmarks).fit(X[:rows], y[:rows]).score(X[NEW], y[NEW])
    if task == "survival":
        times = np.exp(-4 * y) * np.random.default_rng(0).exponential(size=len(y))
        y = np.rec.fromarrays([times < 5, times.clip(None, 5)], names="event,time")
        return AutoMKLSurvival(landmarks=landmarks).fit(X[:rows], y[:rows]).score(X[NEW], y[NEW])
    labels = np.c_[y > 0.3, y < -0.3]
    given = np.where(np.arange(len(y))[:, None] % 7 == [0, 1], np.nan, labels)
    model = AutoMKLClassifier(landmarks=landmarks).fit(X[:rows], given[:rows])
    return roc_auc_score(labels[NEW], model.predict_proba(X[NEW]))


@pytest.mark.parametrize("task", ["regression", "multiclass", "multilabel", "survival"])
def test_more_rows_give_no_worse_model(task):
    X, y = ripples(2500)
    at_the_switch = quality(task, X, y, SWITCH)
    assert quality(task, X, y, 1500, LANDMARKS) < at_the_switch - 0.04
    for rows in (SWITCH + 1, 1500):
        assert quality(task, X, y, rows) > at_the_switch - 0.015


def test_it_is_saved_with_both_fits(tmp_path):
    X, y = ripples(1600)
    model = AutoMKLRegressor().fit(X[:600], y[:600])
    model.save(tmp_path / "model.h5")
    assert model._model.coefficients.shape == (1, LANDMARKS + SWITCH)
    np.testing.assert_array_equal(load(tmp_path / "model.h5").predict(X), model.predict(X))


def test_an_exact_fit_that_adds_nothing_is_not_kept():
    X, _ = ripples(5000)
    y = X[:, 0] + np.random.default_rng(1).normal(0, 0.3, len(X))
    assert AutoMKLRegressor().fit(X, y)._model.coefficients.shape == (1, LANDMARKS)


def test_scores_earn_no_weight_by_being_better_calibrated():
    rng = np.random.default_rng(0)
    signal, blur, noise = rng.normal(size=(3, 5000, 1))
    mix = partial(_least_squares_mix, is_shared=False, targets=signal + noise, costs=np.ones(5000))
    (weights, gain), _ = mix(0.3 * signal + 1, signal + 0.3 * blur)
    assert weights == gain == 0
    # Two equally good, independent estimates deserve the same weight.
    (weights, gain), _ = mix(signal + blur, signal + rng.normal(size=signal.shape))
    assert weights == pytest.approx(0.5, abs=0.05) and gain == pytest.approx(1 / 9, abs=0.03)


def test_few_groups_with_missing_labels_need_no_exact_fit():
    X, y = ripples(1000)
    labels = np.where(np.arange(1000)[:, None] % 7 == [0, 1], np.nan, np.c_[y > 0.3, y < -0.3])
    for count in (10, 500):
        model = AutoMKLClassifier().fit(X, labels, groups=np.arange(1000) % count)
        assert (model._model.coefficients.shape[1] > LANDMARKS) == (count == 500)


def test_a_target_that_the_subsample_lacks_keeps_its_own_fit():
    X, y = ripples(4000)
    both = np.c_[y, 1000 + X[:, 0]]
    given = both[:3000].copy()
    given[12:, 1] = np.nan
    model = AutoMKLRegressor(second_stage=False).fit(X[:3000], given)
    scores = r2_score(both[NEW], model.predict(X[NEW]), multioutput="raw_values")
    assert scores[0] > 0.85 and scores[1] > 0


@pytest.mark.parametrize("size", [1, 4])
def test_the_held_out_scores_owe_nothing_to_a_rows_own_group(size):
    """A group's rows are copies, so a fit that sees one of them follows it."""
    (X, y), groups = ripples(1200 // size), np.arange(1200) // size
    settings = Settings(landmarks=LANDMARKS, exact_samples=SWITCH)
    views = [Table("", X[groups])]
    training = TrainingSet(views, y[groups, None], Regression(), groups, settings=settings)
    basis = Basis.learn(training, False)

    def scores(targets):
        own = replace(training, y=targets)
        fitted = basis.fitted(basis.solve(own, ridge_targets(own)), own)
        return np.hstack([fitted.held_out, fitted.model.score(views)])

    before, moves = scores(training.y), []
    assert r2_score(training.y, before[:, 0]) > 0.6
    for group in range(12):
        after = scores(training.y + 0.3 * (groups == group)[:, None])
        moves.append(abs(after - before)[groups == group].max(axis=0))
    held_out, seen = np.max(moves, axis=0)
    assert held_out < 0.01 and seen > 0.05
