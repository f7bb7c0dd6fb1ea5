"""Bursts of noise with a label each: whatever holds out one row at a time finds them easy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from mtmkl import (
    AutoMKLClassifier,
    AutoMKLRegressor,
    LPBetaClassifier,
    MKLClassifier,
    MKLRegressor,
    MultiTaskMKL,
    WorkflowMethod,
    view_importance,
)
from mtmkl.evaluation.near_duplicates import held_out_groups

RNG = np.random.default_rng(0)
BURSTS = RNG.permutation(240) // 4
X = RNG.normal(size=(60, 20))[BURSTS] + RNG.normal(0, 0.05, (240, 20))
VALUES, NEW = RNG.normal(size=60)[BURSTS], RNG.normal(size=(200, 20))
VIEWS = [slice(0, 10), slice(10, 20)]


@pytest.mark.parametrize(
    ("model", "y"), [(AutoMKLClassifier(VIEWS), VALUES > 0), (AutoMKLRegressor(VIEWS), VALUES)]
)
def test_no_view_of_noise_matters(model, y):
    table = view_importance(model, X, y)
    assert not table["matters"].any()
    assert table["alone"].max() < 0.7


@pytest.mark.parametrize("landmarks", [None, 100])
def test_the_fit_is_the_one_that_their_groups_give(landmarks):
    model = AutoMKLClassifier(VIEWS, landmarks)
    found = model.fit(X, VALUES > 0).predict_proba(NEW)
    groups = np.unique(BURSTS, return_index=True)[1][BURSTS]
    assert_allclose(found, model.fit(X, VALUES > 0, groups=groups).predict_proba(NEW), atol=1e-6)
    assert found.max(axis=1).mean() < 0.7


def test_sparse_rows_too():
    rng = np.random.default_rng(0)
    words = rng.poisson(0.03, (60, 2000))[BURSTS] + rng.poisson(0.001, (240, 2000))
    table = view_importance(AutoMKLClassifier(), sparse.csr_array(words), VALUES > 0)
    assert not table["matters"].any()


def test_no_search_is_won_by_recalling_them():
    Cs = [0.1, 100]
    assert MKLClassifier(Cs, views=VIEWS).fit(X, VALUES > 0).cv_scores_.mean(axis=0).max() < 0.7
    assert MKLRegressor(Cs, views=VIEWS).fit(X, VALUES).cv_scores_.mean(axis=0).max() < 0.2
    assert LPBetaClassifier(views=VIEWS).fit(X, VALUES > 0).margin_ < 0.5
    stages = MultiTaskMKL(views=VIEWS).fit(X, np.c_[VALUES > 0, abs(VALUES) > 1].astype(int))
    assert np.corrcoef(stages.train_scores_[:, 0], VALUES > 0)[0, 1] < 0.4


def test_the_workflows_splits_keep_them_whole():
    test = WorkflowMethod("linear", views=VIEWS, split=1).fit(X, VALUES > 0).test_rows_
    assert set(BURSTS[test]).isdisjoint(np.delete(BURSTS, test))


def test_groups_join_only_if_much_of_one_is_in_the_other():
    groups, clusters = np.arange(400) // 40, np.arange(400)
    clusters[40:60], clusters[80] = clusters[:20], clusters[120]
    found = held_out_groups(clusters, groups, np.resize([1, -1], (400, 1)))
    assert found[::40].tolist() == [0, 0, *range(1, 9)]


def test_a_rare_class_can_still_be_split():
    rare = np.isin(BURSTS, [0, 1, 2]) & (np.arange(240) % 4 > 0)
    labels = np.c_[VALUES > 0, rare].astype(int)
    test = WorkflowMethod("linear", views=VIEWS, split=1).fit(X, labels).test_rows_
    assert 0 < rare[test].sum() < rare.sum()
