"""The automatic estimators on landmarks."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import zscore
from sklearn.metrics import log_loss, r2_score, roc_auc_score

from mtmkl import AutoMKLClassifier, AutoMKLRegressor, load
from mtmkl.errors import InputError
from mtmkl.evaluation.tasks import Multilabel
from mtmkl.kernels.views import Table
from mtmkl.methods import registry
from mtmkl.methods.auto.method import Auto
from mtmkl.methods.training import Settings, TrainingSet
from mtmkl.solvers.landmark_ridge import Whitening

VIEWS = {"curved": slice(0, 3), "straight": slice(3, 6), "noise": slice(6, 9)}


def made_up(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 9))
    signals = np.column_stack([X[:, 0] * X[:, 1] + X[:, 3], np.sin(2 * X[:, 2]) - X[:, 4], X[:, 5]])
    return X, signals + 0.2 * rng.normal(size=signals.shape)


@pytest.mark.parametrize("task", ["multiclass", "multilabel", "regression"])
def test_with_every_sample_a_landmark_it_is_the_exact_method(task):
    (X, y), rng = made_up(400), np.random.default_rng(1)
    X[rng.random(400) < 0.15, 3:6] = X[rng.random(X.shape) < 0.03] = np.nan
    y = {"multiclass": y.argmax(axis=1), "regression": y[:, 0]}.get(
        task, np.where(rng.random(y.shape) < 0.2, np.nan, y > 0)
    )
    make, scores = AutoMKLClassifier, "decision_function"
    if task == "regression":
        make, scores = AutoMKLRegressor, "predict"
    fits = [make(VIEWS, count, second_stage=False).fit(X[:250], y[:250]) for count in (250, None)]
    assert fits[0].landmarks_ >= 249 and fits[1].landmarks_ is None  # a row may have no label
    np.testing.assert_allclose(fits[0].view_shares_, fits[1].view_shares_, atol=1e-6)
    ours, exact = (getattr(fit, scores)(X[250:]).reshape(150, -1) for fit in fits)
    if task != "regression":
        # A classifier's link comes from held-out scores: of four folds here, of single rows there.
        slopes = ours.std(axis=0) / exact.std(axis=0)
        np.testing.assert_allclose(slopes, slopes[0] if task == "multiclass" else 1, rtol=0.15)
        np.testing.assert_allclose(slopes, 1, rtol=0.25)
        np.testing.assert_allclose(ours.mean(axis=0), exact.mean(axis=0), atol=0.5)
        ours, exact = zscore(ours), zscore(exact)
    np.testing.assert_allclose(ours, exact, atol=0.01)


@pytest.mark.parametrize("make", [AutoMKLClassifier, AutoMKLRegressor])
def test_word_counts_lose_nothing_on_few_landmarks_and_can_be_saved(make, tmp_path):
    rng = np.random.default_rng(0)
    X = sparse.random_array((1600, 500), density=0.03, format="csr", rng=0).ceil()
    signals = X @ rng.normal(size=(500, 3)) + rng.normal(size=(1600, 3))
    y = signals.argmax(axis=1) if make is AutoMKLClassifier else 1e9 * signals
    few, exact = (make(landmarks=count).fit(X[:1000], y[:1000]) for count in (60, None))
    assert few.score(X[1000:], y[1000:]) > exact.score(X[1000:], y[1000:]) - 0.03 > 0.55
    few.save(tmp_path / "model.h5")
    np.testing.assert_array_equal(load(tmp_path / "model.h5").predict(X), few.predict(X))


def test_many_rows_take_landmarks_by_themselves_and_no_square_array(monkeypatch):
    monkeypatch.setattr(registry, "LANDMARKS", 200)
    monkeypatch.setattr(registry, "EXACT_SAMPLES", 1000)
    X, y = made_up(31_000)
    tracemalloc.start()
    model = AutoMKLRegressor(VIEWS).fit(X[1000:], y[1000:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.landmarks_ == 200
    assert peak < 30_000**2 / 2  # an eighth of one float32 kernel
    assert model.view_shares_["noise"] < 0.02
    saved = pickle.dumps(model)
    assert len(saved) < X.nbytes / 4
    assert r2_score(y[:1000], pickle.loads(saved).predict(X[:1000])) > 0.93


def test_a_small_memory_switches_sooner():
    assert registry.landmark_count("auto", 8000, False, memory=1e10) is None
    assert registry.landmark_count("auto", 8000, False, memory=1e9) == registry.LANDMARKS


def test_groups_keep_the_probabilities_honest():
    """Each person's rows are alike and have one label, which nothing foretells for a new person."""
    rng, groups = np.random.default_rng(0), np.arange(6000) // 50
    X = rng.normal(size=(120, 9))[groups] + 0.1 * rng.normal(size=(6000, 9))
    y, seen = rng.integers(2, size=120)[groups], groups < 40
    told, untold = (
        log_loss(
            y[~seen],
            AutoMKLClassifier(landmarks=100)
            .fit(X[seen], y[seen], groups=given)
            .predict_proba(X[~seen]),
        )
        for given in (groups[seen], None)
    )
    assert max(told, untold) < 0.8  # untold, they are near-duplicates


def test_the_second_stage_helps_a_target_that_is_rarely_known():
    X, y = made_up(4000)
    y[:, 2] = y[:, 0] - y[:, 1]
    given = y[:3000].copy()
    given[50:, 2] = np.nan
    fits = (
        AutoMKLRegressor(VIEWS, 150, second_stage=wanted).fit(X[:3000], given)
        for wanted in (False, True)
    )
    without, with_it = (r2_score(y[3000:, 2], fit.predict(X[3000:])[:, 2]) for fit in fits)
    assert 1 - with_it < 0.9 * (1 - without)


@pytest.mark.parametrize("wrong", [0, 1, -5, 2.5, True, "many", [3]])
def test_a_wrong_count_is_named(wrong):
    with pytest.raises(InputError, match="landmarks must be"):
        AutoMKLRegressor(landmarks=wrong).fit(*made_up(20))


def test_few_landmarks_mask_no_class_that_lies_between_others():
    y = np.arange(1800) % 36
    X = np.c_[y // 6, y % 6] + 0.15 * np.random.default_rng(0).normal(size=(1800, 2))
    model = AutoMKLClassifier(landmarks=5).fit(X[:1200], y[:1200])
    assert model.score(X[1200:], y[1200:]) > 0.94  # least squares alone has 0.88


def test_one_long_recording_does_not_outvote_many_short_ones():
    """Forty people have a label where the first column is high, and one where it is low."""
    rng, groups = np.random.default_rng(0), np.r_[np.arange(1000) // 25, np.full(2000, 40)]
    X = rng.normal(size=(3000, 3))
    y = 1.0 * np.c_[np.where(groups < 40, 1, -1) * X[:, 0] > 0, X[:, 1] > 0]
    y[rng.random(y.shape) < 0.1] = np.nan
    signs = np.nan_to_num(2 * y - 1).astype(np.int8)
    training = TrainingSet(
        [Table("", X)], signs, Multilabel(), groups, settings=Settings(landmarks=30)
    )
    scores = Auto().fit(training, {}).score([Table("", X[:1000])])
    assert roc_auc_score(X[:1000, 0] > 0, scores[:, 0]) > 0.9


def test_a_useless_view_is_dropped_and_so_costs_no_time():
    X, y = made_up(2000)
    y = y[:, 0] + np.random.default_rng(0).normal(size=2000)
    assert AutoMKLRegressor(VIEWS, 100).fit(X, y).view_shares_["noise"] == 0


def test_the_landmarks_own_rows_are_like_those_of_new_samples(monkeypatch):
    """In many dimensions a narrow kernel is far higher at a landmark itself than anywhere else."""
    rng = np.random.default_rng(0)
    look = rng.integers(40, size=4000)
    X, y = rng.normal(size=(40, 30))[look] + 1.6 * rng.normal(size=(4000, 30)), look % 4

    def accuracy():
        return AutoMKLClassifier(landmarks=150).fit(X[:390], y[:390]).score(X[390:], y[390:])

    corrected = accuracy()
    monkeypatch.setattr(Whitening, "private_variances", lambda *_: np.zeros(1))
    assert corrected > accuracy() + 0.01


def test_a_landmark_that_the_others_span_has_no_private_variance():
    points = np.random.default_rng(0).normal(size=(30, 5)) / 2
    points[1:, 0] = 0
    kernel = points @ points.T
    found = Whitening.of(kernel).private_variances(kernel)
    np.testing.assert_allclose(found, np.r_[points[0, 0] ** 2, np.zeros(29)], atol=1e-3)
