"""OBSCURE's objective, by the published stochastic solver and by our dual one."""

import math
from dataclasses import replace

import numpy as np

from mtmkl.methods.method import Choice, Method, Search, Study
from mtmkl.methods.model import KernelModel, Scorer
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.multiclass.dual import DualSolver
from mtmkl.solvers.multiclass.kernel_lists import as_array
from mtmkl.solvers.multiclass.losses import make_loss
from mtmkl.solvers.multiclass.model import MulticlassModel, Solution
from mtmkl.solvers.multiclass.obscure import Obscure, checkpoints, timed
from mtmkl.solvers.weights import p_from_block_norm

PAUSES_PER_EPOCH = 4
CURVE_COUNT = 4  # each convergence curve has half the kernels of the one before
# Above block_norm 1 no weight is zero, so a kernel counts from this part of the largest weight.
KEPT_FROM = 0.01

Curve = list[tuple[MulticlassModel, float]]
"""The models of a run, each with the CPU seconds that it took to get there."""


class Dual(Method):
    def candidates(self, training: TrainingSet) -> list[Choice]:
        norms, Cs = sorted(training.settings.block_norms, reverse=True), training.settings.Cs
        return [{"C": C, "block_norm": norm} for norm in norms for C in Cs]

    def fit_each(self, training: TrainingSet, learnt: Choice) -> list[KernelModel]:
        settings = training.settings
        ps = [p_from_block_norm(norm) for norm in sorted(settings.block_norms, reverse=True)]
        path = _dual(training).path(list(settings.Cs), ps)
        return [KernelModel.of(training.kernels()[0], solved.model, solved.gap) for solved in path]

    def held_out_scores(
        self, training: TrainingSet, learnt: Choice, mask: np.ndarray
    ) -> np.ndarray:
        """Both solvers minimise one objective, so the faster one's search serves both."""
        search = super().held_out_scores
        scores = training.memo.get(("dual", mask.tobytes()), lambda: search(training, learnt, mask))
        return scores[: len(self.candidates(training))]

    def fit(self, training: TrainingSet, choice: Choice) -> KernelModel:
        solved, _ = _rounds(training, choice)[-1]
        return KernelModel.of(training.kernels()[0], solved.model, solved.gap)

    def studies(
        self, training: TrainingSet, search: Search, fit: Scorer, fully: bool
    ) -> list[Study]:
        """A fit for each block norm, at the C that validation prefers for it; and the curve."""
        choice, count = self.choice(search), len(training.settings.Cs)
        studies: list[Study] = []
        model = None
        for row, cv_scores in enumerate(search.cv_scores.reshape(-1, count)):
            best = search.candidates[row * count + cv_scores.argmax()]
            if best == choice:
                model = _rounds(training, choice)[-1][0].model
            else:
                model = _dual(training).solve(*_C_and_p(best), model).model
            study = {"study": "block_norm", **best, "validation_accuracy": float(cv_scores.max())}
            study["kernels"] = int((model.weights >= KEPT_FROM * model.weights.max()).sum())
            studies.append((study, KernelModel.of(training.kernels()[0], model)))
        if fully:
            curve = [(solved.model, seconds) for solved, seconds in _rounds(training, choice)]
            studies += _curve(training, curve, np.arange(len(training.views)))
        return studies


class Stochastic(Dual):
    def candidates(self, training: TrainingSet) -> list[Choice]:
        """The dual solver's but for the last, at block_norm 1, where this one does not apply."""
        candidates = super().candidates(training)
        return [choice for choice in candidates if choice["block_norm"] > 1] or candidates

    def learn(self, training: TrainingSet) -> Choice:
        """Nothing; but a run on two samples loads the compiled loops before a fit is timed."""
        solver, kernels = Obscure(make_loss("hinge", 2), 2.0), np.eye(2, dtype="f4")[None]
        list(solver.run(kernels, np.arange(2), 1, 1, 1, np.random.default_rng(0)))
        return {}

    def fit(self, training: TrainingSet, choice: Choice) -> KernelModel:
        model, _ = _descent(training, choice, np.arange(len(training.views)))[-1]
        return KernelModel.of(training.kernels()[0], model)

    def studies(
        self, training: TrainingSet, search: Search, fit: Scorer, fully: bool
    ) -> list[Study]:
        """Convergence curves. The smaller sets of kernels are random and nested."""
        if not fully:
            return []
        choice, total, studies = self.choice(search), len(training.views), []
        order = np.random.default_rng(training.seed).permutation(total)
        for count in sorted({math.ceil(total / 2**at) for at in range(CURVE_COUNT)}):
            used = order[:count] if count < total else np.arange(count)
            studies += _curve(training, _descent(training, choice, used), used)
        return studies


def _dual(training: TrainingSet) -> DualSolver:
    hinge = make_loss("hinge", training.y.shape[1])
    return DualSolver(training.kernels()[1], training.class_numbers, hinge, training.settings.tol)


def _C_and_p(choice: Choice) -> tuple[float, float]:
    return choice["C"], p_from_block_norm(choice["block_norm"])


def _rounds(training: TrainingSet, choice: Choice) -> list[tuple[Solution, float]]:
    """The dual solver's from a cold start. A fit and its curve are one run."""
    solver, settings = _dual(training), _C_and_p(choice)
    return training.memo.get(("rounds", settings), lambda: list(timed(solver.rounds(*settings))))


def _descent(training: TrainingSet, choice: Choice, used: np.ndarray) -> Curve:
    """The stochastic solver's run on the kernels ``used``."""
    (C, p), blocks = _C_and_p(choice), training.kernels()[1]

    def run() -> Curve:
        kernels = as_array(blocks) if len(used) == len(blocks) else as_array(blocks)[used]
        solver = Obscure(make_loss("hinge", training.y.shape[1]), p)
        epochs = training.settings.online_epochs, training.settings.epochs
        rng = np.random.default_rng(training.seed)
        pauses = solver.run(kernels, training.class_numbers, C, *epochs, rng, PAUSES_PER_EPOCH)
        return [(solver.model(), seconds) for _, seconds in checkpoints(solver, timed(pauses))]

    return training.memo.get(("descent", C, p, used.tobytes()), run)


def _curve(training: TrainingSet, points: Curve, used: np.ndarray) -> list[Study]:
    """From a run's models and seconds on the kernels ``used``. The others get weight 0."""
    kernels, spread = training.kernels()[0], np.eye(len(training.views))[used]
    return [
        (
            {"study": "convergence", "kernels": len(used), "seconds": seconds},
            KernelModel.of(kernels, replace(model, weights=model.weights @ spread)),
        )
        for model, seconds in points
    ]
