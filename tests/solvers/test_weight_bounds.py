"""At the default tolerance, each normalised kernel weight is within 0.02 of cvxpy's."""

import numpy as np
import pytest
from mkl_problems import make_problem, recomputed_gap, solve_primal
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

from mtmkl import MKLClassifier
from mtmkl.kernels.output import low_rank_output_kernel, output_kernel
from mtmkl.solvers import mkl_path
from mtmkl.solvers.curvature import Curvature
from mtmkl.solvers.mkl import solve_paths
from mtmkl.solvers.path import Options
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import SVMs, Tasks

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def normalised(weights):
    return weights / weights.sum()


def exact_weights(kernels, targets, C, p, costs=1.0, epsilon=None):
    kernels = np.array(kernels, dtype=np.float64)
    return normalised(solve_primal(kernels, targets, C, p, costs, epsilon)[1])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("task", ["binary", "shared", "regression"])
@pytest.mark.parametrize("p", [1, 1.1, 2, 4])
def test_any_task_norm_cost_and_precision(p, task, seed):
    rng = np.random.default_rng([seed, round(10 * p), len(task)])
    kernels, target, y = make_problem(rng, n=30, m=3)
    noise = rbf_kernel(rng.normal(size=(len(y), 20)))
    kernels = [kernel.astype(rng.choice(["f4", "f8"])) for kernel in (*kernels, noise)]
    costs, epsilon = rng.uniform(0.5, 2, len(y)), 0.1 if task == "regression" else None
    classes = np.where(np.digitize(target, [-0.4, 0.4]) == np.arange(3)[:, None], 1, -1)
    targets = {"binary": y[None], "shared": classes, "regression": target[None]}[task]
    tasks = (
        Tasks.regression(targets, epsilon, costs)
        if epsilon
        else Tasks.classification(targets, costs)
    )
    Cs = [0.001, 1 / 16, 1, 30]
    options = Options(p, 1e-3, shared=True)
    solution = solve_paths(KernelStack.of(kernels), tasks, Cs, options)[0][seed]
    error = abs(
        normalised(solution.weights) - exact_weights(kernels, targets, Cs[seed], p, costs, epsilon)
    )
    assert error.max() <= 0.02 and solution.share_error <= 0.02


def test_the_gap_alone_would_leave_noise_a_large_share():
    kernels, _, y = make_problem(0, m=2)
    kernels.append(rbf_kernel(np.random.default_rng(1).normal(size=(len(y), 1))))
    tasks, exact = Tasks.classification(y[None]), exact_weights(kernels, y, 1e-4, 1)
    options = Options(1, 1e-3, scores_only=True)
    [[rough]] = solve_paths(KernelStack.of(kernels), tasks, [1e-4], options)
    assert exact[2] < 0.001 and normalised(rough.weights)[2] > 0.2 and rough.gap <= 1e-3
    model = MKLClassifier(C=1e-4, p=1, kernel="precomputed", normalize=False).fit(kernels, y)
    assert_allclose(np.ravel(model.weight_shares_), exact, atol=0.02)


@pytest.mark.parametrize("p", [1, 2])
def test_output_kernels_given_as_factors(p):
    kernels, target, y = make_problem(1, m=2)
    scores = 0.3 * (target + np.random.default_rng(0).normal(size=(3, len(y))))
    thin = kernels + [low_rank_output_kernel(row) for row in scores]
    dense = kernels + [output_kernel(row, dtype=np.float64) for row in scores]
    for solution in mkl_path(thin, y, [0.001, 1 / 16, 4], p):
        assert_allclose(
            normalised(solution.weights), exact_weights(dense, y, solution.C, p), atol=0.02
        )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_repeated_kernels_split_their_share_in_any_way_without_a_warning(dtype):
    kernels, _, y = make_problem(2)
    repeated = np.array([*kernels, *kernels, np.mean(kernels, axis=0)], dtype)
    for solution in mkl_path(repeated, y, [0.001, 1 / 16, 4], p=1):
        folded = solution.weights[:4] + solution.weights[4:8] + solution.weights[8] / 4
        assert_allclose(folded, exact_weights(kernels, y, solution.C, 1), atol=0.02)
        assert solution.n_iter < 15


@pytest.mark.parametrize("p", [1, 2, 20])
def test_a_constant_kernel_gets_nothing(p):
    kernels, _, y = make_problem(3)
    for solution in mkl_path([*kernels, np.full_like(kernels[0], 0.3)], y, [0.001, 1], p):
        assert normalised(solution.weights)[-1] <= 0.02


def test_weights_that_are_not_settled_warn_although_the_gap_is_small():
    kernels, _, y = make_problem(0)
    with pytest.warns(ConvergenceWarning, match="share of the weights may be off"):
        [solution] = mkl_path(kernels, y, [1e-5], p=1, max_iter=1)
    assert recomputed_gap(solution, kernels, y, 1e-5, 1) <= 1e-3 and solution.share_error > 0.02


@pytest.mark.parametrize("panel", [4, 1000])
def test_curvature_agrees_with_finite_differences(panel, monkeypatch):
    monkeypatch.setattr("mtmkl.solvers.curvature._PANEL", panel)
    kernels, _, y = make_problem(0)
    svms = SVMs(KernelStack.of(kernels), Tasks.classification(y[None]), C=10.0)
    weights, step = np.full(4, 0.25), 1e-5 * np.array([1, -2, 0, 3])
    before, coef = svms.solve(weights, 1e-11), svms.dual_coef.copy()
    curvature = Curvature(svms, weights, svms.room() > 0)
    after = svms.solve(weights + step, 1e-11)
    assert_allclose(curvature.hessian @ step, (before.norms - after.norms) / 2, rtol=0.01)
    fall = (coef - svms.dual_coef)[curvature.moving]
    assert_allclose(curvature.responses @ step, fall, atol=0.01 * abs(fall).max())
