"""OBSCURE as published: an online stage finds a ball that holds the optimum, then stochastic
descent stays inside it. It minimises, for any loss in ``losses``,

    ½ ‖(‖w_1‖, …, ‖w_m‖)‖²_r + C Σ_i loss_i,        r = 2p / (p + 1),

which is the paper's objective times Cn, with λ = 1 / (Cn).
"""

from collections.abc import Iterator

import numpy as np

from mtmkl.errors import InputError
from mtmkl.solvers.multiclass import obscure_steps
from mtmkl.solvers.multiclass.losses import Loss
from mtmkl.solvers.multiclass.machine import KernelMachine
from mtmkl.solvers.multiclass.passes import Blocks, combine, squared_norms
from mtmkl.solvers.weights import conjugate, norm


class Obscure:
    """The state of one run. Kernels come as one C-ordered array (m, n, n)."""

    def __init__(self, loss: Loss, p: float) -> None:
        if not p > 1:
            raise InputError(
                "OBSCURE's stochastic solver needs p > 1 (block_norm > 1): at 1 the objective is "
                "not strongly convex. Take 1.02, or the dual solver."
            )
        self.loss = loss
        self.q = 2 * conjugate(p)
        self.steps = 0
        self.online_updates = 0
        self.radius: float | None = None
        """A bound on the optimum's norm, once the online stage is over."""
        self._mirror = obscure_steps.Mirror(np.zeros((len(loss.costs), 0)), np.zeros(0), np.ones(1))
        self._item_lengths = np.zeros(0)

    def run(
        self,
        kernels: np.ndarray,
        labels: np.ndarray,
        C: float,
        online_epochs: int,
        epochs: int,
        shuffler: np.random.Generator,
        pauses_per_epoch: int = 1,
    ) -> Iterator[str]:
        """Run both stages, yielding "online" or "descent" at each pause. Stop whenever you like."""

        def shuffled_parts() -> list[np.ndarray]:
            return np.array_split(shuffler.permutation(len(labels)), pauses_per_epoch)

        self._admit(kernels)
        for _ in range(online_epochs):
            updates_before = self.online_updates
            for order in shuffled_parts():
                self._online(kernels, labels, order)
                yield "online"
            if self.online_updates == updates_before:
                break
        at_zero = C * self.loss.values(np.zeros((len(labels), len(self.loss.costs))), labels).sum()
        self.radius = float(np.sqrt(2 * min(self.objective(kernels, labels, C), at_zero)))
        problem = (kernels, labels, self.loss.costs, self.loss.logistic, self.q, self._item_lengths)
        regularisation, curvature = 1 / (C * len(labels)), 0.0
        for _ in range(epochs):
            for order in shuffled_parts():
                curvature = obscure_steps.descent_steps(
                    self._mirror, *problem, regularisation, self.radius, curvature, order
                )
                self.steps += len(order)
                yield "descent"

    def learn_online(self, kernels: np.ndarray, labels: np.ndarray) -> None:
        """One online step for each of these items, in order.

        ``kernels`` is (m, rows, n): the last ``rows`` of the n items so far, against all n.
        """
        self._admit(kernels)
        self._online(kernels, labels, np.arange(len(labels)))

    def resume(self, machine: KernelMachine, kernels: Blocks) -> None:
        """Take over the dual solver's result, so that it can go on learning online."""
        theta = self.q * machine.coefficients
        coefficients = np.array(theta.T, kernels[0].dtype, order="C")
        self._mirror = obscure_steps.Mirror(coefficients, squared_norms(kernels, theta), np.ones(1))
        self._item_lengths = self._lengths(np.array([each.diagonal().copy() for each in kernels]))

    def machine(self) -> KernelMachine:
        coefficients, norms, scale = self._mirror
        return KernelMachine(
            obscure_steps.kernel_weights(norms, self.q),
            coefficients.T.astype(np.float64) * (scale[0] / self.q),
            np.zeros(len(coefficients)),
        )

    def objective(self, kernels: np.ndarray, labels: np.ndarray, C: float) -> float:
        machine = self.machine()
        scores = combine(kernels, machine.weights) @ machine.coefficients.astype(kernels.dtype)
        length = obscure_steps.q_norm(self._mirror.squared_norms, self.q) / self.q
        return float(length**2 / 2 + C * self.loss.values(scores, labels).sum())

    def _admit(self, kernels: np.ndarray) -> None:
        """Make room for the items that these rows bring."""
        kernel_count, rows, total = kernels.shape
        old, norms, scale = self._mirror
        coefficients = np.zeros((len(old), total), kernels.dtype)
        coefficients[:, : old.shape[1]] = old
        norms = norms if norms.size else np.zeros(kernel_count)
        self._mirror = obscure_steps.Mirror(coefficients, norms, scale)
        lengths = self._lengths(kernels.diagonal(total - rows, axis1=1, axis2=2))
        self._item_lengths = np.append(self._item_lengths[: total - rows], lengths)

    def _lengths(self, diagonals: np.ndarray) -> np.ndarray:
        """Each item's (2, q) norm in feature space, from its m values of k(x, x)."""
        return np.array([norm(each, self.q) for each in np.sqrt(abs(diagonals.T), dtype=float)])

    def _online(self, kernels: np.ndarray, labels: np.ndarray, order: np.ndarray) -> None:
        # With k(x, x) = 1 this is the paper's step, m^(−2/q).
        step = 1 / (self._item_lengths.max() or 1.0) ** 2
        self.online_updates += obscure_steps.online_steps(
            self._mirror, kernels, labels, self.loss.costs, self.loss.logistic, self.q, step, order
        )
        self.steps += len(order)
