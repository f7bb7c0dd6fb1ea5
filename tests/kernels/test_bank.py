"""The bank's kernels, and the search for columns."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import KernelCenterer, StandardScaler

from mtmkl.evaluation.tasks import Regression
from mtmkl.kernels.views import Table
from mtmkl.methods.auto import kernel_weights
from mtmkl.methods.auto.bank import Bank
from mtmkl.methods.auto.embeddings import PiecewiseLinear, learn_scalings
from mtmkl.methods.auto.objective import pack
from mtmkl.methods.auto.selection import relevance
from mtmkl.methods.training import TrainingSet


def blocks_of(train, new):
    bank = Bank.learn([Table("view", train)], select=lambda points: np.arange(points.shape[1]) % 3)
    return dict(zip(bank.kinds, bank.blocks([Table("view", new)]), strict=True))


def centred(kernel, n):
    """Kernels (rows, n) whose first n rows are the training samples, at unit variance."""
    kernel = KernelCenterer().fit(kernel[:n]).transform(kernel)
    return kernel / kernel.diagonal().mean()


def test_kernels_equal_those_made_with_scikit_learn():
    rng = np.random.default_rng(0)
    X, counts = rng.normal(3, [1, 10, 100], (60, 3)), rng.poisson(0.05, (60, 300)) * 1.0
    points = StandardScaler().fit(X[:40]).transform(X)
    distances = cdist(np.arcsinh(points), np.arcsinh(points[:40]), "sqeuclidean")
    found, gaussian = blocks_of(X[:40], X), np.exp(-distances / distances[:40].mean())
    assert_allclose(found["standard linear"], centred(points @ points[:40].T, 40), atol=1e-9)
    assert_allclose(found["robust gaussian"], centred(gaussian, 40), atol=1e-9)

    roots = np.sqrt(counts) * counts[:40].any(axis=0)
    words = TfidfTransformer().fit(roots[:40]).transform(roots).toarray()
    expected = centred(words @ words[:40].T, 40)
    assert_allclose(blocks_of(counts[:40], roots**2)["counts linear"], expected, atol=1e-9)


def test_a_new_word_counts_as_a_word_that_only_a_held_out_row_has():
    counts = np.c_[np.random.default_rng(0).poisson(0.05, (40, 300)), np.zeros((40, 2))]
    counts[0, -2] = 3
    new = counts[:1].copy()
    new[0, -2:] = 0, 3
    scaled = learn_scalings(counts)["counts"]
    assert_allclose(scaled(new).toarray()[0, :-2], scaled(counts).toarray()[0, :-2])


def test_steps_measure_the_differences_of_ranks():
    X = np.random.default_rng(1).lognormal(0, 3, (300, 4))
    points, ranks = PiecewiseLinear.learn(X, np.ones(4))(X), rankdata(X, axis=0)
    distances = cdist(points, points, "sqeuclidean"), cdist(ranks, ranks, "cityblock")
    assert np.corrcoef(*map(np.ravel, distances))[0, 1] > 0.99


@pytest.mark.parametrize("seed", range(12))
def test_any_table_gives_kernels_that_treat_each_new_row_by_itself(seed):
    rng = np.random.default_rng(seed)
    n, width = rng.choice([5, 40, 300]), rng.choice([1, 4, 60])
    X = rng.standard_cauchy((n + 6, width)) * 10.0 ** rng.integers(-6, 6, width)
    X = (abs(X).round() if seed % 2 else X) * (rng.random(X.shape) < rng.choice([0.03, 0.5, 1]))
    X[rng.random(X.shape) < 0.02] = X[[0, n]] = np.nan
    given = X.copy()

    bank = Bank.learn([Table("view", X[:n])], select=lambda points: np.arange(width) % 2)
    for kernel, varies in zip(bank.training_blocks(), bank.varies, strict=True):
        assert_allclose(kernel, kernel.T, atol=1e-3)
        assert np.linalg.eigvalsh(kernel).min() > -1e-4 * n
        assert kernel[0, 0] == varies and not kernel[0, 1:].any()
    together, alone = blocks_of(X[:n], X[n:]), blocks_of(X[:n], X[-1:])
    as_sparse = blocks_of(sparse.csr_array(X[:n]), sparse.csr_array(X[n:]))
    for kind, block in together.items():
        assert np.isfinite(block).all() and not block[0].any()
        assert_allclose(alone[kind], block[-1:], atol=1e-3 * max(abs(block).max(), 1))
        assert_allclose(as_sparse[kind], block, atol=1e-3 * max(abs(block).max(), 1))
    assert_allclose(X, given)


def chosen(X, y, groups=None):
    groups = np.arange(len(y)) if groups is None else groups
    return set(np.flatnonzero(relevance(X, (y - y.mean())[:, None], groups, X.shape[1])))


@pytest.mark.parametrize(
    ("shape", "target", "columns"),
    [
        ((200, 500), lambda X: X[:, 3] + X[:, 7] / 4, {3, 7}),
        ((300, 500), lambda X: abs(X[:, 3]), {3}),
        ((300, 30), lambda X: X[:, 3] * X[:, 7], {3, 7}),
        ((120, 500), lambda X: X[:, :8].sum(axis=1) / 2, set(range(8))),
    ],
    ids=["hidden by a stronger one", "a bend", "a pair", "a team"],
)
def test_the_columns_that_matter_are_chosen(shape, target, columns):
    rng = np.random.default_rng(2)
    X = rng.normal(size=shape)
    found = chosen(X, target(X) + 0.3 * rng.normal(size=len(X)))
    assert columns <= found and len(found - columns) <= 1


def test_noise_is_seldom_chosen_even_if_it_is_skewed_or_repeats_within_groups():
    rng, groups, alarms = np.random.default_rng(3), np.arange(100) // 5, 0
    for _ in range(20):
        y, X = rng.lognormal(size=100), rng.normal(size=(100, 60))
        alarms += bool(chosen(X, y)) + bool(chosen(1.0 * (X > 2), 1.0 * (y > 4)))
        alarms += bool(chosen(X[groups], y[groups], groups))
    assert alarms <= 3


def test_selected_columns_start_lower_as_far_as_the_same_samples_weight_them():
    X = np.random.default_rng(0).normal(size=(100, 20))
    training = TrainingSet([Table("view", X)], X[:, :1], Regression())
    bank, problem = kernel_weights.bank_of(training), kernel_weights.problem_of(training)
    packed = pack(bank.training_blocks(), len(bank.kinds))
    for overlap, ratio in ((1, np.exp(-3)), (0, 1)):
        centre = kernel_weights.prior_of(bank, packed, problem, training.task, overlap).centre
        start = dict(zip(bank.kinds, centre.kernels, strict=True))
        assert start["selected standard linear"] / start["standard linear"] == pytest.approx(ratio)
