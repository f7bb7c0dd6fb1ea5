"""The compiled mixture against the bank's own kernels."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_limits

from mtmkl.kernels.views import Matrix, Table, Vectors, eligible
from mtmkl.methods.auto.bank import Bank, WeightedBank
from mtmkl.methods.auto.embeddings import PiecewiseLinear
from mtmkl.methods.auto.fused import ROWS_A_TASK, FusedBank
from mtmkl.methods.auto.piecewise_products import PiecewiseProducts


@pytest.mark.parametrize("seed", range(3))
def test_a_block_is_the_mixture_for_every_kind_of_view(seed):
    rng = np.random.default_rng(seed)
    gappy, points = rng.normal(5, 3, (400, 6)), rng.normal(size=(400, 3))
    gappy[rng.random(gappy.shape) < 0.1] = gappy[rng.random(400) < 0.2] = np.nan
    views = [
        Table("gaps", gappy),
        Table("words", sparse.random_array((400, 80), density=0.04, format="csr", rng=rng)),
        Table("constant", np.ones((400, 2))),
        Vectors("histograms", rng.poisson(2, (400, 20)).astype(np.float32), "chi2_shares"),
        Matrix.of("given", points @ points.T),
    ]
    bank = Bank.learn([view[:300] for view in views], select=lambda rows: rng.random(rows.shape[1]))
    shares, new = rng.dirichlet(np.ones(len(bank.kinds))), [view[250:] for view in views]
    (ours,), (theirs,) = (kind(bank, shares, 0.3).blocks(new) for kind in (FusedBank, WeightedBank))
    assert abs(theirs).max() > 0.5
    np.testing.assert_allclose(ours, theirs, atol=2e-4)
    ours, theirs = (kind(bank, shares, 0.3).training_block() for kind in (FusedBank, WeightedBank))
    np.testing.assert_allclose(ours, theirs, atol=2e-4)


def test_only_samples_with_a_column_can_be_landmarks():
    stored = Matrix("", np.zeros((6, 2)), np.arange(6), True, np.array([1, 4]))
    assert eligible([Table("", np.zeros((3, 1))), stored[3:]]).tolist() == [False, True, False]


@pytest.mark.parametrize("seed", range(3))
def test_running_sums_give_the_products_of_steps(seed):
    rng = np.random.default_rng(seed)
    values = np.c_[rng.normal(size=(300, 4)), rng.poisson(1, (300, 2)), rng.random(300) < 0.3]
    values[rng.random(values.shape) < 0.1] = np.nan
    steps = PiecewiseLinear.learn(values[:130], rng.random(7))
    fixed, rows = steps(values[:130], np.float32), np.arange(299, 100, -2)
    found = PiecewiseProducts(steps, fixed).of(steps.filled(values, np.float32))(rows)
    np.testing.assert_allclose(found[:, :130], steps(values[rows]) @ fixed.T, atol=1e-5)


def test_threads_and_pickling_change_no_block():
    views = [Table("", np.random.default_rng(0).normal(size=(2 * ROWS_A_TASK + 9, 5)))]
    bank = Bank.learn([views[0][:100]])
    kernels = FusedBank(bank, np.ones(len(bank.kinds)), 0.1)
    unused = pickle.dumps(kernels)
    with threadpool_limits(1):
        (alone,) = kernels.blocks(views)
    with threadpool_limits(2):
        (shared,) = pickle.loads(pickle.dumps(kernels)).blocks(views)
    np.testing.assert_array_equal(alone, shared)
    np.testing.assert_allclose(
        alone, *WeightedBank(bank, kernels.weights, 0.1).blocks(views), atol=1e-3
    )
    assert len(pickle.dumps(kernels)) == len(unused)
