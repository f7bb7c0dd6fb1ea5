import cvxpy as cp
import numpy as np
import pytest
from multiclass_problems import make_problem
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from mtmkl.solvers.multiclass.lp_beta import Experts
from mtmkl.solvers.multiclass.one_vs_rest import average_path, one_vs_rest
from mtmkl.solvers.multiclass.programmes import MarginProgramme
from mtmkl.solvers.multiclass.silp import silp_path


def libsvm_scores(kernel, labels, C, training, scored):
    svms = OneVsRestClassifier(SVC(kernel="precomputed", C=C, tol=1e-8))
    svms.fit(kernel[np.ix_(training, training)], labels[training])
    return svms.decision_function(kernel[np.ix_(scored, training)])


def test_average_kernel_agrees_with_libsvm():
    problem, everything = make_problem(0), np.ones(36, bool)
    Cs = [10.0, 2.0]
    for C, model in zip(Cs, average_path(problem.kernels, problem.signs, Cs, 1e-6), strict=True):
        theirs = libsvm_scores(problem.kernels.mean(0), problem.labels, C, everything, everything)
        np.testing.assert_allclose(model.scores(problem.kernels), theirs, atol=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("tol", [1e-1, 1e-4])
def test_working_sets_reach_libsvms_objective_on_all_the_samples(dtype, tol):
    """Far more samples than the first working set holds, on a path of Cs and then in folds."""
    problem = make_problem(5, samples=600, class_count=12, noises=(0.5,))
    kernel, signs = np.exp(3 * problem.kernels[0] - 3), problem.signs
    Cs, held_out = [0.3, 30, 30, 2], np.array([[-1], [-1], [0], [1]]) == np.arange(600) % 5
    svms = one_vs_rest(kernel.astype(dtype), signs, Cs, tol, held_out)
    for at, (C, used) in enumerate(zip(Cs, ~held_out, strict=True)):
        coefficients, optimum = svms.coefficients[at], 0.0
        for y in signs[used].T:
            theirs = SVC(kernel="precomputed", C=C, tol=1e-7).fit(kernel[used][:, used], y)
            a, support = theirs.dual_coef_[0], np.flatnonzero(used)[theirs.support_]
            optimum += abs(a).sum() - a @ kernel[support][:, support] @ a / 2
        scores = kernel @ coefficients + svms.intercepts[at]
        primal = np.vdot(coefficients, kernel @ coefficients) / 2
        primal += C * np.maximum(1 - signs * scores, 0)[used].sum()
        assert not coefficients[~used].any()
        np.testing.assert_allclose(svms.scores[at], scores, atol=1e-4)
        assert svms.primals[at] == pytest.approx(primal, rel=1e-4)
        assert primal * (1 - 1.1 * tol) <= optimum <= primal


def test_svms_reach_their_gap_where_smo_stalls_or_a_class_is_held_out_whole():
    problem = make_problem(6, samples=200, noises=(3.0,))
    kernel, held_out = problem.kernels[0], problem.labels == 3
    svms = one_vs_rest(kernel, problem.signs, [1e4], 1e-4, held_out)
    coefficients = svms.coefficients[0]
    dual = abs(coefficients).sum() - np.vdot(coefficients, kernel @ coefficients) / 2
    loss = np.maximum(1 - problem.signs * (kernel @ coefficients + svms.intercepts[0]), 0)
    primal = abs(coefficients).sum() - dual + 1e4 * loss[~held_out].sum()
    assert primal - dual <= 1e-4 * primal
    np.testing.assert_allclose(coefficients.sum(axis=0), 0, atol=1e-6)
    assert (svms.scores[0, :, 3] <= -1).all()


@pytest.mark.parametrize("stride", [0.5, 1])
def test_silp_agrees_with_cvxpy(stride):
    problem, Cs = make_problem(1), [0.3, 5.0]
    signs = problem.signs
    path = silp_path(problem.kernels, problem.signs, Cs, 1e-4, stride=stride)
    for C, found in zip(Cs, path, strict=True):
        blocks, intercepts = [cp.Variable((6, 4)) for _ in range(4)], cp.Variable((1, 4))
        scores = sum(view @ block for view, block in zip(problem.views, blocks, strict=True))
        loss = cp.sum(cp.pos(1 - cp.multiply(signs, scores + np.ones((36, 1)) @ intercepts)))
        length = sum(cp.norm(block, "fro") for block in blocks)
        optimum = cp.Problem(cp.Minimize(cp.square(length) / 2 + C * loss)).solve(cp.CLARABEL)

        assert found.gap <= 1e-4
        assert found.objective * (1 - found.gap) <= optimum * (1 + 1e-6)
        assert found.objective == pytest.approx(optimum, rel=1e-4)
        weights = np.array([np.linalg.norm(block.value) for block in blocks]) / length.value
        np.testing.assert_allclose(found.model.weights, weights, atol=0.02)


def test_lazy_rows_give_the_full_programmes_optimum():
    rng = np.random.default_rng(2)
    labels = rng.integers(8, size=60)
    truth = np.eye(8)[labels]
    outputs = truth * rng.uniform(0, 2, (5, 60, 1)) + 0.5 * rng.normal(size=(5, 60, 8))
    programme = MarginProgramme(outputs, labels)
    for nu in (0.4, 0.01, 1.0):
        weights, slacks = cp.Variable(5, nonneg=True), cp.Variable(60, nonneg=True)
        level = cp.Variable()
        samples, wrong = np.nonzero(1 - truth)
        margins = (outputs[:, samples, labels[samples]] - outputs[:, samples, wrong]).T
        rows = [margins @ weights + slacks[samples] >= level, cp.sum(weights) == 1]
        optimum = cp.Problem(cp.Maximize(level - cp.sum(slacks) / (nu * 60)), rows).solve(
            cp.CLARABEL
        )
        found, margin = programme.solve(nu)
        assert margin == pytest.approx(optimum, abs=1e-6)
        np.testing.assert_allclose(found, weights.value, atol=1e-3)
    assert programme._has_row.sum() < len(samples) / 2


def test_experts_are_libsvms_in_and_out_of_fold():
    problem, folds, Cs = make_problem(3), np.arange(36) % 3, np.array([3.0, 5.0, 10.0, 20.0])
    kernels, labels, everything = np.exp(problem.kernels - 1), problem.labels, folds >= 0
    experts = Experts(kernels, problem.signs, Cs, folds, tol=1e-6)
    model, _ = experts.mix(0.5)
    mixed = 0
    for index, (kernel, C) in enumerate(zip(kernels, Cs, strict=True)):
        theirs = libsvm_scores(kernel, labels, C, folds != 1, folds == 1)
        np.testing.assert_allclose(experts.outputs[index, folds == 1], theirs, atol=1e-3)
        mixed += model.weights[index] * libsvm_scores(kernel, labels, C, everything, everything)
    np.testing.assert_allclose(model.scores(kernels), mixed, atol=1e-3)


def test_lp_beta_ignores_a_kernel_that_only_memorises():
    problem = make_problem(4, noises=(0.5,))
    kernels = np.array([problem.kernels[0], np.eye(36)])
    experts = Experts(kernels, problem.signs, [10.0, 10.0], np.arange(36) % 3, tol=1e-2)
    assert experts.mix(0.8)[0].weights[1] < 0.01
