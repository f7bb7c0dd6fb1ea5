"""OBSCURE as published: an online stage finds a ball that holds the optimum, then stochastic
descent stays inside it. It minimises, for any loss in ``losses``,

    ½ ‖(‖w_1‖, …, ‖w_m‖)‖²_r + C Σ_i loss_i,        r = 2p / (p + 1),

which is the paper's objective times Cn, with λ = 1 / (Cn).
"""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from mtmkl.errors import InputError
from mtmkl.solvers.multiclass import obscure_steps
from mtmkl.solvers.multiclass.kernel_lists import KernelList, combine, squared_norms
from mtmkl.solvers.multiclass.losses import MulticlassLoss
from mtmkl.solvers.multiclass.model import MulticlassModel
from mtmkl.solvers.weights import conjugate, norm

Step = TypeVar("Step")

# A look at the running solver can cost an epoch, so each comes this many times later than the last.
SPACING = 1.4


class Obscure:
    """The state of one run. Kernels come as one C-ordered array (m, n, n)."""

    def __init__(self, loss: MulticlassLoss, p: float) -> None:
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
        self._sample_lengths = np.zeros(0)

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
        problem = kernels, labels, self.loss.costs, self.loss.logistic, self.q, self._sample_lengths
        regularisation, curvature = 1 / (C * len(labels)), 0.0
        for _ in range(epochs):
            for order in shuffled_parts():
                curvature = obscure_steps.descent_steps(
                    self._mirror, *problem, regularisation, self.radius, curvature, order
                )
                self.steps += len(order)
                yield "descent"

    def learn_online(self, kernels: np.ndarray, labels: np.ndarray) -> None:
        """One online step for each of these samples, in order.

        ``kernels`` is (m, rows, n): the last ``rows`` of the n samples so far, against all n.
        """
        self._admit(kernels)
        self._online(kernels, labels, np.arange(len(labels)))

    def resume(self, model: MulticlassModel, kernels: KernelList) -> None:
        """Take over the dual solver's result, so that it can go on learning online."""
        theta = self.q * model.coefficients
        coefficients = np.array(theta.T, kernels[0].dtype, order="C")
        self._mirror = obscure_steps.Mirror(coefficients, squared_norms(kernels, theta), np.ones(1))
        diagonals = [kernel.diagonal().copy() for kernel in kernels]
        self._sample_lengths = self._lengths(np.array(diagonals))

    def model(self) -> MulticlassModel:
        coefficients, norms, scale = self._mirror
        return MulticlassModel(
            obscure_steps.kernel_weights(norms, self.q),
            coefficients.T.astype(np.float64) * (scale[0] / self.q),
            np.zeros(len(coefficients)),
        )

    def objective(self, kernels: np.ndarray, labels: np.ndarray, C: float) -> float:
        model = self.model()
        scores = combine(kernels, model.weights) @ model.coefficients.astype(kernels.dtype)
        length = obscure_steps.q_norm(self._mirror.squared_norms, self.q) / self.q
        return float(length**2 / 2 + C * self.loss.values(scores, labels).sum())

    def _admit(self, kernels: np.ndarray) -> None:
        """Make room for the samples that these rows bring."""
        kernel_count, rows, total = kernels.shape
        old, norms, scale = self._mirror
        coefficients = np.zeros((len(old), total), kernels.dtype)
        coefficients[:, : old.shape[1]] = old
        norms = norms if norms.size else np.zeros(kernel_count)
        self._mirror = obscure_steps.Mirror(coefficients, norms, scale)
        lengths = self._lengths(kernels.diagonal(total - rows, axis1=1, axis2=2))
        self._sample_lengths = np.append(self._sample_lengths[: total - rows], lengths)

    def _lengths(self, diagonals: np.ndarray) -> np.ndarray:
        """Each sample's (2, q) norm in feature space, from its m values of k(x, x)."""
        return np.array([norm(roots, self.q) for roots in np.sqrt(abs(diagonals.T), dtype=float)])

    def _online(self, kernels: np.ndarray, labels: np.ndarray, order: np.ndarray) -> None:
        # With k(x, x) = 1 this is the paper's step, m^(−2/q).
        step = 1 / (self._sample_lengths.max() or 1.0) ** 2
        self.online_updates += obscure_steps.online_steps(
            self._mirror, kernels, labels, self.loss.costs, self.loss.logistic, self.q, step, order
        )
        self.steps += len(order)


def timed(
    steps: Iterator[Step],
    max_seconds: float | None = None,
    clock: Callable[[], float] = time.thread_time,
) -> Iterator[tuple[Step, float]]:
    """Each step, with the seconds spent inside ``steps`` so far; by default CPU time."""
    seconds, started = 0.0, clock()
    for step in steps:
        seconds += clock() - started
        yield step, seconds
        if max_seconds and seconds >= max_seconds:
            return
        started = clock()


def checkpoints(solver: Obscure, run: Iterable[tuple[str, float]]) -> Iterator[tuple[str, float]]:
    """Ever fewer of the pauses of a `timed` ``solver.run(...)``, and the last one."""
    last_look = 0
    for pause in run:
        if solver.steps >= SPACING * last_look:
            last_look = solver.steps
            yield pause
    if solver.steps > last_look:
        yield pause
