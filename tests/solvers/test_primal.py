"""The primal solver against cvxpy."""

import cvxpy as cp
import numpy as np
import pytest

from mtmkl.kernels.blocks import recomputed
from mtmkl.solvers.primal import Primal


@pytest.mark.parametrize(("p", "rounding"), [(1.5, 1), (2, 0.05), (np.inf, 0.5)])
def test_it_reaches_the_optimum_within_its_gap(p, rounding):
    rng, kernel_of = np.random.default_rng(0), np.repeat(range(3), 4)
    X = (rng.normal(size=(150, 12)) * rng.uniform(0.1, 1, 12)).astype(np.float32)
    signs = np.sign(X[:, [0, 5]] + X[:, [1, 9]] / 2 + rng.normal([0, -0.5], 0.3, (150, 2)))
    signs[rng.random(signs.shape) < 0.3] = 0
    allowed, Cs = np.array([[1, 1, 1], [1, 1, 0]], bool).T, np.array([0.1, 3])
    blocks = recomputed(X.__getitem__, range(150))
    solved = Primal(blocks, kernel_of, X.var(axis=0), signs, allowed, p, rounding).solve(Cs, 1e-4)
    assert solved.gaps.max() <= 1e-4
    np.testing.assert_allclose(np.linalg.norm(solved.kernel_weights, p, axis=0), 1)
    for y, C, mask, ours in zip(signs.T, Cs, allowed.T, solved.weights.T, strict=True):
        w = cp.Variable(13)
        short = cp.pos(1 - cp.multiply(y[y != 0], X[y != 0] @ w[:12] + w[12]))
        lengths = cp.hstack([cp.norm(w[:12][kernel_of == at]) for at in range(3)])
        loss = C * cp.sum(cp.huber(short, rounding)) / (2 * rounding)
        objective = loss + cp.square(cp.pnorm(lengths, 2 / (1 + 1 / p), approx=False)) / 2
        best = cp.Problem(
            cp.Minimize(objective), [cp.multiply(w[:12], ~mask[kernel_of]) == 0]
        ).solve()
        w.value = ours
        assert best * (1 - 1e-6) <= objective.value <= best * (1 + 2e-4)
        assert not ours[:12][~mask[kernel_of]].any()
