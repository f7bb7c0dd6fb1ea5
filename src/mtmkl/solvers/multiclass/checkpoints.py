"""Looking at a solver while it runs, without counting the looks as its time."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from mtmkl.solvers.multiclass.machine import KernelMachine, Solution
from mtmkl.solvers.multiclass.obscure import Obscure

# A look can cost as much as an epoch, so each comes this many times later than the last.
SPACING = 1.4


@dataclass(frozen=True)
class Checkpoint:
    stage: str
    """One of online, descent and dual."""
    steps: int
    """Items visited by OBSCURE, or rounds of the dual solver."""
    seconds: float
    machine: KernelMachine


class Stopwatch:
    """Adds up the time spent inside ``with`` blocks; by default this thread's CPU time."""

    def __init__(self, clock: Callable[[], float] = time.thread_time) -> None:
        self._clock, self.seconds = clock, 0.0

    def __enter__(self) -> "Stopwatch":
        self._started = self._clock()
        return self

    def __exit__(self, *_error: object) -> None:
        self.seconds += self._clock() - self._started


def obscure_checkpoints(
    solver: Obscure, run: Iterator[str], watch: Stopwatch, max_seconds: float = float("inf")
) -> Iterator[Checkpoint]:
    """Drive ``run``, which is ``solver.run(...)``. The last checkpoint is the final state."""
    stage, last_look = "online", 0
    while watch.seconds < max_seconds:
        with watch:
            reached = next(run, None)
        if reached is None:
            break
        stage = reached
        if solver.steps >= SPACING * last_look:
            last_look = solver.steps
            yield Checkpoint(stage, solver.steps, watch.seconds, solver.machine())
    if solver.steps > last_look:
        yield Checkpoint(stage, solver.steps, watch.seconds, solver.machine())


def dual_checkpoints(
    rounds: Iterator[Solution], tol: float, max_rounds: int, watch: Stopwatch
) -> Iterator[tuple[Checkpoint, Solution]]:
    """Drive ``dual_rounds`` until the gap is within ``tol``."""
    for _ in range(max_rounds):
        with watch:
            solution = next(rounds)
        yield Checkpoint("dual", solution.rounds, watch.seconds, solution.machine), solution
        if solution.gap <= tol:
            return
