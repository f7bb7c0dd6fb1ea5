"""Python, the workflow and model.h5 give the same scores, for every method."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from table_runs import TARGETS, VIEWS, methods_of, patients

import mtmkl
from mtmkl.io.records import Labels, Split, load_fits
from mtmkl.methods import registry

CASES = [(task, name) for task in TARGETS for name in [*methods_of(task), "neighbours"]]
SAVED = [
    (task, row.name)
    for row in registry.METHODS
    for task in TARGETS
    if task in row.tasks and row.can_be_saved
]


def in_python(run, name, **more):
    """The fitted estimator, and the positions of the run's classes among its own."""
    X, y = run.table.drop(columns=TARGETS[run.task]), run.table[TARGETS[run.task]].squeeze()
    estimator = mtmkl.WorkflowMethod(name, views=VIEWS, settings=run.settings, **more).fit(X, y)
    classes = Labels.load(run.work / "labels.h5").classes
    return estimator, [list(estimator.classes_).index(each) for each in classes]


def fit_of(run, name):
    return next(fit for fit in load_fits(run.fit_files) if fit.method == name)


@pytest.mark.parametrize(("task", "name"), CASES)
def test_python_gives_the_scores_that_the_workflow_reports(run_of, task, name):
    run = run_of(task)
    estimator, order = in_python(run, name, split=1)
    test = Split.load(run.work / "splits" / "1.h5").test
    assert (estimator.test_rows_ == test).all()
    scores = estimator.decision_function(run.table.drop(columns=TARGETS[task]).iloc[test])
    assert_allclose(scores[:, order], fit_of(run, name).scores[test], rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize(("task", "name"), SAVED)
def test_python_gives_the_scores_of_the_model_file(run_of, task, name):
    run, new = run_of(task), patients(task, 15, seed=1).drop(columns=TARGETS[task])
    estimator, order = in_python(run, name)
    scores = mtmkl.predict(run.model_of(name), tables=new)
    assert (scores.std() > 0).all()
    assert_allclose(estimator.decision_function(new)[:, order], scores, rtol=1e-5, atol=1e-4)


def test_an_estimator_from_the_config_is_scikit_learns_own(run_of):
    run = run_of("multiclass")
    fit, split = fit_of(run, "neighbours"), Split.load(run.work / "splits" / "1.h5")
    X, y = run.table.drop(columns="label").to_numpy(), run.table["label"].to_numpy()
    peer = make_pipeline(StandardScaler(), KNeighborsClassifier(**fit.chosen["parameters"]))
    expected = peer.fit(X[split.train], y[split.train]).predict_proba(X[split.test])
    assert_allclose(fit.scores[split.test], expected)
    assert np.ptp(fit.cv_scores) > 0
