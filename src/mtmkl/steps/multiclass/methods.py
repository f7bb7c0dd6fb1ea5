"""How each method's settings are searched, and how it is trained. Only training items come here."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mtmkl.solvers.multiclass import tuning
from mtmkl.solvers.multiclass.checkpoints import (
    Checkpoint,
    Stopwatch,
    dual_checkpoints,
    obscure_checkpoints,
)
from mtmkl.solvers.multiclass.dual import MAX_ROUNDS, dual_path, dual_rounds
from mtmkl.solvers.multiclass.losses import Loss, make_loss
from mtmkl.solvers.multiclass.lp_beta import Experts, train_experts
from mtmkl.solvers.multiclass.machine import KernelMachine
from mtmkl.solvers.multiclass.norms import p_from_block_norm
from mtmkl.solvers.multiclass.obscure import Obscure
from mtmkl.solvers.multiclass.one_vs_rest import average_path
from mtmkl.solvers.multiclass.passes import Blocks, stacked
from mtmkl.solvers.multiclass.silp import silp_path

Settings = dict[str, Any]
"""Some of C, block_norm, nu and expert_Cs."""
PAUSES_PER_EPOCH = 4


@dataclass(frozen=True)
class Trained:
    machine: KernelMachine
    seconds: float
    gap: float | None = None
    checkpoints: list[Checkpoint] = field(default_factory=list)


@dataclass(frozen=True)
class Training:
    kernels: Blocks
    labels: np.ndarray
    class_count: int
    folds: np.ndarray
    tol: float

    @property
    def hinge(self) -> Loss:
        return make_loss("hinge", self.class_count)

    def rate(
        self, method: str, Cs: list[float], block_norms: list[float], held_outs: list[np.ndarray]
    ) -> list[Settings]:
        """Each candidate with its ``validation_accuracy``, the most regularised first."""
        Cs, block_norms = sorted(Cs), sorted(block_norms, reverse=True)
        candidates: list[Settings] = [{"C": C} for C in Cs]
        if method == "obscure_dual":
            candidates = [{"C": C, "block_norm": norm} for norm in block_norms for C in Cs]

        def path(kernels: np.ndarray, labels: np.ndarray) -> Iterator[KernelMachine]:
            if method == "average":
                return iter(average_path(kernels, labels, self.class_count, Cs, self.tol))
            if method == "silp":
                solutions = silp_path(kernels, labels, self.class_count, Cs, self.tol)
            else:
                ps = [p_from_block_norm(norm) for norm in block_norms]
                solutions = dual_path(kernels, labels, self.hinge, Cs, ps, self.tol)
            return (solution.machine for solution in solutions)

        return with_ratings(
            candidates, tuning.rate_machines(path, self.kernels, self.labels, held_outs)
        )

    def train(self, method: str, settings: Settings) -> Trained:
        """Train average, silp or obscure_dual from a cold start, and time it."""
        problem = (self.kernels, self.labels, self.class_count)
        watch, gap = Stopwatch(), None
        if method == "obscure_dual":
            p = p_from_block_norm(settings["block_norm"])
            rounds = dual_rounds(self.kernels, self.labels, self.hinge, settings["C"], p, self.tol)
            points, solutions = zip(
                *dual_checkpoints(rounds, self.tol, MAX_ROUNDS, watch), strict=True
            )
            return Trained(points[-1].machine, watch.seconds, solutions[-1].gap, list(points))
        with watch:
            if method == "average":
                (machine,) = average_path(*problem, [settings["C"]], self.tol)
            else:
                (solution,) = silp_path(*problem, [settings["C"]], self.tol)
                machine, gap = solution.machine, solution.gap
        return Trained(machine, watch.seconds, gap)

    def experts(self, Cs: Any) -> Experts:
        return train_experts(self.kernels, self.labels, self.class_count, Cs, self.folds, self.tol)

    def descend(self, settings: Settings, epochs: tuple[int, int], seed: list[int]) -> Trained:
        """OBSCURE as published, for at most so many online epochs and so many of descent."""
        kernels, C, p = (
            stacked(self.kernels),
            settings["C"],
            p_from_block_norm(settings["block_norm"]),
        )
        shuffler, watch = np.random.default_rng(seed), Stopwatch()
        # Two items first, so that loading the compiled loops is not timed.
        list(
            Obscure(self.hinge, p).run(
                kernels[:, :2, :2].copy(), self.labels[:2], C, 1, 1, shuffler
            )
        )
        solver = Obscure(self.hinge, p)
        run = solver.run(kernels, self.labels, C, *epochs, shuffler, PAUSES_PER_EPOCH)
        points = list(obscure_checkpoints(solver, run, watch))
        return Trained(points[-1].machine, watch.seconds, checkpoints=points)


def with_ratings(candidates: list[Settings], ratings: np.ndarray) -> list[Settings]:
    pairs = zip(candidates, ratings.tolist(), strict=True)
    return [settings | {"validation_accuracy": rating} for settings, rating in pairs]


def best_rated(candidates: list[Settings]) -> Settings:
    """The first among equals."""
    return max(candidates, key=lambda settings: settings["validation_accuracy"])
