"""The methods that the second stage is compared with."""

import cvxpy as cp
import numpy as np
import pytest
from mkl_problems import make_multilabel
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from mtmkl.methods.baselines.boosting import boost
from mtmkl.methods.baselines.task_kernel import class_coupling, task_kernel_path

FEATURES, PRESENT = make_multilabel(0)
KERNEL, LABELS = rbf_kernel(FEATURES), np.where(PRESENT == 1, 1, -1)


@pytest.mark.parametrize(("kind", "strength"), [("common part", 0.6), ("label correlations", 0.9)])
def test_the_task_kernel_solves_the_problem_with_the_whole_matrix(kind, strength):
    coupling = class_coupling(LABELS, kind, strength)
    kernel, labels, Cs = KERNEL[:40, :40], LABELS[:40].copy(), np.array([0.3, 3])
    labels[::9, 1] = 0
    whole, y = np.kron(coupling, kernel), labels.T.ravel()
    for C, ours in zip(Cs, task_kernel_path(kernel, labels, coupling, Cs, 1e-6), strict=True):
        a = cp.Variable(120)
        limits = [a >= C * np.minimum(y, 0), a <= C * np.maximum(y, 0)]
        limits += [cp.sum(a[first : first + 40]) == 0 for first in (0, 40, 80)]
        dual = cp.Problem(cp.Maximize(y @ a - cp.quad_form(a, cp.psd_wrap(whole)) / 2), limits)
        assert ours.objective == pytest.approx(dual.solve(solver=cp.CLARABEL), rel=1e-5)
        assert_allclose((ours.coefficients @ kernel).ravel(), whole @ a.value, atol=5e-3)


def test_unrelated_tasks_are_plain_svms():
    (ours,) = task_kernel_path(KERNEL, LABELS, np.eye(3), np.array([2.0]), 1e-7)
    for y, scores in zip(
        LABELS.T, ours.coefficients @ KERNEL + ours.intercepts[:, None], strict=True
    ):
        libsvm = SVC(kernel="precomputed", C=2, tol=1e-7).fit(KERNEL, y)
        assert_allclose(scores, libsvm.decision_function(KERNEL), atol=1e-3)


def test_boosting_ends_at_the_best_logistic_model_without_negative_weights():
    rng = np.random.default_rng(0)
    learners = rng.normal(size=(400, 4)) * [1, 5, 1, 0]
    y = np.where(learners @ [2, 0.2, -1, 0] + rng.logistic(size=400) > 1, 1, -1)

    def loss(point):
        return np.logaddexp(0, -y * (learners[:, :3] @ point[:3] + point[3])).sum()

    best = minimize(loss, np.zeros(4), bounds=[(0, None)] * 3 + [(None, None)]).x
    left_out = np.vstack([learners, [100, 0, 0, 0]]), np.append(y, 0)
    early, late = boost(*left_out, [1, 1000])
    assert np.flatnonzero(early).tolist() == [0]
    assert_allclose(late, [*best[:3], 0], atol=1e-3)
