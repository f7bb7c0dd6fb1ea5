from itertools import pairwise

import numpy as np
import pytest
from multiclass_problems import make_problem
from sklearn.svm import LinearSVC

from mtmkl.errors import InputError
from mtmkl.solvers.multiclass.dual import DualSolver
from mtmkl.solvers.multiclass.losses import make_loss, tree_costs
from mtmkl.solvers.multiclass.obscure import Obscure
from mtmkl.solvers.weights import block_norm_from_p, p_from_block_norm

TREE = {0: "pet", 1: "pet", 2: "bird", 3: "vehicle", "pet": "animal", "bird": "animal"}
LOSSES = {
    "hinge": make_loss("hinge", 4),
    "logistic": make_loss("logistic", 4),
    "tree": make_loss("hinge", 4, tree_costs(TREE, range(4))),
    "one-sided": make_loss("hinge", 4, np.triu(np.full((4, 4), 2.0), 1)),
    "logistic tree": make_loss("logistic", 4, tree_costs(TREE, range(4))),
}


def run_obscure(problem, loss, C, p, online_epochs, epochs, seed=0):
    solver = Obscure(loss, p)
    rng = np.random.default_rng(seed)
    stages = list(solver.run(problem.kernels, problem.labels, C, online_epochs, epochs, rng))
    return solver, stages


@pytest.mark.parametrize("p", [1, 1.22, 2, np.inf])
@pytest.mark.parametrize(
    ("name", "C"), [("hinge", 0.3), ("hinge", 50), ("tree", 2), ("one-sided", 1)]
)
def test_dual_solver_agrees_with_cvxpy_and_its_gap_is_honest(name, C, p):
    problem, loss = make_problem(1), LOSSES[name]
    optimum, _ = problem.optimum(loss, C, p)
    for tol in (1e-1, 1e-4):
        found = DualSolver(problem.kernels, problem.labels, loss, tol).solve(C, p)
        assert found.gap <= tol
        assert problem.objective(found.model, loss, C, p) == pytest.approx(found.objective)
        assert found.objective * (1 - found.gap) <= optimum * (1 + 1e-6)
        assert optimum <= found.objective * (1 + 1e-6)
        assert np.linalg.norm(found.model.weights, p) == pytest.approx(1)


def test_block_norm_1_keeps_the_kernels_that_cvxpy_keeps_and_no_other():
    problem = make_problem(7, noises=(0.3, 0.5, 0.6, 3, 5, 8))
    lengths = problem.block_lengths(LOSSES["hinge"], 0.1, 1)
    solver = DualSolver(problem.kernels, problem.labels, LOSSES["hinge"], 1e-5)
    weights = solver.solve(0.1, p_from_block_norm(1)).model.weights
    np.testing.assert_allclose(weights, lengths / lengths.sum(), atol=5e-3)
    np.testing.assert_array_equal(weights > 0, lengths > 1e-5)
    assert 0 < np.count_nonzero(weights) < 6


def test_plain_sum_is_liblinears_crammer_singer():
    problem = make_problem(2)
    features = np.hstack(problem.views)
    theirs = LinearSVC(multi_class="crammer_singer", fit_intercept=False, tol=1e-8, random_state=0)
    theirs.fit(features, problem.labels)
    solver = DualSolver(problem.kernels, problem.labels, LOSSES["hinge"], 1e-9)
    ours = solver.solve(1.0, np.inf).model
    np.testing.assert_allclose(ours.scores(problem.kernels), features @ theirs.coef_.T, atol=1e-3)


@pytest.mark.parametrize("seed", range(30))
def test_dual_solver_converges_with_awkward_kernels_from_any_start(seed):
    rng = np.random.default_rng(seed)
    problem = make_problem(seed, samples=rng.integers(4, 50), noises=rng.uniform(0.3, 3, 3))
    problem.views[0][0] = 0
    problem.views[1][1] = problem.views[1][2]
    problem.views += [problem.views[0], np.ones((len(problem.labels), 1)), 0 * problem.views[0]]
    start = None
    for _ in range(2):
        C, p = 10 ** rng.uniform(-2, 1.5), rng.choice([1, 1.02, 1.3, 4, np.inf])
        found = DualSolver(problem.kernels, problem.labels, LOSSES["hinge"]).solve(C, p, start)
        assert found.gap <= 1e-2
        assert problem.objective(found.model, LOSSES["hinge"], C, p) == pytest.approx(
            found.objective
        )
        start = found.model


@pytest.mark.parametrize("p", [1.22, np.inf])
@pytest.mark.parametrize("name", LOSSES)
def test_obscure_agrees_with_cvxpy_and_its_ball_holds_the_optimum(name, p):
    problem, loss = make_problem(3), LOSSES[name]
    optimum, length = problem.optimum(loss, 0.5, p)
    solver, _ = run_obscure(problem, loss, 0.5, p, online_epochs=3, epochs=600)
    reached = problem.objective(solver.model(), loss, 0.5, p)
    assert reached == pytest.approx(solver.objective(problem.kernels, problem.labels, 0.5))
    assert optimum * (1 - 1e-6) <= reached <= optimum * 1.01
    assert length <= solver.radius


@pytest.mark.parametrize("block_norm", [1.1, 1.5, 2])
def test_online_stage_stops_within_the_theorems_bounds_on_separable_data(block_norm):
    problem, p = make_problem(4, noises=(0.3, 0.5, 2, 4)), p_from_block_norm(block_norm)
    shortest = problem.shortest_separator(p)
    solver, stages = run_obscure(problem, LOSSES["hinge"], 1000, p, online_epochs=5000, epochs=0)
    assert len(stages) < 5000
    assert 0 < solver.online_updates <= 4 * solver.q * 4 ** (2 / solver.q) * shortest**2
    assert shortest <= solver.radius <= 4 * shortest


def test_descent_follows_the_published_steps():
    """Both stages again, on explicit vectors and with none of the solver's bookkeeping."""
    problem, C, q = make_problem(5), 2.0, 6.0
    solver, _ = run_obscure(problem, LOSSES["hinge"], C, 1.5, online_epochs=1, epochs=2)
    features, labels, rng = np.array(problem.views), problem.labels, np.random.default_rng(0)
    theta = np.zeros((4, 6, 4))

    def length():
        return np.linalg.norm(np.linalg.norm(theta, axis=(1, 2)), q)

    def scores():
        link = (np.linalg.norm(theta, axis=(1, 2)) / (length() or 1)) ** (q - 2) / q
        return np.einsum("j,jid,jdc->ic", link, features, theta)

    def descent(sample):
        worst = np.argmax(scores()[sample] + 1 - np.eye(4)[labels[sample]])
        return features[:, sample, :, None] * (np.eye(4)[labels[sample]] - np.eye(4)[worst])

    for sample in rng.permutation(36):
        theta += 4 ** (-2 / q) * descent(sample)
    lam, s = 1 / (C * 36), 0.0
    loss = LOSSES["hinge"].values(scores(), labels).mean()
    radius = np.sqrt(min(2 / lam, (length() / q) ** 2 + 2 * loss / lam))
    for t, sample in enumerate([*rng.permutation(36), *rng.permutation(36)], start=1):
        step, d = descent(sample), lam * t + s
        slope = lam * length() / q + np.sqrt(2) * 4 ** (1 / q) * step.any()
        s += (np.sqrt(d**2 + q * slope**2 / radius**2) - d) / 2
        theta = (1 - lam / (lam * t + s)) * theta + q / (lam * t + s) * step
        theta *= min(1, q * radius / length())
    assert solver.radius == pytest.approx(radius)
    np.testing.assert_allclose(solver.model().scores(problem.kernels), scores(), atol=1e-9)


def test_a_stream_gives_the_same_model_however_it_is_cut():
    problem = make_problem(6)
    models = []
    for cuts in ([0, 36], [0, 1, 20, 36]):
        solver = Obscure(LOSSES["hinge"], 2)
        for first, end in pairwise(cuts):
            solver.learn_online(
                problem.kernels[:, first:end, :end].copy(), problem.labels[first:end]
            )
        models.append(solver.model())
    assert models[0].coefficients.any()
    np.testing.assert_allclose(models[0].coefficients, models[1].coefficients)
    np.testing.assert_allclose(models[0].weights, models[1].weights)


def test_the_two_exponents_convert():
    for block_norm, p in [(1, 1), (1.1, 11 / 9), (4 / 3, 2), (2, np.inf)]:
        assert p_from_block_norm(block_norm) == pytest.approx(p)
        assert block_norm_from_p(p) == pytest.approx(block_norm)


def test_tree_costs_count_edges():
    edges = [[0, 2, 4, 5], [2, 0, 4, 5], [4, 4, 0, 5], [5, 5, 5, 0]]
    np.testing.assert_allclose(tree_costs(TREE, range(4)), np.array(edges) / 5)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: tree_costs({0: "a", "a": 0, 1: "a"}, [0, 1]), "cycle"),
        (lambda: tree_costs({0: "a"}, [0, 1]), r"lacks the classes \[1\]"),
        (lambda: make_loss("hinge", 3, np.ones((2, 2))), "each of the 3 classes"),
        (lambda: make_loss("hinge", 2, np.ones((2, 2))), "zeros on the diagonal"),
        (lambda: make_loss("square", 2), "'hinge' or 'logistic'"),
        (lambda: p_from_block_norm(4), "give p instead"),
        (lambda: Obscure(LOSSES["hinge"], 1), "needs p > 1"),
    ],
)
def test_bad_settings_are_explained(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()
