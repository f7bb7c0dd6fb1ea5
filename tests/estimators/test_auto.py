"""The automatic estimators, as a user meets them."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LassoCV, RidgeCV
from sklearn.metrics import average_precision_score, balanced_accuracy_score, r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.utils.estimator_checks import check_estimator
from view_problems import VIEWS, blobs, with_people

from mtmkl import AutoMKLClassifier, AutoMKLRegressor
from mtmkl.errors import InputError


def held_out_score(model, X, y, n=200):
    return model.fit(X[:n], y[:n]).score(X[n:], y[n:])


def chances(X, y, n=200, **given):
    return AutoMKLClassifier(VIEWS).fit(X[:n], y[:n], **given).predict_proba(X[n:])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [AutoMKLClassifier, AutoMKLRegressor])
def test_estimator_checks(kind):
    check_estimator(kind())


def test_units_do_not_matter():
    X, y = blobs(0)
    assert_allclose(chances(X * np.repeat([1e-20, 1e20], 6), y), chances(X, y), atol=1e-3)
    assert_allclose(chances(X + 1e6, y), chances(X, y), atol=1e-3)
    assert_allclose(chances(X * 1e3 ** (np.arange(12) % 4), y), chances(X, y), atol=0.05)

    Y, units = np.c_[X[:, 0] + X[:, 1] ** 2 + y, X[:, 0] - y], np.array([1e-9, 1e9])
    plain, scaled = (
        AutoMKLRegressor(VIEWS).fit(X[:200], each[:200]).predict(X[200:])
        for each in (Y, (Y + 1e6) * units)
    )
    assert_allclose(scaled / units - 1e6, plain, atol=0.005)


def test_outliers_and_long_tails_cost_little():
    X, y = blobs(1, 800)
    wild_row, codes = X.copy(), X.copy()
    wild_row[0] = 1e9
    codes[np.random.default_rng(0).random(X.shape) < 0.01] = -9999
    clean = held_out_score(AutoMKLClassifier(VIEWS), X, y)
    for each in (wild_row, codes, np.exp(3 * X)):
        assert held_out_score(AutoMKLClassifier(VIEWS), each, y) > clean - 0.04


def test_sparse_counts_are_read_nearly_as_well_as_by_their_true_model():
    rng = np.random.default_rng(2)
    y, topics = rng.integers(3, size=500), rng.gamma(0.3, size=800) * rng.gamma(4, size=(3, 800))
    counts = rng.poisson(topics[y] * rng.lognormal(-3, 0.5, (500, 1)))
    best = held_out_score(MultinomialNB(alpha=0.3), counts, y)
    for X in (sparse.csr_matrix(counts), counts / counts.sum(axis=1, keepdims=True)):
        assert held_out_score(AutoMKLClassifier(), X, y) > best - 0.04 > 0.6


def test_categories_may_be_text_missing_or_new_and_the_model_survives_pickle():
    rng = np.random.default_rng(3)
    X = pd.DataFrame({"town": rng.choice(list("abcdef"), 400), "income": rng.lognormal(0, 2, 400)})
    X["ward"], X["id"] = pd.Categorical(rng.integers(4, size=400)), [f"p{at}" for at in range(400)]
    y = np.where(
        2.0 * X["town"].isin(["a", "d"]) - 2 * (X["ward"] == 2) + np.log(X["income"]) > 0,
        "yes",
        "no",
    )
    X.loc[::20, "town"], X.loc[399, "town"] = None, "unheard of"
    model = AutoMKLClassifier()
    assert held_out_score(model, X, y) > 0.9
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(copy.predict_proba(X[X.columns[::-1]]), model.predict_proba(X))


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_a_rare_class_is_found_and_a_single_sample_is_a_class():
    X, y = blobs(4, 2000, shares=(20, 10, 1), spread=1.2)
    y[0] = 3
    balanced, plain = (
        AutoMKLClassifier(VIEWS, balanced=each).fit(X[:300], y[:300]) for each in (True, False)
    )
    X, y = X[300:], y[300:]
    assert np.mean(balanced.predict(X[y == 2]) == 2) > 0.7
    assert balanced_accuracy_score(y, balanced.predict(X)) > 0.82
    assert plain.score(X, y) > balanced.score(X, y)
    assert_array_equal(plain.predict(X), balanced.predict_proba(X).argmax(axis=1))


@pytest.mark.parametrize("shares", [(9, 1), (6, 3, 1, 1)])
@pytest.mark.parametrize("spread", [0, 0.8])
@pytest.mark.parametrize("multilabel", [False, True])
def test_probabilities_are_calibrated(shares, spread, multilabel):
    X, y = blobs(5, 4300, shares, spread)
    truth = np.eye(len(shares), dtype=int)[y]
    found, truth = chances(X, truth if multilabel else y, 300).ravel(), truth[300:].ravel()
    misses = np.bincount((10 * found).astype(int), found - truth)
    assert abs(misses).sum() / len(found) < 0.035


def test_a_weight_is_as_many_copies_and_an_unknown_label_as_no_row():
    X, y = blobs(6, 160)
    weights, new = np.arange(120) % 3, X[120:]
    X, y, model = X[:120], y[:120], AutoMKLClassifier(VIEWS)
    weighted = model.fit(X, y, sample_weight=7 * weights).predict_proba(new)
    copied = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).predict_proba(new)
    assert_allclose(weighted, copied, atol=1e-6)

    names = np.array(list("abc"), object)[y]
    dropped = model.fit(X[weights > 0], names[weights > 0]).predict_proba(new)
    assert abs(dropped - weighted).max() > 0.01
    names[weights == 0] = None
    assert_allclose(model.fit(X, names).predict_proba(new), dropped)
    assert model.score(X, names) == np.mean((model.predict(X) == names)[weights > 0])


def test_whole_groups_are_left_out():
    X, y, groups = with_people(7)
    assert AutoMKLClassifier(VIEWS).fit(X, y).view_shares_["noise"] > 0.5
    model = AutoMKLClassifier(VIEWS).fit(X, y, groups=[f"person {each}" for each in groups])
    assert model.view_shares_["noise"] < 0.1


@pytest.mark.parametrize("given_kernels", [False, True])
def test_items_that_lack_a_view_are_used_and_predicted(given_kernels):
    X, y = blobs(8, 900, shares=[1] * 6, spread=1.4)
    views, lacks = [X[:, :3], X[:, 3:6]], np.arange(900) % 2 == 0
    parts = [rbf_kernel(each, gamma=0.1) for each in views] if given_kernels else views
    parts[0][lacks] = np.nan
    if given_kernels:
        parts[0][:, lacks] = np.nan

    def right(rows):
        model = AutoMKLClassifier(None if given_kernels else [slice(3), slice(3, 6)])
        known, new = (
            [K[each][:, rows] for K in parts] if given_kernels else np.hstack(parts)[each]
            for each in (rows, slice(100, None))
        )
        return model.fit(known, y[rows]).predict(new) == y[100:]

    everyone, complete = right(np.arange(100)), right(np.flatnonzero(~lacks[:100]))
    assert everyone[~lacks[100:]].mean() > 0.85
    assert everyone[lacks[100:]].mean() > 0.55  # three classes are alike there: at best 0.65
    assert everyone.mean() > complete.mean()


def test_a_view_with_nothing_in_it_gets_no_weight():
    X, y = blobs(9, 100)
    for filling in (np.nan, 0, 7):
        X[:, 6:] = filling
        assert AutoMKLClassifier(VIEWS).fit(X, y).view_shares_["noise"] < 1e-6


def test_given_kernels_have_names_and_can_be_cross_validated():
    X, y = blobs(10, 150)
    kernels = {name: 1e6 * rbf_kernel(X[:, columns]) for name, columns in VIEWS.items()}
    assert AutoMKLClassifier().fit(kernels, y).view_shares_["noise"] < 0.05
    stacked = np.dstack(list(kernels.values()))
    assert cross_val_score(AutoMKLClassifier("precomputed"), stacked, y, cv=3).mean() > 0.7


@pytest.mark.parametrize("noise", ["dense", "sparse"])
def test_a_wide_view_of_noise_gets_little_weight(noise):
    (X, y), rng = blobs(11, 150), np.random.default_rng(0)
    X = np.c_[
        X[:, :6], rng.normal(size=(150, 500)) if noise == "dense" else rng.poisson(0.02, (150, 500))
    ]
    assert AutoMKLClassifier([slice(6), slice(6, None)]).fit(X, y).view_shares_.iloc[1] < 0.05


@pytest.mark.parametrize(
    ("width", "target", "peer"),
    [
        (20, lambda X: X.sum(axis=1) / 4, RidgeCV(np.logspace(-2, 3))),
        (500, lambda X: X[:, :8].sum(axis=1) / 3, LassoCV(cv=3, eps=0.02)),
        (8, lambda X: np.sign(X[:, 0]) + np.sin(4 * X[:, 1]), HistGradientBoostingRegressor()),
        (20, lambda X: X[:, 0] * X[:, 1], HistGradientBoostingRegressor()),
    ],
    ids=["all columns", "a few of many", "a step and a wave", "a product"],
)
def test_regression_keeps_up_with_the_peer_that_suits_the_target(width, target, peer):
    rng = np.random.default_rng(12)
    X = rng.normal(size=(700, width))
    y = target(X) + 0.3 * rng.normal(size=700)
    assert held_out_score(AutoMKLRegressor(), X, y) > held_out_score(peer, X, y) - 0.03


@pytest.mark.parametrize("kind", [AutoMKLClassifier, AutoMKLRegressor])
def test_a_target_with_many_missing_values_is_helped_by_a_related_one(kind):
    rng = np.random.default_rng(13)
    X = rng.normal(size=(900, 25))
    truth = X.sum(axis=1, keepdims=True) / 5 + 0.3 * rng.normal(size=(900, 2))
    truth = truth if kind is AutoMKLRegressor else 1.0 * (truth > 0)
    Y = truth[:300].copy()
    Y[45:, 1] = np.nan
    scores = []
    for second_stage in (False, True):
        model = kind(second_stage=second_stage).fit(X[:300], Y)
        predict, rate = (
            (model.predict, r2_score)
            if kind is AutoMKLRegressor
            else (model.predict_proba, average_precision_score)
        )
        scores.append(rate(truth[300:, 1], predict(X[300:])[:, 1]))
    assert scores[1] > scores[0] + 0.05
    assert 0.8 < model.score(X[:300], Y) <= 1


def test_the_second_stage_leaves_targets_of_noise_alone():
    X, Y = np.random.default_rng(0).normal(size=(2, 80, 200))
    first, second = (
        AutoMKLRegressor(second_stage=wanted).fit(X[:60, :5], Y[:60]).predict(X[60:, :5])
        for wanted in (False, True)
    )
    assert (first - second).std() < 0.03


def test_copies_of_a_target_are_no_more_evidence_than_one():
    X, y = np.random.default_rng(1).normal(size=(2, 120, 12))
    y, model = X[:100, :1] + y[:100, :1], AutoMKLRegressor(VIEWS, second_stage=False)
    two, twenty = (model.fit(X[:100], y.repeat(k, axis=1)).view_shares_ for k in (2, 20))
    assert_allclose(two, twenty, atol=1e-3)


def test_an_exact_target_does_not_make_a_noisy_one_overfit():
    rng = np.random.default_rng(15)
    X = rng.normal(size=(600, 5))
    Y = np.c_[X[:, 0] + X[:, 1] ** 2, X[:, 2] + rng.normal(size=600)]
    predicted = AutoMKLRegressor().fit(X[:200], Y[:200]).predict(X[200:])
    exact, noisy = r2_score(Y[200:], predicted, multioutput="raw_values")
    assert exact > 0.99 and noisy > r2_score(Y[200:, 1], X[200:, 2]) - 0.1


def test_bad_input_is_named():
    X, y = blobs(14, 30)
    kernel = rbf_kernel(X)
    kernel[3, 4] = kernel[4, 3] = np.nan
    for message, arguments in {
        "holds infinity": (np.where(X > 2, np.inf, X), y),
        "row 3, column 4": ([kernel], y),
        "side by side": ([X, X], y),
        "Column 1 of y is unknown": (X, np.c_[y > 0, y * np.nan]),
        "Only one class": (X, y, y == 0),
        "groups must name": (X, y, None, y[1:]),
    }.items():
        with pytest.raises(InputError, match=message):
            AutoMKLClassifier().fit(*arguments)
    with pytest.raises(InputError, match="must hold numbers"):
        AutoMKLRegressor().fit(X, ["high", "low"] * 15)


def test_the_example_of_the_manual_holds():
    page = (Path(__file__).parents[2] / "docs" / "auto.md").read_text(encoding="utf-8")
    exec(page.split("```python")[1].split("```")[0], {})


def test_an_outlier_that_a_like_column_contradicts_is_not_extrapolated():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 2, (200, 1)) + 0.02 * rng.normal(size=(200, 2))
    model = AutoMKLRegressor().fit(X, X.sum(axis=1))
    with pytest.warns(UserWarning, match="far outside"):
        misprint, extreme = model.predict(np.array([[1.5, 9], [9, 9]]))
    assert misprint == pytest.approx(3, abs=0.1) and extreme > 6
