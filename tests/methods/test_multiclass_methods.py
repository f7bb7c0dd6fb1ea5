"""The protocol for one class a sample, and the choice and refit of a model."""

import numpy as np
import pytest
from experiments import distance_views, experiment, fit_of, split_of
from multiclass_problems import make_problem
from numpy.testing import assert_allclose

from mtmkl.evaluation.folds import folds_of
from mtmkl.methods.assessment import cross_fit
from mtmkl.methods.fitting import fit_and_score
from mtmkl.methods.method import Method, Search
from mtmkl.methods.model import score_each

PROBLEM = make_problem(0, samples=64, noises=(0.6, 0.9, 20))
PARTS = np.repeat(np.int8([0, 1, 2]), [32, 12, 20])
METHODS = ["average", "obscure", "obscure_dual", "silp", "lp_beta"]


def run_on(views=PROBLEM.views, labels=PROBLEM.labels, **more):
    return experiment(distance_views(views), (2 * np.eye(4) - 1)[labels], "multiclass", **more)


@pytest.mark.parametrize("method", METHODS)
def test_test_samples_change_nothing_but_the_accuracy(method):
    is_test = PARTS == 2
    scrambled = [np.where(is_test[:, None], 3 * view[::-1], view) for view in PROBLEM.views]
    relabelled = np.where(is_test, (PROBLEM.labels + 1) % 4, PROBLEM.labels)
    honest, spoilt = (
        fit_of(run_on(*data, parts=PARTS), method) for data in [(), (scrambled, relabelled)]
    )
    assert_allclose(honest.cv_scores, spoilt.cv_scores)
    assert_allclose(honest.feature_weights, spoilt.feature_weights)
    assert (honest.scores.argmax(axis=1) == PROBLEM.labels)[is_test].mean() > 0.8
    assert honest.train_samples == 44
    # The user's own 12 validation samples, three a class, chose the settings.
    assert_allclose(12 * honest.cv_scores, (12 * honest.cv_scores).round())


def test_a_size_that_adds_no_sample_is_not_fitted_again():
    sizes = [50, 2, "all"]
    run = run_on(groups=np.arange(64) // 8, multiclass={"train_per_class": sizes})
    fits = list(fit_and_score(run, split_of(run), ["obscure"], sizes))
    assert [(fit.train_per_class, fit.is_largest) for fit in fits] == [(10, True), (2, False)]
    assert {row["kernels"] for row in fits[0].studies} == {1, 2, 3}
    assert not fits[1].studies


def test_the_sweep_reaches_block_norm_1_and_the_stochastic_solver_stops_short_of_it():
    views = [*PROBLEM.views[:2], np.ones((64, 1))]
    run = run_on(views, multiclass={"block_norm": [1, 1.1, 2]})
    stochastic, dual = fit_and_score(run, split_of(run), ["obscure", "obscure_dual"], ["all"])
    kept = {row["block_norm"]: row["kernels"] for row in dual.studies if "block_norm" in row}
    assert kept[2] == 3
    assert kept[1] < 3  # one view is constant
    assert stochastic.candidates == [row for row in dual.candidates if row["block_norm"] > 1]
    assert_allclose(stochastic.cv_scores, dual.cv_scores[:, :4])


def test_models_scored_together_score_as_they_do_alone(monkeypatch):
    monkeypatch.setattr("mtmkl.methods.model._STRIP_ENTRIES", 1000)
    run = run_on(multiclass={"block_norm": [1, 2]})
    training = run.training(split_of(run))
    fits = [
        fit
        for name in ("obscure_dual", "lp_beta", "silp")
        for fit in run.method(name).fit_each(training, {"expert_Cs": [1.0] * 3})
    ]
    alone = [fit.score(run.views) for fit in fits]
    assert_allclose(score_each(fits, run.views), alone, atol=1e-4)


def test_the_average_kernel_holds_samples_out_as_a_fit_without_them_does():
    run = run_on(multiclass={"tol": 1e-5})
    training, method = run.training(split_of(run)), run.method("average")
    problem = training, {}, training.held_outs[0]
    refitted = Method.held_out_scores(method, *problem)
    assert_allclose(method.held_out_scores(*problem), refitted, atol=1e-3)


def test_the_model_is_chosen_on_the_mean_of_the_splits_validation():
    def searches(*splits):
        return [Search({}, [{"C": 1}, {"C": 10}], np.array([scores])) for scores in splits]

    by_method = {
        "average": searches([0.7, 0.6], [0.7, 0.6]),
        "silp": searches([0.9, 0.8], [0.5, 0.7]),
    }
    method, choice, score = run_on().choose(by_method)
    assert (method.name, choice, score) == ("silp", {"C": 10}, pytest.approx(0.75))


@pytest.mark.parametrize("method", ["average", "silp", "obscure_dual", "lp_beta"])
def test_refit_gives_one_model_whether_or_not_the_kernels_fit_in_memory(monkeypatch, method):
    run, fits = run_on(), []
    choice = {"C": 10.0, "block_norm": 1.1, "nu": 0.5, "expert_Cs": [1.0, 10.0, 1.0]}
    for room in (1e9, 0):
        monkeypatch.setattr("mtmkl.methods.experiment.MODEL_KERNEL_BYTES", room)
        fits.append(run.refit(run.method(method), choice)[0])
    assert_allclose(fits[0].coefficients, fits[1].coefficients, atol=1e-3)
    assert (fits[0].score(run.views).argmax(axis=1) == PROBLEM.labels).mean() > 0.95
    folds = folds_of(np.arange(len(PROBLEM.labels)) % 3)
    (held_out,) = cross_fit(run, [run.method(method)], choice, folds)
    assert (held_out.scores.argmax(axis=1) == PROBLEM.labels).mean() > 0.8
