"""Exact held-out scores against refits, and their gradients against finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, minimize
from scipy.special import log_softmax
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from mtmkl.methods.auto.objective import (
    HeldOutProblem,
    Prior,
    Weights,
    learn_weights,
    objective,
    pack,
    unpack,
)
from mtmkl.solvers.held_out import fit_held_out
from mtmkl.solvers.losses import LogLoss, fit_link, squared

N = 36
GROUPS = {"samples": np.arange(N), "groups": np.random.default_rng(0).integers(12, size=N)}


@pytest.mark.parametrize("groups", GROUPS.values(), ids=list(GROUPS))
def test_held_out_scores_are_those_of_refitted_ridge_regressions(groups):
    rng = np.random.default_rng(1)
    X, Y, weights = rng.normal(size=(N, 8)), 5 + rng.normal(size=(N, 3)), rng.uniform(0.2, 3, N)
    Y[::9, 1] = Y[::2, 2] = np.nan  # a few update the whole inverse; many get their own
    fit = fit_held_out(X @ X.T, 2 / weights, Y, groups)
    for column, y in enumerate(Y.T):

        def refit(rows, y=y):
            rows = rows & ~np.isnan(y)
            return Ridge(2).fit(X[rows], y[rows], weights[rows])

        scores = X @ X.T @ fit.coefficients[column] + fit.intercepts[column]
        assert_allclose(scores, refit(np.ones(N, bool)).predict(X))
        for group in np.unique(groups):
            out = groups == group
            assert_allclose(fit.scores[out, column], refit(~out).predict(X[out]))


def problem_with(kind, groups, rng):
    X = rng.normal(size=(N, 3))
    targets, costs = X + 0.7 * rng.normal(size=(N, 3)), rng.uniform(0.5, 2, (N, 1)).repeat(3, 1)
    if kind == "multiclass":
        targets = np.where(targets == targets.max(axis=1, keepdims=True), 1.0, -1.0)
    else:
        targets = np.sign(targets) if kind == "multilabel" else targets
        targets[::5, 1], costs[::5, 1] = np.nan, 0
    loss = squared if kind == "regression" else LogLoss(exclusive=kind == "multiclass")
    problem = HeldOutProblem(targets, costs, loss, groups, rng.uniform(0.5, 2, N))
    return [X @ X.T / 3, rbf_kernel(X), rbf_kernel(rng.normal(size=(N, 3)))], problem


@pytest.mark.parametrize("groups", GROUPS.values(), ids=list(GROUPS))
@pytest.mark.parametrize("kind", ["multiclass", "multilabel", "regression"])
def test_the_gradient_is_that_of_finite_differences(kind, groups, monkeypatch):
    monkeypatch.setattr("mtmkl.solvers.held_out._PANEL", 10)
    kernels, problem = problem_with(kind, groups, np.random.default_rng(2))
    packed, logs = pack(kernels, 3), np.log([0.5, 0.3, 0.2, 0.4, 0.3])

    def loss(logs):
        return objective(Weights.from_logs(logs), packed, problem)[0]

    differences = np.array(
        [(loss(logs + step) - loss(logs - step)) / 0.02 for step in np.eye(5) / 100]
    )
    gradient = objective(Weights.from_logs(logs), packed, problem)[1]
    assert abs(differences).max() > 0.1
    assert_allclose(gradient, differences, atol=0.01 * abs(differences).max())


def test_the_search_nearly_reaches_the_optimum_that_one_without_gradients_finds():
    kernels, problem = problem_with("regression", GROUPS["samples"], np.random.default_rng(3))
    packed, centre = pack(kernels, 3), Weights(np.full(3, 1 / 3), 0.2, 0.05)

    def posterior(logs):
        moves = logs - centre.logs
        moves[:3] -= moves[:3].mean()  # which the normalised weights do not feel
        return objective(Weights.from_logs(logs), packed, problem, 0)[0] + moves @ moves / 8

    best = minimize(posterior, centre.logs, method="Powell", tol=1e-3).fun
    found = learn_weights(packed, problem, Prior(centre, 2 * np.eye(3), 2, 2), 0)
    assert posterior(found.logs) < best + 0.1 < posterior(centre.logs) - 1
    assert found.kernels.argmin() == 2


def test_the_link_is_at_its_optimum_and_never_turns_the_scores_round():
    rng = np.random.default_rng(4)
    truth = np.eye(3, dtype=bool)[rng.integers(3, size=80)].T
    scores, costs = truth + rng.normal(size=truth.shape), rng.uniform(0.5, 2, 80)

    def loss(link):
        logs = log_softmax(link[0] * scores + link[1:, None], axis=0)
        return link**2 @ [0.01, 0.3, 0.3, 0.3] / 2 - (costs * logs)[truth].sum()

    link = fit_link(np.array([scores, -scores]), np.array([truth] * 2), np.array([costs] * 2))
    assert_allclose(approx_fprime(np.r_[link.slopes[0], link.biases[0]], loss), 0, atol=0.02)
    assert link.slopes[0] > 0.5 and link.slopes[1] == 0


def test_packing_loses_nothing():
    kernel = rbf_kernel(np.random.default_rng(5).normal(size=(7, 2)))
    assert_allclose(unpack(pack([kernel], 1)[0]), kernel)
