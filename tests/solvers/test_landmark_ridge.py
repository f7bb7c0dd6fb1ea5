"""Ridge regression on landmarks against scikit-learn's Nystroem and Ridge, and the exact solver."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from mtmkl.solvers.held_out import fit_held_out
from mtmkl.solvers.landmark_ridge import Moments, Targets, Whitening, fit_on_landmarks

N = 240


def made_up(seed, gaps):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N, 5))
    y = 100 + np.sin(X @ rng.normal(size=(5, 3)) / 2) + 0.1 * rng.normal(size=(N, 3))
    y[rng.random(y.shape) < gaps] = np.nan
    return X, y, rng.uniform(0.5, 2, N), np.arange(N) // 6


def blocks_of(kernel, starts=range(0, N, 70)):
    return lambda: ((slice(at, at + 70), kernel[at : at + 70].astype("f4")) for at in starts)


def solved(kernel, among, targets, penalties, **more):
    blocks, whitening = blocks_of(kernel), Whitening.of(among)
    moments = Moments.of(blocks, whitening, targets)
    return fit_on_landmarks(blocks, whitening, targets, moments, penalties, tol=1e-5, **more)


@pytest.mark.parametrize("gaps", [0, 0.4])
def test_it_is_scikit_learns_ridge_on_nystroem_features(gaps):
    X, y, weights, groups = made_up(0, gaps)
    targets, kernel = Targets.of(y, weights, groups), rbf_kernel(X, X[:40])
    fit, features = solved(kernel, kernel[:40], targets, [0.1]), Nystroem(n_components=40)
    features = features.fit(X[:40]).transform(X)
    for column, known in enumerate(~np.isnan(y.T)):
        for fold in (0, 3, None):
            rows = known & (targets.folds != fold)
            theirs = (
                Ridge(0.1).fit(features[rows], y[rows, column], weights[rows]).predict(features)
            )
            whole = kernel @ fit.coefficients[column] + fit.intercepts[column]
            ours, at = (
                (whole, ...) if fold is None else (fit.scores[:, column], targets.folds == fold)
            )
            np.testing.assert_allclose(ours[at], theirs[at], atol=2e-3)


@pytest.mark.parametrize("gaps", [0, 0.4])
def test_sparse_features_join_the_same_ridge_regression(gaps):
    X, y, weights, groups = made_up(2, gaps)
    words = sparse.random_array((N, 300), density=0.03, format="csr", dtype="f4", rng=0)
    targets, kernel = Targets.of(y, weights, groups), rbf_kernel(X, X[:40])
    fit = solved(kernel, kernel[:40], targets, [0.3], primal=words)
    features = np.c_[Nystroem(n_components=40).fit(X[:40]).transform(X), words.toarray()]
    for column, known in enumerate(~np.isnan(y.T)):
        whole, without = (
            Ridge(0.3).fit(features[rows], y[rows, column], weights[rows]).predict(features)
            for rows in (known, known & (targets.folds != 0))
        )
        ours = np.c_[kernel, words.toarray()] @ fit.coefficients[column] + fit.intercepts[column]
        np.testing.assert_allclose(ours, whole, atol=2e-3)
        held_out = targets.folds == 0
        np.testing.assert_allclose(fit.scores[held_out, column], without[held_out], atol=2e-3)


@pytest.mark.parametrize("gaps", [0, 0.4])
def test_with_every_sample_a_landmark_it_is_the_exact_solver(gaps):
    X, y, weights, groups = made_up(1, gaps)
    targets, kernel = Targets.of(y, weights, groups), rbf_kernel(X)
    ours, exact = (
        solved(kernel, kernel, targets, [0.1]),
        fit_held_out(kernel, 0.1 / weights, y, targets.folds),
    )
    np.testing.assert_allclose(ours.scores, exact.scores, atol=2e-3)
    fitted = [kernel @ each.coefficients.T + each.intercepts for each in (ours, exact)]
    np.testing.assert_allclose(*fitted, atol=2e-3)


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_each_column_takes_the_penalty_of_least_held_out_error(gaps):
    X, y, weights, groups = made_up(2, gaps)
    y[:, 0] += 5 * np.random.default_rng(0).normal(size=N)
    targets, kernel, penalties = (
        Targets.of(y, weights, groups),
        rbf_kernel(X, X[:60]),
        [100, 3, 0.1, 1e-4],
    )
    each = np.array([solved(kernel, kernel[:60], targets, [one]).scores for one in penalties])
    best = np.nansum(weights[:, None] * (each - y) ** 2, axis=1).argmin(axis=0)
    assert len(set(best)) > 1
    found = solved(kernel, kernel[:60], targets, penalties).scores
    np.testing.assert_allclose(found, each[best, :, range(3)].T, atol=5e-3)


def test_no_group_is_cut_and_the_moments_of_blocks_add_up():
    X, y, weights, groups = made_up(3, 0.2)
    targets, kernel = Targets.of(y, weights, groups), rbf_kernel(X, X[:20])
    assert (
        np.ptp(targets.folds.reshape(-1, 6), axis=1).max()
        == 0
        == np.ptp(np.bincount(targets.folds))
    )
    whole, *parts = (
        Moments.of(blocks_of(kernel, starts), Whitening.of(kernel[:20]), targets)
        for starts in ([0, 70, 140, 210], [0, 210], [70, 140])
    )
    for all_rows, first, second in zip(whole, *parts, strict=True):
        np.testing.assert_allclose(first + second, all_rows, atol=1e-4)


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_a_kernel_of_zeros_gives_the_mean(gaps):
    _, y, _, groups = made_up(4, gaps)
    fit = solved(np.zeros((N, 9)), np.zeros((9, 9)), Targets.of(y, np.ones(N), groups), [1])
    np.testing.assert_allclose(fit.intercepts, np.nanmean(y, axis=0), rtol=1e-6)


@pytest.mark.parametrize("gaps", [0, 0.4])
def test_each_column_can_have_weights_of_its_own(gaps):
    X, y, weights, groups = made_up(2, gaps)
    emphasis = np.random.default_rng(0).lognormal(-0.5, 1, y.shape).astype("f4")
    targets, kernel = replace(Targets.of(y, weights, groups), emphasis=emphasis), rbf_kernel(X)
    ours = solved(kernel, kernel, targets.only(slice(1, 3)), [0.1])
    for column, scores in zip((1, 2), ours.scores.T, strict=True):
        exact = fit_held_out(
            kernel, 0.1 / weights / emphasis[:, column], y[:, [column]], targets.folds
        )
        np.testing.assert_allclose(scores, exact.scores[:, 0], atol=2e-3)
