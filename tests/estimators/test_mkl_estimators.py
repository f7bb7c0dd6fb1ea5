"""MKLClassifier and MKLRegressor: labels, weights, and agreement with other solvers."""

import numpy as np
import pandas as pd
import pytest
from mkl_problems import make_multilabel, make_problem, solve_primal
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from mtmkl import InputError, MKLClassifier, MKLRegressor

KERNELS, TARGET, SIGNS = make_problem(0, n=60)
THREE = np.array(["NA", "猫", "007"])[np.digitize(TARGET, [-0.5, 0.5])]
EXACT = {"normalize": False, "tol": 1e-9}


@pytest.mark.parametrize("class_weight", [None, "balanced", {1: 3, -1: 0.5}])
def test_class_weights_mean_what_they_mean_to_libsvm(class_weight):
    ours = MKLClassifier(p=np.inf, class_weight=class_weight, **EXACT).fit(KERNELS, SIGNS)
    libsvm = SVC(kernel="precomputed", class_weight=class_weight, tol=1e-8).fit(sum(KERNELS), SIGNS)
    assert_allclose(
        ours.decision_function(KERNELS), libsvm.decision_function(sum(KERNELS)), atol=1e-4
    )


def test_multiclass_is_one_against_the_rest():
    ours = MKLClassifier(p=np.inf, **EXACT).fit(KERNELS, THREE)
    libsvm = OneVsRestClassifier(SVC(kernel="precomputed", tol=1e-8)).fit(sum(KERNELS), THREE)
    assert_allclose(
        ours.decision_function(KERNELS), libsvm.decision_function(sum(KERNELS)), atol=1e-4
    )
    assert_array_equal(ours.predict(KERNELS), libsvm.predict(sum(KERNELS)))


def test_the_regressor_agrees_with_cvxpy():
    costs = np.linspace(0.5, 2, len(TARGET))
    ours = MKLRegressor(C=3, p=1.5, epsilon=0.2, **EXACT).fit(KERNELS, TARGET, costs)
    _, weights, scores = solve_primal(KERNELS, TARGET, 3, 1.5, costs, epsilon=0.2)
    assert_allclose(ours.weights_, weights, atol=1e-3)
    assert_allclose(ours.predict(KERNELS), scores[:, 0], atol=2e-3)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_regression_does_not_mind_the_units_or_offset_of_y(unit):
    plain = MKLRegressor(tol=1e-6).fit(KERNELS, TARGET).predict(KERNELS)
    scaled = MKLRegressor(C=unit, epsilon=0.1 * unit, tol=1e-6).fit(KERNELS, unit * (TARGET + 1000))
    assert_allclose(scaled.predict(KERNELS) / unit - 1000, plain, atol=1e-3)


@pytest.mark.parametrize(
    "y",
    [
        SIGNS > 0,
        np.where(SIGNS > 0, "yes", "no"),
        pd.Series(np.where(SIGNS > 0, "yes", "no"), dtype="category"),
        pd.Series(SIGNS, dtype="Int64"),
        SIGNS.astype(object),
        (SIGNS + 5.0).tolist(),
    ],
)
def test_any_type_of_label_comes_back(y):
    expected = MKLClassifier().fit(KERNELS, SIGNS).predict(KERNELS) == SIGNS
    assert_array_equal(MKLClassifier().fit(KERNELS, y).predict(KERNELS) == np.asarray(y), expected)


def test_weights_are_named_and_shares_add_up_to_one():
    named = dict(zip("abcd", KERNELS, strict=True))
    by_class = MKLClassifier().fit(named, THREE)
    assert by_class.named_weights_.loc["猫", "c"] == by_class.weights_[2, 2]
    assert_allclose(by_class.weight_shares_.sum(axis=1), 1)
    shared = MKLClassifier(shared_weights=True, p=1).fit(named, THREE)
    assert list(shared.weight_shares_.index) == list("abcd")
    assert_allclose(shared.weight_shares_, shared.weights_)
    targets = pd.DataFrame({"up": TARGET, "square": TARGET**2})
    assert list(MKLRegressor().fit(named, targets).named_weights_.index) == ["up", "square"]


def test_multilabel_columns_are_separate_problems_and_zero_among_signs_is_unknown():
    X, labels = make_multilabel(0, n=80)
    signs = pd.DataFrame(2 * labels - 1, columns=["horse", "rider", "cloud"])
    signs.loc[:19, "cloud"] = 0
    kernels = [X[:, :6] @ X[:, :6].T, X[:, 6:] @ X[:, 6:].T]
    model = MKLClassifier(class_weight="balanced", **EXACT).fit(kernels, signs)
    alone = MKLClassifier(class_weight="balanced", **EXACT)
    alone.fit([kernel[20:, 20:] for kernel in kernels], labels[20:, 2])
    assert_allclose(model.named_weights_.loc["cloud"], alone.weights_, atol=1e-4)
    assert set(model.predict(kernels).ravel()) == {1, -1}


def test_groups_reach_the_splitter():
    model = MKLClassifier(C=[1, 2], cv=GroupKFold(3)).fit(KERNELS, THREE, groups=np.arange(60) % 3)
    assert model.cv_scores_.shape == (3, 2)


def test_a_fit_reports_its_gap_and_warns_if_it_is_too_large():
    assert 0 < MKLClassifier().fit(KERNELS, SIGNS).gap_ <= 1e-3
    with pytest.warns(ConvergenceWarning):
        assert MKLClassifier(p=1, max_iter=1).fit(KERNELS, SIGNS).gap_ > 1e-3


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (MKLClassifier(), SIGNS[1:], r"expected \(60,\)"),
        (MKLClassifier(), [None, *THREE[1:]], "NaN, None"),
        (MKLClassifier(), np.full((60, 2), 2), "0 and 1"),
        (MKLClassifier(C="large"), SIGNS, "expected a number"),
        (MKLClassifier(p="2"), SIGNS, "from 1 to inf"),
        (MKLRegressor(epsilon=-1), TARGET, "epsilon"),
    ],
)
def test_bad_labels_and_settings_are_refused(model, y, message):
    with pytest.raises(InputError, match=message):
        model.fit(KERNELS, y)
