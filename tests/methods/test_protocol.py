"""What holds for every method and task: names, honest scaling, held-out scores, own estimators."""

from dataclasses import replace

import numpy as np
import pytest
from experiments import distance_views, experiment, fit_of, split_of
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mtmkl import InputError
from mtmkl.evaluation.near_duplicates import grouped_labels
from mtmkl.evaluation.neighbours import Neighbours
from mtmkl.kernels.views import Table
from mtmkl.launch.config import load_config
from mtmkl.methods import registry
from mtmkl.methods.assessment import assess
from mtmkl.methods.method import Search, method_named

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 6)) * [1, 10, 100, 1, 1, 1]
HIDDEN = X[:, :3] / [1, 10, 100] + RNG.normal(0, 0.3, (120, 3))
TARGETS = {
    "multilabel": np.sign(HIDDEN),
    "multiclass": (2 * np.eye(3) - 1)[HIDDEN.argmax(axis=1)],
    "regression": HIDDEN,
}


def tables(values=X):
    return [Table("left", values[:, :3]), Table("right", values[:, 3:])]


@pytest.mark.parametrize("row", registry.METHODS, ids=lambda row: row.name)
def test_every_row_names_a_method(row):
    assert method_named(row.name).name == row.name


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"methods": ["stackin"]}, "no method 'stackin' for a multilabel task.*B_ave.*stacking"),
        ({"methods": ["silp"]}, "no method 'silp' for a multilabel task"),
        ({"methods": ["B_ave_shuffled"]}, "no method 'B_ave_shuffled'"),
        ({"methods": ["M_0.5mkl"]}, "no method 'M_0.5mkl'"),
        ({"multiclass": {"methods": ["M_2mkl"]}}, "multiclass task. Choose from auto, linear, av"),
        ({"results": {"method": "B_ave"}}, "'results.method'.*with a second stage"),
        ({"model": {"method": "M_2mkl_shuffled"}}, "model.h5 cannot hold"),
        ({"estimators": {"linear": {"class": "x.Y"}}}, "name of one of our methods"),
    ],
)
def test_a_wrong_name_is_refused_with_the_right_ones(settings, message):
    with pytest.raises(InputError, match=message):
        load_config(settings)


@pytest.mark.parametrize(
    ("task", "method"), [("multilabel", "B_2mkl"), ("multiclass", "silp"), ("regression", "auto")]
)
def test_shifting_the_test_rows_changes_no_choice_and_no_weight(task, method):
    run = experiment(tables(), TARGETS[task], task)
    shifted = X.copy()
    shifted[split_of(run).test, 0] += 50
    plain, moved = fit_of(run, method), fit_of(replace(run, views=tables(shifted)), method)
    for field in ("C", "cv_scores", "feature_weights"):
        assert_allclose(getattr(plain, field), getattr(moved, field))
    assert not np.allclose(plain.scores, moved.scores, equal_nan=True)


@pytest.mark.parametrize("method", ["M_tuned", "B_auto"])
def test_no_label_of_a_group_reaches_its_own_held_out_scores(method):
    groups, y = np.arange(120) // 6, TARGETS["multilabel"]
    run = experiment(tables(), y, groups=groups)
    searches = {method: [Search.of(fit_of(run, method))]}
    found = assess(run, [method], searches)
    scores, folds = found.scores, found.folds[0]
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    # Swapping two samples' labels within a group gives the same folds and changes the others' fits.
    swapped = y.copy()
    swapped[groups == 0] = np.roll(y[groups == 0], 1, axis=0)
    again = assess(experiment(tables(), swapped, groups=groups), [method], searches).scores
    assert_allclose(again[groups == 0], scores[groups == 0], atol=1e-6)
    assert not np.allclose(again, scores, atol=1e-3)


def test_near_copies_are_found_and_keeping_them_together_ends_their_score():
    rng = np.random.default_rng(0)
    bursts = np.arange(160) // 4
    values = rng.normal(size=(40, 30))[bursts] + rng.normal(0, 0.2, (160, 30))
    y = (2 * np.eye(2) - 1)[rng.permutation(40)[bursts] % 2]
    run = experiment(distance_views([values]), y, "multiclass", group_near_duplicates=False)
    run = replace(run, data=grouped_labels(run.data, run.views))
    found = assess(run, ["average"], {"average": [Search.of(fit_of(run, "average"))]})
    assert (found.clusters == bursts).all()
    apart, together = (
        run.everything.task.score(y, each) for each in (found.scores_apart, found.scores)
    )
    assert apart > 0.9
    assert together < 0.7


@pytest.mark.parametrize("columns", [1, 2, 5, 50])
def test_ordinary_samples_have_hardly_any_near_copy(columns):
    values = np.random.default_rng(columns).normal(size=(400, columns))
    values[:200] += 4
    assert Neighbours.of([Table("view", values)]).clusters().max() >= 398


@pytest.mark.parametrize("task", TARGETS)
def test_a_users_estimator_scores_as_it_does_by_itself(task):
    own, name = (Ridge, "alpha") if task == "regression" else (LogisticRegression, "C")
    entry = {"class": f"sklearn.linear_model.{own.__name__}", "grid": {name: ["1e-4", "1"]}}
    run = experiment(tables(), TARGETS[task], task, estimators={"mine": entry})
    fit, split = fit_of(run, "mine"), split_of(run)
    alone = make_pipeline(StandardScaler(), own(**fit.chosen["parameters"]))
    y = HIDDEN.argmax(axis=1) if task == "multiclass" else TARGETS[task][:, 0]
    alone.fit(X[split.train], y[split.train])
    expected = getattr(alone, "decision_function", alone.predict)(X[split.test])
    assert_allclose(
        fit.scores[split.test][:, 0], expected.reshape(len(expected), -1)[:, 0], atol=1e-4
    )
    assert len(fit.candidates) == 2


def test_a_users_estimator_may_come_from_a_file_or_take_the_kernel(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from sklearn.svm import SVC\ndef make(C): return SVC(C=C, kernel='precomputed', tol=1e-6)"
    )
    entries = {
        "kernel": {"class": f"{tmp_path / 'mine.py'}:make", "parameters": {"C": 1}},
        "forest": {
            "class": "sklearn.ensemble.ExtraTreesClassifier",
            "parameters": {"n_estimators": 9},
        },
        "absent": {"class": "sklearn.svm.Nothing"},
    }
    run = experiment(
        distance_views([HIDDEN]), TARGETS["multilabel"], estimators=entries, Cs=[1], tol=1e-6
    )
    assert_allclose(fit_of(run, "kernel").scores, fit_of(run, "B_ave").scores, atol=0.01)
    assert_allclose(fit_of(run, "forest").scores, fit_of(run, "forest").scores)
    with pytest.raises(InputError, match=r"'absent' cannot be made from sklearn\.svm\.Nothing"):
        fit_of(run, "absent")


@pytest.mark.parametrize("task", TARGETS)
@pytest.mark.parametrize("group_size", [1, 4])
def test_with_stable_splits_added_samples_move_no_other(task, group_size):
    def parts(rows):
        run = experiment(
            [], TARGETS[task][rows], task, groups=rows // group_size, stable_splits=True
        )
        data = replace(run.data, group_names=[f"group {each}" for each in range(120)])
        return [split_of(replace(run, data=data), number).parts for number in (1, 2)]

    fewer = np.flatnonzero(np.arange(120) % 24 > 3)
    before, after = parts(fewer), parts(np.arange(120))
    assert (np.array(before) == np.array(after)[:, fewer]).all()
    assert (after[0] != after[1]).any()
    assert 0.1 < np.mean(np.array(after) == 2) < 0.5
