"""The compiled mixture against the bank's own kernels."""

import numpy as np
import pytest
from scipy import sparse

from mtmkl.kernels.bank import Bank
from mtmkl.kernels.landmarks import Landmarks, eligible
from mtmkl.kernels.views import Matrix, Table, Vectors
from mtmkl.methods.ridge import Mixture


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
    bank = Bank.learn([view[:300] for view in views], choose=lambda rows: rng.random(rows.shape[1]))
    shares, new = rng.dirichlet(np.ones(len(bank.kinds))), [view[250:] for view in views]
    (ours,), (theirs,) = (kind(bank, shares, 0.3).blocks(new) for kind in (Landmarks, Mixture))
    assert abs(theirs).max() > 0.5
    np.testing.assert_allclose(ours, theirs, atol=2e-4)


def test_only_items_with_a_column_can_be_landmarks():
    stored = Matrix("", np.zeros((6, 2)), np.arange(6), True, np.array([1, 4]))
    assert eligible([Table("", np.zeros((3, 1))), stored[3:]]).tolist() == [False, True, False]
