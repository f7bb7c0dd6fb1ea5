"""The lp-norm MKL solver against cvxpy, LIBSVM and the definition of the duality gap."""

import numpy as np
import pytest
from mkl_problems import make_problem, recomputed_gap, scores_of, solve_primal
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, SVR

from mtmkl.kernels.output import low_rank_output_kernel, output_kernel
from mtmkl.solvers import mkl_path, mkl_paths
from mtmkl.solvers.coupling import Coupling
from mtmkl.solvers.mkl import solve_paths
from mtmkl.solvers.path import Options
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import SVMs, Tasks, best_intercept

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

GRID = 2.0 ** np.arange(-4, 5)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("epsilon", [None, 0.1], ids=["classification", "regression"])
@pytest.mark.parametrize("p", [1, 4 / 3, 2, 4])
def test_objective_weights_and_scores_agree_with_cvxpy(p, epsilon, weighted):
    kernels, target, y = make_problem(0, n=30)
    costs = np.random.default_rng(1).uniform(0.2, 3, len(y)) if weighted else 1.0
    if epsilon is None:
        target, tasks = y, Tasks.classification(y[None], costs)
    else:
        tasks = Tasks.regression(target[None], epsilon, costs)
    [[ours]] = solve_paths(KernelStack.of(kernels), tasks, [2.0], Options(p, 1e-9))
    objective, kernel_weights, scores = solve_primal(kernels, target, 2.0, p, costs, epsilon)
    assert ours.objective == pytest.approx(objective, rel=1e-6)
    assert_allclose(ours.weights, kernel_weights, atol=1e-3)
    assert_allclose(scores_of(ours, kernels), scores[:, 0], atol=2e-3)


@pytest.mark.parametrize("p", [1.5, 2, 10])
def test_the_coupling_is_the_derivative_of_the_weights_and_of_the_scores(p):
    kernels, rng = np.array(make_problem(0, n=30)[0]), np.random.default_rng(0)
    coef, step = rng.normal(size=30), 1e-6 * rng.normal(size=30)

    def best_weights(coef):
        weights = (kernels @ coef @ coef) ** (1 / (p - 1))
        return weights / np.linalg.norm(weights, p)

    coupling = Coupling(coef, kernels @ coef, kernels @ coef @ coef, p)
    change = best_weights(coef + step) - best_weights(coef)
    assert_allclose(coupling.weights, best_weights(coef))
    assert_allclose(coupling.weights_at(coef + step) - coupling.weights, change, rtol=1e-3)
    assert_allclose(coupling.scores(coef + step), change @ (kernels @ coef), rtol=1e-3, atol=1e-11)


def one_kernel_a_column():
    """The weights move far from C to C here, and the analytic update is slow to follow them."""
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(6, 200))
    y = np.where(columns[0] + np.sin(4 * columns[1]) + rng.normal(size=200) > 0, 1, -1)
    return [np.exp(-(np.subtract.outer(column, column) ** 2)) for column in columns], y


@pytest.mark.parametrize("p", [1.5, 2, 4])
def test_moving_weights_are_followed_in_few_rounds(p):
    kernels, y = one_kernel_a_column()
    path = mkl_path(kernels, y, GRID, p)
    assert sum(solution.n_iter for solution in path) < 3 * len(GRID)
    for solution in path[3::5]:
        objective, weights, _ = solve_primal(kernels, y, solution.C, p)
        assert solution.objective == pytest.approx(objective, rel=1e-3)
        shares = solution.weights / solution.weights.sum()
        assert_allclose(shares, weights / weights.sum(), atol=0.02)


def test_alternating_steps_finish_where_newtons_stall(monkeypatch):
    stalled = []
    monkeypatch.setattr(SVMs, "solve_coupled", lambda *arguments: stalled.append(arguments))
    kernels, y = one_kernel_a_column()
    for solution in mkl_path(kernels, y, GRID):
        assert recomputed_gap(solution, kernels, y, solution.C, 2) <= 1e-3
    assert stalled


@pytest.mark.parametrize("epsilon", [None, 0.0, 0.3])
@pytest.mark.parametrize("seed", range(10))
def test_the_intercept_is_the_middle_of_those_with_the_least_loss(seed, epsilon):
    rng = np.random.default_rng(seed)
    residuals, costs = rng.integers(-8, 8, 12) / 4, rng.integers(0, 3, 12)  # with ties and zeros
    if epsilon is None:
        tasks = Tasks.classification(np.resize([1, -1], (1, 12)), costs)
    else:
        tasks = Tasks.regression(residuals[None], epsilon, costs)
    (lower, upper), margin = tasks.box[0], tasks.epsilon
    intercepts = np.arange(-60, 61) / 20
    errors = residuals - intercepts[:, None]
    losses = np.maximum(errors - margin, 0) @ upper + np.minimum(errors + margin, 0) @ lower
    best = intercepts[losses < losses.min() + 1e-9]
    assert best_intercept(residuals, tasks.box[0], margin) == pytest.approx(best.mean())


@pytest.mark.parametrize("p", [1, 2])
def test_shared_weights_agree_with_cvxpy(p):
    kernels, target, _ = make_problem(2, n=30)
    labels = np.where(np.digitize(target, [-0.5, 0.5]) == np.arange(3)[:, None], 1, -1)
    paths = solve_paths(
        KernelStack.of(kernels), Tasks.classification(labels), [1.0], Options(p, 1e-9, shared=True)
    )
    objective, kernel_weights, _ = solve_primal(kernels, labels, 1.0, p)
    for [solution] in paths:
        assert solution.objective == pytest.approx(objective, rel=1e-6)
        assert_allclose(solution.weights, kernel_weights, atol=1e-3)


@pytest.mark.parametrize(("count", "p"), [(1, 2), (1, 1), (4, np.inf)])
def test_one_kernel_or_infinite_p_is_libsvm_on_the_sum(count, p):
    kernels, target, y = make_problem(3, n=120)
    kernels, total = kernels[:count], sum(kernels[:count])
    for solution in mkl_path(kernels, y, [0.3, 10], p, tol=1e-9):
        libsvm = SVC(kernel="precomputed", C=solution.C, tol=1e-8).fit(total, y)
        assert_array_equal(solution.weights, 1)
        assert_allclose(scores_of(solution, kernels), libsvm.decision_function(total), atol=1e-4)
    tasks = Tasks.regression(target[None], 0.2)
    [[solution]] = solve_paths(KernelStack.of(kernels), tasks, [3.0], Options(p, 1e-9))
    libsvm = SVR(kernel="precomputed", C=3, epsilon=0.2, tol=1e-8).fit(total, target)
    assert_allclose(scores_of(solution, kernels), libsvm.predict(total), atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("p", [1, 1.001, 1.2, 1.5, 2, 50, np.inf])
def test_the_reported_gap_is_the_true_one_along_the_path(p, dtype):
    kernels, _, y = make_problem(4, n=150, m=6)
    kernels = [kernel.astype(dtype) for kernel in kernels]
    Cs = np.random.default_rng(0).permutation([*GRID, 1, 1e4])
    for C, solution in zip(Cs, mkl_path(kernels, y, Cs, p), strict=True):
        assert solution.C == C and solution.gap <= 1e-3
        assert recomputed_gap(solution, kernels, y, C, p) == pytest.approx(solution.gap, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("p", [1, 2])
def test_the_order_of_rows_and_kernels_does_not_matter(p, seed):
    kernels, _, y = make_problem(seed, n=60)
    rng = np.random.default_rng(seed)
    rows, order = rng.permutation(len(y)), rng.permutation(len(kernels))
    [plain] = mkl_path(kernels, y, [1], p, tol=1e-10)
    [mixed] = mkl_path([kernels[at][np.ix_(rows, rows)] for at in order], y[rows], [1], p, 1e-10)
    assert_allclose(mixed.weights, plain.weights[order], atol=1e-4)
    assert_allclose(mixed.dual_coef, plain.dual_coef[rows], atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("p", [1, 2])
def test_a_weight_of_two_is_a_repeated_row_and_zero_a_missing_one(p, seed):
    kernels, _, y = make_problem(seed)
    counts = np.random.default_rng(seed).integers(0, 3, len(y))
    rows = np.repeat(np.arange(len(y)), counts)
    repeated = [kernel[np.ix_(rows, rows)] for kernel in kernels]
    [weighted] = mkl_path(kernels, y, [1], p, 1e-10, sample_weight=counts)
    [explicit] = mkl_path(repeated, y[rows], [1], p, 1e-10)
    assert_allclose(weighted.weights, explicit.weights, atol=1e-4)
    assert_allclose(scores_of(weighted, kernels)[rows], scores_of(explicit, repeated), atol=1e-4)


@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_each_class_keeps_to_its_rows_kernels_and_grid_on_any_number_of_threads(p):
    kernels, target, _ = make_problem(5, n=80)
    labels = np.where(target[:, None] > [-0.5, 0, 0.5], 1, -1).astype(np.int8)
    labels[::5, 1] = 0
    allowed = np.array([[1, 1, 1, 1], [1, 0, 1, 1], [1, 0, 1, 0]], dtype=bool)
    grids = np.array([[1, 2], [0.5, 4], [8, 3]])
    paths = mkl_paths(kernels, labels, grids, p, allowed=allowed)
    threaded = mkl_paths(kernels, labels, grids, p, allowed=allowed, n_jobs=2)
    for task, at in np.ndindex(grids.shape):
        solution, y = paths[task][at], labels[:, task]
        assert not solution.weights[~allowed[task]].any() and not solution.dual_coef[y == 0].any()
        usable = np.array(kernels) * allowed[task][:, None, None]
        assert recomputed_gap(solution, usable, y, grids[task, at], p) <= 1e-3
        # One job may use a threaded BLAS, which adds in another order.
        assert_allclose(threaded[task][at].dual_coef, solution.dual_coef, atol=1e-9)


def test_a_class_with_one_sign_scores_that_sign():
    kernels, _, y = make_problem(0)
    [[positive], [negative]] = mkl_paths(kernels, np.tile([1, -1], (len(y), 1)), [1.0])
    assert_array_equal(scores_of(positive, kernels), 1)
    assert_array_equal(scores_of(negative, kernels), -1)


@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_low_rank_kernels_given_or_found_solve_the_dense_problem(p):
    kernels, target, y = make_problem(6, n=420, m=2)
    scores = 0.3 * (target + np.random.default_rng(0).normal(size=(2, len(y))))
    features = [(kernel + np.eye(len(y))).astype(np.float32) for kernel in kernels]
    dense = features + [output_kernel(row) for row in scores]
    assert list(KernelStack.of(dense).factorised().low_rank) == [2, 3]
    for given in (dense, features + [low_rank_output_kernel(row) for row in scores]):
        for solution in mkl_path(given, y, [0.1, 1, 10], p):
            gap = recomputed_gap(solution, dense, y, solution.C, p)
            assert gap == pytest.approx(solution.gap, abs=2e-5)


def test_a_tight_tolerance_goes_back_from_factors_to_the_matrices():
    kernels, target, y = make_problem(6, n=420, m=2)
    noisy = 0.3 * (target + np.random.default_rng(0).normal(size=len(y)))
    kernels = [kernels[0] + np.eye(len(y)), output_kernel(noisy, dtype=np.float64)]
    [solution] = mkl_path(kernels, y, [1], tol=1e-9)
    assert recomputed_gap(solution, kernels, y, 1, 2) == pytest.approx(solution.gap, abs=1e-12)


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize(
    "case", ["constant", "zero", "repeated kernels", "repeated rows", "linear"]
)
def test_degenerate_problems_converge(case, p):
    kernels, _, y = make_problem(7, n=100)
    rows = np.arange(len(y)) // 2
    columns = np.random.default_rng(0).normal(size=(5, len(y))) + 0.3 * y
    kernels = {
        "constant": [*kernels, np.ones_like(kernels[0])],
        "zero": [*kernels, np.zeros_like(kernels[0])],
        "repeated kernels": kernels + kernels,
        "repeated rows": [kernel[np.ix_(rows, rows)] for kernel in kernels],
        "linear": [np.outer(column, column) for column in columns],
    }[case]
    for solution in mkl_path(kernels, y, [0.01, 1, 1000], p):
        assert recomputed_gap(solution, kernels, y, solution.C, p) <= 1e-3


def test_only_constant_kernels_give_the_majority():
    y = np.array([1, -1, -1, -1])
    [solution] = mkl_path([np.ones((4, 4))] * 2, y, [1], p=1)
    assert solution.intercept == pytest.approx(-1) and solution.gap <= 1e-3


@pytest.mark.parametrize("settings", [{"max_iter": 1}, {"tol": 1e-300}])
def test_an_unreachable_tolerance_ends_with_a_warning_and_an_honest_gap(settings):
    kernels, _, y = make_problem(8)
    kernels = [kernel.astype(np.float32) for kernel in kernels]
    with pytest.warns(ConvergenceWarning, match="duality gap"):
        solutions = mkl_path(kernels, y, [1, 100], p=1, **settings)
    for solution in solutions:
        gap = recomputed_gap(solution, kernels, y, solution.C, 1)
        assert gap == pytest.approx(solution.gap, abs=1e-10)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_an_overflow_is_not_mistaken_for_convergence():
    kernels, _, y = make_problem(8)
    with pytest.warns(ConvergenceWarning):
        assert mkl_path(kernels, y, [1e308], max_iter=1)[0].gap > 1e-3
