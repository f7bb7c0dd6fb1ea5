"""Small multiclass problems with explicit features, and their optima by cvxpy."""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from mtmkl.solvers.weights import block_norm_from_p


@dataclass
class Problem:
    views: list
    labels: np.ndarray
    class_count: int

    @property
    def kernels(self):
        return np.array([view @ view.T for view in self.views])

    @property
    def signs(self):
        return 2 * np.eye(self.class_count)[self.labels] - 1

    def _primal(self, p):
        blocks = [cp.Variable((view.shape[1], self.class_count)) for view in self.views]
        scores = sum(view @ block for view, block in zip(self.views, blocks, strict=True))
        own = cp.sum(cp.multiply(scores, np.eye(self.class_count)[self.labels]), axis=1)
        lengths = cp.hstack([cp.norm(block, "fro") for block in blocks])
        return cp.pnorm(lengths, block_norm_from_p(p), approx=False), scores, own, lengths

    def _solved(self, loss, C, p):
        length, scores, own, lengths = self._primal(p)
        highest = cp.log_sum_exp if loss.logistic else cp.max
        losses = highest(scores + loss.costs[self.labels], axis=1) - own
        problem = cp.Problem(cp.Minimize(cp.square(length) / 2 + C * cp.sum(losses)))
        return problem.solve(cp.CLARABEL), length.value, lengths.value

    def optimum(self, loss, C, p):
        """The least objective, and the norm of the w that attains it."""
        return self._solved(loss, C, p)[:2]

    def block_lengths(self, loss, C, p):
        """Each ‖w_j‖ at the optimum."""
        return self._solved(loss, C, p)[2]

    def shortest_separator(self, p):
        length, scores, own, _ = self._primal(p)
        raised = scores + 1 - np.eye(self.class_count)[self.labels]
        return cp.Problem(cp.Minimize(length), [cp.max(raised, axis=1) <= own]).solve(cp.CLARABEL)

    def objective(self, model, loss, C, p):
        """The objective of a model, from its explicit weight vectors."""
        blocks = [
            weight * view.T @ model.coefficients
            for weight, view in zip(model.weights, self.views, strict=True)
        ]
        scores = sum(view @ block for view, block in zip(self.views, blocks, strict=True))
        length = np.linalg.norm([np.linalg.norm(block) for block in blocks], block_norm_from_p(p))
        return length**2 / 2 + C * loss.values(scores, self.labels).sum()


def make_problem(seed, samples=36, class_count=4, noises=(0.7, 1.0, 1.5, 4.0), dimensions=6):
    """Each view is a noisy copy of its class's centre, of length 1."""
    rng = np.random.default_rng(seed)
    labels = np.arange(samples) % class_count
    views = []
    for noise in noises:
        view = rng.normal(size=(class_count, dimensions))[labels]
        view += noise * rng.normal(size=view.shape)
        views.append(view / np.linalg.norm(view, axis=1, keepdims=True))
    return Problem(views, labels, class_count)
