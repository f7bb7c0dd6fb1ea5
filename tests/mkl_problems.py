"""Small MKL problems, and their solution by means that share no code with the solver."""

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel


def make_problem(seed, n=40, m=4):
    """Kernels on overlapping pairs of columns, a real target, and its sign."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(n, m + 1))
    target = np.sin(2 * features[:, 0]) + 0.7 * features[:, 2] + 0.3 * rng.normal(size=n)
    kernels = [rbf_kernel(features[:, at : at + 2], gamma=0.7) for at in range(m)]
    return kernels, target, np.where(target > 0.2, 1, -1)


def make_multilabel(seed, n=300):
    """Features and labels in which `rider` follows `horse`, and `cloud` stands alone."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(n, 12))
    horse = features[:, :6].sum(axis=1) > 0.5
    rider = horse & (rng.random(n) < 0.5)
    cloud = features[:, 6:].sum(axis=1) > 0.5
    return features, np.column_stack([horse, rider, cloud]).astype(int)


def scores_of(solution, kernels):
    combined = sum(
        weight * kernel for weight, kernel in zip(solution.weights, kernels, strict=True)
    )
    return combined @ solution.dual_coef + solution.intercept


def recomputed_gap(solution, kernels, y, C, p):
    """The relative duality gap of a classifier from its definition, after checking feasibility."""
    kernels = np.array(kernels, dtype=np.float64)
    alpha = solution.dual_coef * y
    assert alpha.min() >= 0 and alpha.max() <= C
    assert abs(solution.dual_coef.sum()) < 1e-9 * C
    assert solution.weights.min() >= 0 and np.linalg.norm(solution.weights, p) < 1 + 1e-9
    norms = kernels @ solution.dual_coef @ solution.dual_coef
    hinge = np.maximum(0, abs(y) - y * scores_of(solution, kernels)).sum()
    primal = solution.weights @ norms / 2 + C * hinge
    dual_exponent = np.inf if p == 1 else 1 if p == np.inf else p / (p - 1)
    dual = alpha.sum() - norms.max() * np.linalg.norm(norms / norms.max(), dual_exponent) / 2
    return 1 - dual / primal


def solve_primal(kernels, targets, C, p, sample_weight=1.0, epsilon=None):
    """cvxpy on the primal in explicit features. The rows of `targets` share the weights."""
    import cvxpy as cp

    targets = np.atleast_2d(targets).T
    n, n_tasks = targets.shape
    maps = [axes * np.sqrt(values.clip(0)) for values, axes in map(np.linalg.eigh, kernels)]
    blocks = [cp.Variable((n, n_tasks)) for _ in kernels]
    weights = cp.Variable(len(kernels), nonneg=True)
    scores = sum(phi @ block for phi, block in zip(maps, blocks, strict=True))
    scores += np.ones((n, 1)) @ cp.Variable((1, n_tasks))
    if epsilon is None:
        losses = cp.pos(1 - cp.multiply(targets, scores))
    else:
        losses = cp.pos(cp.abs(targets - scores) - epsilon)
    penalty = sum(cp.quad_over_lin(block, weights[at]) for at, block in enumerate(blocks))
    loss = cp.sum((sample_weight * np.ones(n)) @ losses)
    problem = cp.Problem(cp.Minimize(penalty / 2 + C * loss), [cp.norm(weights, p) <= 1])
    # At a small C the weights hardly show in the objective.
    exact = {"tol_gap_abs": 1e-11, "tol_gap_rel": 1e-9}
    problem.solve(solver=cp.CLARABEL, canon_backend=cp.SCIPY_CANON_BACKEND, **exact)
    return problem.value, weights.value, scores.value
