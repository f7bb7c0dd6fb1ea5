"""Tune and train every method on one training set."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mtmkl.solvers.multiclass import tuning
from mtmkl.solvers.multiclass.checkpoints import Checkpoint, Stopwatch
from mtmkl.solvers.multiclass.dual import solve_dual
from mtmkl.solvers.multiclass.machine import KernelMachine
from mtmkl.solvers.multiclass.norms import p_from_block_norm
from mtmkl.steps.multiclass.methods import Settings, Trained, Training, best_rated, with_ratings

# Each convergence curve has half the kernels of the one before.
CURVE_COUNT = 4


@dataclass
class Comparison:
    training: Training
    held_outs: list[np.ndarray]
    options: dict[str, Any]
    """Cs, block_norm, nu, online_epochs and epochs."""
    seed: list[int]
    candidates: dict[str, list[Settings]] = field(default_factory=dict)
    search_seconds: dict[str, float] = field(default_factory=dict)
    trained: dict[str, Trained] = field(default_factory=dict)

    def add(self, method: str) -> None:
        if method == "lp_beta":
            self._add_lp_beta()
        elif method == "obscure":
            # Both solvers minimise one objective, so the faster one's search serves both.
            self._search("obscure_dual")
            self.search_seconds[method] = self.search_seconds["obscure_dual"]
            self.trained[method] = self._descend(self.training)
        else:
            self._search(method)
            self.trained[method] = self.training.train(method, self.chosen(method))

    def chosen(self, method: str) -> Settings:
        if method == "obscure":
            # The rating is the dual solver's, and says nothing of how far this one converges.
            return self.chosen("obscure_dual") | {"validation_accuracy": None}
        return best_rated(self.candidates[method])

    def summary(self, method: str) -> Settings:
        trained = self.trained[method]
        costs = {"seconds": trained.seconds, "search_seconds": self.search_seconds[method]}
        return {"method": method, **self.chosen(method), **costs, "gap": trained.gap}

    def block_norm_sweep(self) -> list[tuple[Settings, KernelMachine]]:
        """A model for each block norm, at the C that validation prefers for it."""
        candidates, training = self.candidates.get("obscure_dual", []), self.training
        sweep, machine = [], None
        for norm in dict.fromkeys(each["block_norm"] for each in candidates):
            best = best_rated([each for each in candidates if each["block_norm"] == norm])
            problem = (training.kernels, training.labels, training.hinge)
            p = p_from_block_norm(norm)
            machine = solve_dual(*problem, best["C"], p, training.tol, start=machine).machine
            keep = self.trained.get("obscure_dual") if best is self.chosen("obscure_dual") else None
            sweep.append((best, keep.machine if keep else machine))
        return sweep

    def curves(self) -> list[tuple[str, int, list[Checkpoint]]]:
        """The method, the number of kernels and the checkpoints of each run.

        The smaller sets of kernels are random and nested. Their models weigh the others with 0.
        """
        total = len(self.training.kernels)
        curves = [(method, total, each.checkpoints) for method, each in self.trained.items()]
        if "obscure" in self.trained:
            order = np.random.default_rng(self.seed).permutation(total)
            counts = {math.ceil(total / 2**halvings) for halvings in range(CURVE_COUNT)} - {total}
            curves += [
                ("obscure", count, self._curve_on(order[:count])) for count in sorted(counts)
            ]
        return curves

    def _curve_on(self, chosen: np.ndarray) -> list[Checkpoint]:
        kernels = np.asarray(self.training.kernels)
        spread = np.eye(len(kernels))[chosen]
        points = self._descend(replace(self.training, kernels=kernels[chosen])).checkpoints
        return [
            replace(point, machine=replace(point.machine, weights=point.machine.weights @ spread))
            for point in points
        ]

    def _search(self, method: str) -> None:
        if method not in self.candidates:
            grids = self.options["Cs"], self.options["block_norm"]
            with Stopwatch() as watch:
                self.candidates[method] = self.training.rate(method, *grids, self.held_outs)
            self.search_seconds[method] = watch.seconds

    def _descend(self, training: Training) -> Trained:
        epochs = self.options["online_epochs"], self.options["epochs"]
        return training.descend(self.chosen("obscure"), epochs, self.seed)

    def _add_lp_beta(self) -> None:
        """Its training and its search alternate, because ν is rated on the experts' outputs."""
        training, nus = self.training, sorted(self.options["nu"], reverse=True)
        problem = (training.kernels, training.labels, training.class_count)
        searching, fitting = Stopwatch(), Stopwatch()
        with searching:
            Cs = tuning.choose_expert_Cs(*problem, self.options["Cs"], self.held_outs, training.tol)
        with fitting:
            experts = training.experts(Cs)
        with searching:
            ratings = tuning.rate_nus(
                experts.held_out_outputs, training.labels, nus, self.held_outs
            )
        candidates = [{"nu": nu, "expert_Cs": Cs.tolist()} for nu in nus]
        self.candidates["lp_beta"] = with_ratings(candidates, ratings)
        with fitting:
            machine, _ = experts.mix(training.labels, self.chosen("lp_beta")["nu"])
        self.trained["lp_beta"] = Trained(machine, fitting.seconds)
        self.search_seconds["lp_beta"] = searching.seconds
