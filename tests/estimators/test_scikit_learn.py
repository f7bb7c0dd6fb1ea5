"""The lp-norm estimators inside scikit-learn."""

import pickle

import numpy as np
import pytest
from joblib import parallel_config
from mkl_problems import make_multilabel, make_problem
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from mtmkl import MKLClassifier, MKLRegressor, MultiTaskMKL


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("views", [None, "columns"])
@pytest.mark.parametrize("kind", [MKLClassifier, MKLRegressor, MultiTaskMKL])
def test_estimator_checks(kind, views):
    unlike = {"check_sample_weight_equivalence_on_dense_data": "repeated rows span several folds"}
    check_estimator(
        kind(views=views), expected_failed_checks=unlike if kind is MultiTaskMKL else {}
    )


@pytest.mark.parametrize("kind", [MKLClassifier, MKLRegressor])
def test_the_search_along_the_path_equals_a_grid_search(kind):
    kernels, target, labels = make_problem(0, n=80)
    X, y = np.dstack(kernels), labels if kind is MKLClassifier else target
    Cs, settings = [3, 0.03, 0.3], {"normalize": False, "tol": 1e-8}
    scoring = "roc_auc" if kind is MKLClassifier else None
    ours = kind(C=Cs, cv=3, scoring=scoring, **settings).fit(X, y)
    with parallel_config("threading"):
        grid = GridSearchCV(kind(**settings), {"C": Cs}, cv=3, scoring=scoring, n_jobs=2).fit(X, y)
    assert_allclose(ours.cv_scores_.mean(axis=0), grid.cv_results_["mean_test_score"], atol=1e-4)
    assert grid.best_params_["C"] == ours.C_
    assert_allclose(ours.predict(X), grid.predict(X))


def test_a_pipeline_is_searched_in_two_processes_and_survives_pickle():
    X, labels = make_multilabel(0, n=120)
    pipeline = make_pipeline(StandardScaler(), MultiTaskMKL(views=[slice(6), slice(6, 12)]))
    search = GridSearchCV(pipeline, {"multitaskmkl__p": [1, 2]}, cv=2, n_jobs=2).fit(X, labels)
    copy = pickle.loads(pickle.dumps(search))
    assert_array_equal(copy.decision_function(X), search.decision_function(X))
    assert (copy.predict(X) == labels).mean() > 0.85


def test_calibration_works_on_views():
    X, labels = make_multilabel(0, n=200)
    model = CalibratedClassifierCV(MKLClassifier(views=[slice(6), slice(6, 12)]), cv=3)
    assert model.fit(X[:150], labels[:150, 0]).score(X[150:], labels[150:, 0]) > 0.8


def test_calibration_slices_precomputed_kernels():
    kernels, _, y = make_problem(1, n=160)
    X = np.dstack(kernels)
    model = CalibratedClassifierCV(MKLClassifier(), cv=3, ensemble=False).fit(
        X[:120, :120], y[:120]
    )
    chance_of_positive = model.predict_proba(X[120:, :120])[:, 1]
    assert np.mean((chance_of_positive > 0.5) == (y[120:] > 0)) > 0.75
