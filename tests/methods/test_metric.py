"""The learnt metric: its gradient against scikit-learn's likelihood, and what it gains."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import euclidean_distances
from threadpoolctl import threadpool_limits

import mtmkl
from mtmkl import AutoMKLClassifier, AutoMKLRegressor
from mtmkl.methods.auto import learnt_kernels, metric
from mtmkl.methods.auto.metric import Likelihood, Term
from mtmkl.threads import blas_threads


def negative_log_likelihood(likelihood, z):
    """The kernel is written out afresh. A constant with a flat prior is the free intercept."""
    usual, groups = np.exp(-1.5), likelihood.groups
    kernel = 1e5 + usual * np.exp(2 * z["group"]) * (groups[:, None] == groups)
    for at, term in enumerate(likelihood.terms):
        scales, mixing = likelihood.scales_and_mixing(z, at)
        points = (term.points * scales).astype(float)
        points = points if mixing is None else points @ mixing
        squares = euclidean_distances(points, squared=True)
        shapes = {
            "linear": points @ points.T,
            "gaussian": np.exp(-squares),
            "exponential": np.exp(-np.sqrt(squares + 4e-4)),
        }
        kernel = kernel + usual * np.exp(1.5 * z[f"weight{at}"]) * shapes[term.shape]
    noise = usual * np.exp(2 * z["noise"]) / likelihood.sample_weights + 3e-4
    values, axes = np.linalg.eigh(kernel)
    process = GaussianProcessRegressor(DotProduct(0, "fixed"), alpha=noise, optimizer=None)
    process.fit(axes * np.sqrt(values.clip(0)), likelihood.targets)
    return -likelihood.independent * process.log_marginal_likelihood_value_


def test_the_gradient_is_that_of_the_marginal_likelihood():
    rng, columns = np.random.default_rng(0), np.arange(3)
    plain, binned, targets = (rng.normal(size=(40, k)).astype("f4") / 2 for k in (3, 6, 2))
    terms = [Term(shape, plain, columns, False) for shape in ("linear", "gaussian", "exponential")]
    terms.append(Term("gaussian", binned, columns.repeat(2), True))
    likelihood = Likelihood(terms, targets, 0.8, np.arange(40) // 2, rng.uniform(0.5, 2, 40))
    z = {name: rng.normal(size=own.shape) / 2 for name, own in likelihood.start().items()}
    for name, gradient in likelihood.gradient(z, np.arange(40)).items():
        step = 0.01 * rng.normal(size=gradient.shape)
        up, down = (
            negative_log_likelihood(likelihood, z | {name: z[name] + own}) for own in (step, -step)
        )
        assert_allclose(
            (gradient * step).sum(), (up - down) / 2, rtol=0.02, atol=2e-5, err_msg=name
        )


def unequal_columns(n):
    """All four columns tell, but the target varies five times as fast along the first."""
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (n, 4))
    return X, np.sin(9 * X[:, 0] + 2 * X[:, 1]) + X.sum(axis=1) + 0.05 * rng.normal(size=n)


@pytest.mark.parametrize("landmarks", [None, 300])
def test_a_metric_is_learnt_and_stored(landmarks, monkeypatch, tmp_path):
    X, y = unequal_columns(1000)
    model = AutoMKLRegressor(landmarks=landmarks).fit(X[:500], y[:500])
    model.save(tmp_path / "model.h5")
    assert_allclose(mtmkl.load(tmp_path / "model.h5").predict(X), model.predict(X), atol=1e-4)
    monkeypatch.setattr(learnt_kernels, "METRIC_SAMPLES", np.inf)
    plain = AutoMKLRegressor(landmarks=landmarks).fit(X[:500], y[:500])
    errors = [np.std(own.predict(X[500:]) - y[500:]) for own in (model, plain)]
    assert errors[0] < min(0.1, errors[1] / 2)


def test_views_learn_the_same_metrics_in_threads_each_with_one_of_blas(monkeypatch):
    (X, y), gradient, seen = unequal_columns(500), Likelihood.gradient, set()

    def watched(*arguments):
        seen.add(blas_threads())
        return gradient(*arguments)

    def predictions(views, threads):
        with threadpool_limits(threads):
            model = AutoMKLRegressor(views).fit(X[:400], y[:400])
            assert blas_threads() == threads
        return model.predict(X[400:])

    monkeypatch.setattr(Likelihood, "gradient", watched)
    for views in ({"first": [0, 1], "second": [2, 3]}, None):
        assert_allclose(predictions(views, 2), predictions(views, 1), atol=0.01)
    assert seen == {1}


def test_weak_labels_among_columns_of_noise_are_not_overfitted():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4500, 40))
    y = X[:, 0] + X[:, 1] + 2 * rng.logistic(size=len(X)) > 0
    chances = AutoMKLClassifier().fit(X[:500], y[:500]).predict_proba(X[500:])
    best = roc_auc_score(y[500:], X[500:, 0] + X[500:, 1])
    assert roc_auc_score(y[500:], chances[:, 1]) > best - 0.03
    assert abs(chances.max(axis=1).mean() - np.mean(chances.argmax(axis=1) == y[500:])) < 0.04


def test_a_column_that_only_tells_groups_apart_is_not_favoured():
    rng, groups = np.random.default_rng(0), np.arange(300) // 10
    points = np.c_[rng.normal(size=30)[groups], rng.normal(size=300)].astype("f4")
    targets = (rng.normal(size=30)[groups] + np.sin(2 * points[:, 1]))[:, None].astype("f4")
    targets += 0.3 * rng.normal(size=targets.shape)

    def first_over_second(groups):
        terms = [Term("gaussian", points, np.arange(2), False)]
        (found,) = metric.learn_metric(Likelihood(terms, targets, 1, groups, np.ones(300))).maps
        return np.divide(*np.linalg.norm(found, axis=1))

    assert first_over_second(groups) < 1 < first_over_second(np.arange(300))
