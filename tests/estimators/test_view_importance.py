"""Which views and columns are said to matter, where the truth is known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score
from view_problems import VIEWS, blobs, with_people

from mtmkl import AutoMKLClassifier, AutoMKLRegressor, MKLClassifier, view_importance
from mtmkl.errors import InputError
from mtmkl.evaluation.tasks import Regression
from mtmkl.kernels.views import Table
from mtmkl.methods.auto.importance import importance
from mtmkl.methods.training import TrainingSet


@pytest.mark.parametrize("task", ["multiclass", "multilabel", "regression"])
def test_twins_both_matter_and_neither_is_missed(task):
    X = np.random.default_rng(0).normal(size=(200, 9))
    y = np.c_[X[:, 0] + X[:, 3], X[:, 0] - X[:, 3]]
    y = {"multiclass": (y > 0) @ [1, 2], "multilabel": y > 0, "regression": y}[task]
    views = {"one": slice(3), "twin": slice(3), "own": slice(3, 6), "noise": slice(6, 9)}
    kind = AutoMKLRegressor if task == "regression" else AutoMKLClassifier
    table = view_importance(kind(views), X, y)
    assert list(table) == ["view", "drop", "drop_low", "drop_high", "alone", "matters", "verdict"]
    assert list(table["matters"]) == [True, True, True, False]
    assert table.loc["own", "drop_low"] > 0.1
    assert (table["drop"].drop("own").abs() < 0.03).all()


def test_the_figures_are_those_of_cross_validating_the_estimator():
    X, y = blobs(1, 300, shares=[1] * 4)
    views = {"a": slice(2), "b": slice(2, 6)}

    def rated(*names):
        model = AutoMKLClassifier([views[name] for name in names])
        return cross_val_score(
            model, X, y, scoring="balanced_accuracy", cv=StratifiedKFold()
        ).mean()

    row = view_importance(AutoMKLClassifier(views), X, y).loc["a"]
    assert row["alone"] == pytest.approx(rated("a"), abs=0.04)
    assert 0 < row["drop_low"] < rated("a", "b") - rated("b") < row["drop_high"]


def test_shuffled_labels_score_as_chance_though_columns_are_chosen_among_many():
    rng = np.random.default_rng(2)
    X, model = rng.normal(size=(60, 400)), AutoMKLClassifier([slice(200), slice(200, None)])
    tables = pd.concat(view_importance(model, X, rng.permutation(60) % 2) for _ in range(5))
    assert not tables["matters"].any()
    assert tables["alone"].mean() == pytest.approx(0.5, abs=0.06)


def test_a_view_that_only_tells_people_apart_does_not_matter_for_new_people():
    X, y, groups = with_people(3, each=4)
    table = view_importance(AutoMKLClassifier(VIEWS), X, y, groups=groups)
    assert list(table["matters"]) == [True, False]


def test_views_that_tell_only_together_both_matter():
    X = np.random.default_rng(4).normal(size=(250, 3))
    table = view_importance(AutoMKLClassifier("columns"), X, X[:, 0] * X[:, 1] > 0)
    assert list(table["matters"]) == [True, True, False]
    assert table["alone"].max() < 0.6


def test_a_class_of_one_sample_hides_nothing():
    X, y = blobs(5, 120, shares=(1, 1))
    y[0] = 2
    assert list(view_importance(AutoMKLClassifier(VIEWS), X, y)["matters"]) == [True, False]


def test_the_columns_that_matter_are_named_in_order():
    rng = np.random.default_rng(6)
    X = pd.DataFrame(rng.normal(size=(300, 40))).add_prefix("gene ")
    y = 2 * X["gene 31"] + X["gene 17"] * X["gene 25"] + 0.3 * rng.normal(size=300)
    columns = view_importance(AutoMKLRegressor(), X, y, columns=True)[1]
    assert columns["column"][0] == "gene 31"
    assert set(columns["column"]) == {"gene 31", "gene 17", "gene 25"}
    assert columns["share"][0] == pytest.approx(0.8, abs=0.1)


def test_kernels_of_one_feature_count_as_one_view():
    X = np.random.default_rng(7).normal(size=(100, 3))
    views = [
        Table(str(at), X[:, [at]], group=name) for at, name in enumerate(["sift", "lbp", "sift"])
    ]
    table = importance(TrainingSet(views, X[:, [0]] + X[:, [2]], Regression())).views
    assert list(table["view"]) == ["sift", "lbp"]
    assert table["alone"][0] > 0.95


def test_what_cannot_be_ranked_is_refused():
    X, y = blobs(8, 40, shares=(1, 1))
    with pytest.raises(InputError, match="takes an AutoMKLClassifier"):
        view_importance(MKLClassifier(views=VIEWS), X, y)


def test_nothing_is_concluded_where_each_class_is_one_group():
    X, y = blobs(8, 40, shares=(1, 1))
    found = view_importance(AutoMKLClassifier(VIEWS), X, y, groups=y)
    assert set(found["verdict"]) == {"inconclusive"} and not found["matters"].any()


def test_too_little_data_is_inconclusive_and_never_no_use():
    own, shared, noise = np.random.default_rng(0).normal(size=(3, 400, 3))
    X, y = (
        np.c_[own[:, :2], shared[:, :2], shared[:, :2], noise[:, :2]],
        own[:, 0] + shared[:, 0] + own[:, 2] / 2,
    )
    model = AutoMKLRegressor([slice(at, at + 2) for at in range(0, 8, 2)])
    many, few = (list(view_importance(model, X[:rows], y[:rows])["verdict"]) for rows in (400, 24))
    assert many == ["adds", "redundant", "redundant", "none"]
    assert "none" not in few and few[-1] == "inconclusive"
