"""OBSCURE's objective, by the published stochastic solver and by our dual one."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from mtmkl.methods.method import Choice, Method, Search, Study
from mtmkl.methods.model import KernelModel, Scorer
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.multiclass.dual import DualSolver
from mtmkl.solvers.multiclass.kernel_lists import as_array
from mtmkl.solvers.multiclass.losses import make_loss
from mtmkl.solvers.multiclass.model import MulticlassModel
from mtmkl.solvers.multiclass.obscure import Obscure, checkpoints, timed
from mtmkl.solvers.weights import p_from_block_norm

PAUSES_PER_EPOCH = 4
CURVE_COUNT = 4  # each convergence curve has half the kernels of the one before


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
        return training.memo.get(("dual", mask.tobytes()), lambda: search(training, learnt, mask))

    def fit(self, training: TrainingSet, choice: Choice) -> KernelModel:
        solved = _dual(training).solve(*_C_and_p(choice))
        return KernelModel.of(training.kernels()[0], solved.model, solved.gap)

    def studies(
        self, training: TrainingSet, search: Search, fit: Scorer, fully: bool
    ) -> list[Study]:
        """A fit for each block norm, at the C that validation prefers for it; and the curve."""
        choice, count = self.choice(search), len(training.settings.Cs)
        studies: list[Study] = []
        start = None
        for row, cv_scores in enumerate(search.cv_scores.reshape(-1, count)):
            best = search.candidates[row * count + cv_scores.argmax()]
            start = _dual(training).solve(*_C_and_p(best), start).model
            other = KernelModel.of(training.kernels()[0], start)
            study = {"study": "block_norm", **best, "validation_accuracy": float(cv_scores.max())}
            studies.append((study, fit if best == choice else other))
        if fully:
            rounds = _dual(training).rounds(*_C_and_p(choice))
            points = ((solution.model, seconds) for solution, seconds in timed(rounds))
            studies += _curve(training, points, np.arange(len(training.views)))
        return studies


class Stochastic(Dual):
    def learn(self, training: TrainingSet) -> Choice:
        """Nothing; but a run on two samples loads the compiled loops before a fit is timed."""
        solver, kernels = Obscure(make_loss("hinge", 2), 2.0), np.eye(2, dtype="f4")[None]
        list(solver.run(kernels, np.arange(2), 1, 1, 1, np.random.default_rng(0)))
        return {}

    def fit(self, training: TrainingSet, choice: Choice) -> KernelModel:
        solver, run = _start(training, as_array(training.kernels()[1]), choice)
        list(run)
        return KernelModel.of(training.kernels()[0], solver.model())

    def studies(
        self, training: TrainingSet, search: Search, fit: Scorer, fully: bool
    ) -> list[Study]:
        """Convergence curves. The smaller sets of kernels are random and nested."""
        if not fully:
            return []
        choice, blocks, studies = self.choice(search), as_array(training.kernels()[1]), []
        order = np.random.default_rng(training.seed).permutation(len(blocks))
        for count in sorted({math.ceil(len(blocks) / 2**at) for at in range(CURVE_COUNT)}):
            used = order[:count] if count < len(blocks) else np.arange(count)
            solver, run = _start(training, blocks[used] if count < len(blocks) else blocks, choice)
            points = [(solver.model(), seconds) for _, seconds in checkpoints(solver, timed(run))]
            studies += _curve(training, points, used)
        return studies


def _dual(training: TrainingSet) -> DualSolver:
    hinge = make_loss("hinge", training.y.shape[1])
    return DualSolver(training.kernels()[1], training.class_numbers, hinge, training.settings.tol)


def _C_and_p(choice: Choice) -> tuple[float, float]:
    return choice["C"], p_from_block_norm(choice["block_norm"])


def _start(
    training: TrainingSet, blocks: np.ndarray, choice: Choice
) -> tuple[Obscure, Iterator[str]]:
    C, p = _C_and_p(choice)
    solver = Obscure(make_loss("hinge", training.y.shape[1]), p)
    epochs = training.settings.online_epochs, training.settings.epochs
    rng = np.random.default_rng(training.seed)
    return solver, solver.run(blocks, training.class_numbers, C, *epochs, rng, PAUSES_PER_EPOCH)


def _curve(
    training: TrainingSet, points: Iterable[tuple[MulticlassModel, float]], used: np.ndarray
) -> list[Study]:
    """From a run's models and seconds on the kernels ``used``. The others get weight 0."""
    kernels, spread = training.kernels()[0], np.eye(len(training.views))[used]
    return [
        (
            {"study": "convergence", "kernels": len(used), "seconds": seconds},
            KernelModel.of(kernels, replace(model, weights=model.weights @ spread)),
        )
        for model, seconds in points
    ]
