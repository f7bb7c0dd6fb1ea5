"""What fitting a method gives."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from mtmkl.kernels.kernels import Kernels
from mtmkl.kernels.output import OutputKernels
from mtmkl.kernels.views import View
from mtmkl.solvers.multiclass.machine import KernelMachine
from mtmkl.solvers.scoring import combine_blocks

_MOST_ROWS = 8192  # that are scored at once


class Scorer(Protocol):
    def score(self, views: Sequence[View]) -> np.ndarray:
        """(items, classes). Higher is likelier; a regression's scores are its values."""


@dataclass(frozen=True, eq=False)
class Machine:
    """A class's score is Σ_j weights[j] · K_j · coefficients + intercept.

    The K_j are the blocks of ``kernels`` and then, if there is a first stage, the ``outputs``:
    kernels on that stage's scores.
    """

    kernels: Kernels
    weights: np.ndarray
    """(classes, kernels), or (kernels,) if the classes share them."""
    coefficients: np.ndarray
    """(classes, n), or (kernels, classes, n) where each kernel has its own."""
    intercepts: np.ndarray
    first: "Machine | None" = None
    """On the same ``kernels``."""
    outputs: OutputKernels | None = None
    gaps: np.ndarray | None = None
    """(classes,): the relative duality gap, where the solver has one."""
    rounds: int = 0

    @classmethod
    def of(cls, kernels: Kernels, solved: KernelMachine, gap: float | None = None) -> Self:
        """From a multiclass solver's result."""
        gaps = None if gap is None else np.full(len(solved.intercepts), gap)
        coefficients = solved.coefficients.swapaxes(-1, -2)
        return cls(kernels, solved.weights, coefficients, solved.intercepts, gaps=gaps)

    @property
    def class_weights(self) -> np.ndarray:
        """(classes, kernels), whether or not the classes share them."""
        return np.broadcast_to(self.weights, (len(self.intercepts), self.weights.shape[-1]))

    def score(self, views: Sequence[View]) -> np.ndarray:
        return self.score_blocks(self.kernels.blocks(views))

    def score_blocks(
        self, blocks: Iterable[np.ndarray], first_scores: np.ndarray | None = None
    ) -> np.ndarray:
        """From the blocks of ``kernels``. ``first_scores`` stand in for the first stage's own."""
        if self.first is not None:
            blocks = self._with_outputs(blocks, first_scores)
        return combine_blocks(self.weights, self.coefficients, self.intercepts, blocks)

    def _with_outputs(
        self, blocks: Iterable[np.ndarray], given: np.ndarray | None
    ) -> Iterator[np.ndarray]:
        """Both stages read each block while it is there, so that none is computed twice."""
        assert self.first is not None and self.outputs is not None
        first, dtype = self.first, np.dtype(np.float32)
        scores = first.intercepts
        own = np.broadcast_to(
            first.coefficients,
            (len(self.weights.T) - len(self.outputs), *first.coefficients.shape[-2:]),
        )
        for weights, coefficients, block in zip(first.class_weights.T, own, blocks, strict=True):
            dtype = block.dtype
            if given is None:
                scores = scores + (block @ coefficients.T.astype(dtype)) * weights
            yield block
        yield from self.outputs.blocks(scores if given is None else given, dtype)

    def only(self, columns: np.ndarray) -> Self:
        """The machine that gives these columns of the scores."""
        return replace(
            self,
            weights=self.class_weights[columns],
            coefficients=self.coefficients[..., columns, :],
            intercepts=self.intercepts[columns],
            gaps=None if self.gaps is None else self.gaps[columns],
        )


def side_by_side(machines: Sequence[Machine]) -> Machine:
    """One machine with the columns of several, which share their kernels and first stage."""
    gaps = [
        np.full(len(each.intercepts), np.nan if each.gaps is None else each.gaps)
        for each in machines
    ]
    return replace(
        machines[0],
        weights=np.vstack([each.class_weights for each in machines]),
        coefficients=np.concatenate([each.coefficients for each in machines], axis=-2),
        intercepts=np.concatenate([each.intercepts for each in machines]),
        gaps=np.concatenate(gaps),
    )


def score_each(scorers: Sequence[Scorer], views: Sequence[View]) -> np.ndarray:
    """(scorers, items, classes). Machines on the same kernels compute each block once."""
    if len(views[0]) > _MOST_ROWS:
        halves = slice(len(views[0]) // 2), slice(len(views[0]) // 2, None)
        return np.hstack([score_each(scorers, [view[each] for view in views]) for each in halves])
    machines = [each for each in scorers if isinstance(each, Machine)]
    parts = {(id(each.kernels), id(each.first), id(each.outputs)) for each in machines}
    if len(scorers) == 1 or len(machines) < len(scorers) or len(parts) > 1:
        return np.array([each.score(views) for each in scorers])
    if machines[0].weights.ndim == 2:
        return np.array(np.hsplit(side_by_side(machines).score(views), len(machines)))
    blocks = machines[0].kernels.blocks(views)
    shape = (len(views[0]), machines[0].coefficients.shape[-1])
    held = np.fromiter(blocks, np.dtype((np.float32, shape)), len(machines[0].weights))
    return np.array([each.score_blocks(held) for each in machines])
