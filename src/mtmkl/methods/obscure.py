"""OBSCURE's objective, by the published stochastic solver and by our dual one."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from mtmkl.methods.machine import Machine, Scorer
from mtmkl.methods.method import Choice, Method, Search, Study
from mtmkl.methods.training import Training
from mtmkl.solvers.multiclass import checkpoints
from mtmkl.solvers.multiclass.checkpoints import Checkpoint, Stopwatch
from mtmkl.solvers.multiclass.dual import MAX_ROUNDS, dual_path, dual_rounds, solve_dual
from mtmkl.solvers.multiclass.losses import Loss, make_loss
from mtmkl.solvers.multiclass.norms import p_from_block_norm
from mtmkl.solvers.multiclass.obscure import Obscure
from mtmkl.solvers.multiclass.passes import Blocks, stacked

PAUSES_PER_EPOCH = 4
CURVE_COUNT = 4  # each convergence curve has half the kernels of the one before


class Dual(Method):
    def candidates(self, training: Training) -> list[Choice]:
        norms, Cs = sorted(training.settings.block_norms, reverse=True), training.settings.Cs
        return [{"C": C, "block_norm": norm} for norm in norms for C in Cs]

    def fit_each(self, training: Training, learnt: Choice) -> list[Machine]:
        settings = training.settings
        ps = [p_from_block_norm(norm) for norm in sorted(settings.block_norms, reverse=True)]
        path = dual_path(*_problem(training), list(settings.Cs), ps, settings.tol)
        return [Machine.of(training.kernels()[0], each.machine, each.gap) for each in path]

    def held_out_scores(self, training: Training, learnt: Choice, mask: np.ndarray) -> np.ndarray:
        """Both solvers minimise one objective, so the faster one's search serves both."""
        search = super().held_out_scores
        return training.memo.get(("dual", mask.tobytes()), lambda: search(training, learnt, mask))

    def fit(self, training: Training, choice: Choice) -> Machine:
        solved = solve_dual(*_problem(training), *_C_and_p(choice), training.settings.tol)
        return Machine.of(training.kernels()[0], solved.machine, solved.gap)

    def studies(self, training: Training, search: Search, fit: Scorer, fully: bool) -> list[Study]:
        choice, sweep = self.choice(search), list(self._block_norms(training, search, fit))
        return sweep + (self._curves(training, choice) if fully else [])

    def _block_norms(self, training: Training, search: Search, fit: Scorer) -> Iterator[Study]:
        """A fit for each block norm, at the C that validation prefers for it."""
        count, start, tol = len(training.settings.Cs), None, training.settings.tol
        for row, ratings in enumerate(search.ratings.reshape(-1, count)):
            best = search.candidates[row * count + ratings.argmax()]
            start = solve_dual(*_problem(training), *_C_and_p(best), tol, start=start).machine
            own = fit if best == self.choice(search) else Machine.of(training.kernels()[0], start)
            yield {"study": "block_norm", **best, "validation_accuracy": float(ratings.max())}, own

    def _curves(self, training: Training, choice: Choice) -> list[Study]:
        tol = training.settings.tol
        rounds = dual_rounds(*_problem(training), *_C_and_p(choice), tol)
        points = checkpoints.dual_checkpoints(rounds, tol, MAX_ROUNDS, Stopwatch())
        return _curve(training, (point for point, _ in points), np.arange(len(training.views)))


class Stochastic(Dual):
    def learn(self, training: Training) -> Choice:
        """Nothing; but a run on two items loads the compiled loops before a fit is timed."""
        solver = Obscure(make_loss("hinge", 2), 2.0)
        list(
            solver.run(np.eye(2, dtype="f4")[None], np.arange(2), 1, 1, 1, np.random.default_rng(0))
        )
        return {}

    def fit(self, training: Training, choice: Choice) -> Machine:
        solver, run = _start(training, stacked(training.kernels()[1]), choice)
        list(run)
        return Machine.of(training.kernels()[0], solver.machine())

    def _block_norms(self, training: Training, search: Search, fit: Scorer) -> Iterator[Study]:
        return iter(())

    def _curves(self, training: Training, choice: Choice) -> list[Study]:
        """The smaller sets of kernels are random and nested."""
        blocks, studies = stacked(training.kernels()[1]), []
        order = np.random.default_rng(training.seed).permutation(len(blocks))
        for count in sorted({math.ceil(len(blocks) / 2**each) for each in range(CURVE_COUNT)}):
            used = order[:count] if count < len(blocks) else np.arange(count)
            solver, run = _start(training, blocks[used] if count < len(blocks) else blocks, choice)
            points = checkpoints.obscure_checkpoints(solver, run, Stopwatch())
            studies += _curve(training, points, used)
        return studies


def _problem(training: Training) -> tuple[Blocks, np.ndarray, Loss]:
    return training.kernels()[1], training.class_numbers, make_loss("hinge", training.y.shape[1])


def _C_and_p(choice: Choice) -> tuple[float, float]:
    return choice["C"], p_from_block_norm(choice["block_norm"])


def _start(training: Training, blocks: np.ndarray, choice: Choice) -> tuple[Obscure, Iterator[str]]:
    (_, labels, loss), (C, p), settings = _problem(training), _C_and_p(choice), training.settings
    solver, rng = Obscure(loss, p), np.random.default_rng(training.seed)
    epochs = settings.online_epochs, settings.epochs
    return solver, solver.run(blocks, labels, C, *epochs, rng, PAUSES_PER_EPOCH)


def _curve(training: Training, points: Iterable[Checkpoint], used: np.ndarray) -> list[Study]:
    """The fits of a run on the kernels ``used``. They weigh the other kernels with 0."""
    kernels, spread = training.kernels()[0], np.eye(len(training.views))[used]
    return [
        (
            {"study": "convergence", "kernels": len(used), "seconds": point.seconds},
            Machine.of(kernels, replace(point.machine, weights=point.machine.weights @ spread)),
        )
        for point in points
    ]
