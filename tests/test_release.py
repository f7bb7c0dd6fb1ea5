"""What release d3f6eb6 computed and pickled is what we compute and load. Never regenerate it."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import released
from experiments import distance_views, experiment, split_of
from numpy.testing import assert_allclose
from sklearn.base import clone

import mtmkl
from mtmkl.methods import registry
from mtmkl.methods.fitting import fit_and_score
from mtmkl.methods.method import Search

STORED = Path(__file__).parent / "stored" / "version2"
NUMBERS = np.load(STORED / "numbers.npz")
# At their default gap of 0.01 two correct solvers differ, so these fits are at 1e-6.
MULTICLASS = np.load(STORED / "multiclass.npz")
CASES = {name: case for name, *case in released.estimator_cases()}


@pytest.mark.parametrize("name", CASES)
def test_pickles_load_and_new_fits_agree_with_them(name):
    estimator, X, y, new = CASES[name]
    old = mtmkl.load(STORED / "estimators" / f"{name}.pickle")
    expected = NUMBERS[f"estimator {name}"]
    assert_allclose(released.scores_of(old, new), expected, atol=1e-5)
    assert_allclose(released.scores_of(pickle.loads(pickle.dumps(old)), new), expected, atol=1e-5)
    if name in MULTICLASS:
        expected, estimator = MULTICLASS[name], clone(estimator).set_params(tol=1e-6)
    assert_allclose(released.scores_of(estimator.fit(X, y), new), expected, atol=5e-3)
    assert estimator.get_params().keys() >= old.get_params().keys()
    for attribute in (key for key in vars(old) if key.endswith("_") and key != "history_"):
        assert np.shape(getattr(estimator, attribute)) == np.shape(getattr(old, attribute))
    if name not in MULTICLASS:
        assert_allclose(estimator.weight_shares_, old.weight_shares_, atol=0.01)


def test_a_pickled_stream_goes_on():
    _, X, y, new = CASES["dual"]
    old = mtmkl.load(STORED / "estimators" / "dual.pickle")
    scores = old.partial_fit(new, y[:6]).decision_function(X)
    assert_allclose(scores, MULTICLASS["stream"], atol=1e-4)


@pytest.mark.parametrize("name", released.MULTILABEL)
def test_the_workflows_methods_give_the_released_numbers(name):
    """The multiclass methods are held to tighter solutions, in test_recorded_scores.py."""
    tables, y = released.run_data()
    run = experiment(distance_views(tables), y, "multilabel", **released.SETTINGS)
    splits = [split_of(run, number) for number in (1, 2)]
    fits = [fit for split in splits for fit in fit_and_score(run, split, [name], ["all"])]
    fit, scores = fits[0], fits[0].scores[splits[0].test]
    assert_allclose(fit.feature_weights - NUMBERS[f"weights {name}"], 0, atol=0.01)
    assert_allclose(scores, NUMBERS[f"scores {name}"], atol=0.01)
    assert_allclose(fit.C, NUMBERS[f"C {name}"])
    assert (fit.choice or "") == NUMBERS[f"choice {name}"]
    if f"outputs {name}" in NUMBERS:
        assert_allclose(fit.output_weights, NUMBERS[f"outputs {name}"], atol=0.01)
    if f"model {name}" in NUMBERS:
        assert registry.row(name).can_be_saved
        model, _, _ = run.refit(*run.choose({name: list(map(Search.of, fits))})[:2])
        assert_allclose(model.score(run.views)[:12], NUMBERS[f"model {name}"], atol=0.01)
