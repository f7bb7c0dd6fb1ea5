"""What fitting a method gives."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from mtmkl.kernels.kernels import Kernels, ViewKernels
from mtmkl.kernels.output import OutputKernels
from mtmkl.kernels.views import View
from mtmkl.solvers.multiclass.model import MulticlassModel
from mtmkl.solvers.scoring import combine_blocks

_MOST_ROWS = 8192  # that are scored at once
_STRIP_ENTRIES = 2**23  # of all the kernels, for the models that mix them


class Scorer(Protocol):
    def score(self, views: Sequence[View]) -> np.ndarray:
        """(samples, classes). Higher is likelier; a regression's scores are its values."""


@dataclass(frozen=True, eq=False)
class KernelModel:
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
    first: "KernelModel | None" = None
    """On the same ``kernels``."""
    outputs: OutputKernels | None = None
    gaps: np.ndarray | None = None
    """(classes,): the relative duality gap, where the solver has one."""
    rounds: int = 0
    calibration: np.ndarray | None = None
    """The slopes and offsets that the task's `predictions` need, if the fit has learnt them."""

    @classmethod
    def of(cls, kernels: Kernels, solved: MulticlassModel, gap: float | None = None) -> Self:
        """From a multiclass solver's result."""
        gaps = None if gap is None else np.full(len(solved.intercepts), gap)
        coefficients = solved.coefficients.swapaxes(-1, -2)
        return cls(kernels, solved.weights, coefficients, solved.intercepts, gaps=gaps)

    @property
    def class_weights(self) -> np.ndarray:
        """(classes, kernels), whether or not the classes share them."""
        return np.broadcast_to(self.weights, (len(self.intercepts), self.weights.shape[-1]))

    def score(self, views: Sequence[View]) -> np.ndarray:
        kernels = self.kernels
        if isinstance(kernels, ViewKernels) and kernels.mixture is None and self.first is None:
            # The blocks of kernels without weight are not worth computing.
            used = np.flatnonzero(self.class_weights.any(axis=0)).tolist() or [0]
            own = self.coefficients[used] if self.coefficients.ndim == 3 else self.coefficients
            blocks = (kernels.kernels[at].block(views[at]) for at in used)
            return combine_blocks(self.weights[..., used], own, self.intercepts, blocks)
        return self.score_blocks(kernels.blocks(views))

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
        """The model that gives these columns of the scores."""
        return replace(
            self,
            weights=self.class_weights[columns],
            coefficients=self.coefficients[..., columns, :],
            intercepts=self.intercepts[columns],
            gaps=None if self.gaps is None else self.gaps[columns],
        )


def side_by_side(models: Sequence[KernelModel]) -> KernelModel:
    """One model with the columns of several, which share their kernels and first stage."""
    gaps = [
        np.full(len(fit.intercepts), np.nan if fit.gaps is None else fit.gaps) for fit in models
    ]
    return replace(
        models[0],
        weights=np.vstack([fit.class_weights for fit in models]),
        coefficients=np.concatenate([fit.coefficients for fit in models], axis=-2),
        intercepts=np.concatenate([fit.intercepts for fit in models]),
        gaps=np.concatenate(gaps),
    )


def score_each(scorers: Sequence[Scorer], views: Sequence[View]) -> np.ndarray:
    """(scorers, samples, classes). Models on the same kernels compute each block once."""
    if len(views[0]) > _MOST_ROWS:
        halves = slice(len(views[0]) // 2), slice(len(views[0]) // 2, None)
        return np.hstack([score_each(scorers, [view[half] for view in views]) for half in halves])
    models = [scorer for scorer in scorers if isinstance(scorer, KernelModel)]
    parts = {(id(model.kernels), id(model.first), id(model.outputs)) for model in models}
    if len(scorers) == 1 or len(models) < len(scorers) or len(parts) > 1:
        return np.array([scorer.score(views) for scorer in scorers])
    if models[0].weights.ndim == 2:
        return np.array(np.hsplit(side_by_side(models).score(views), len(models)))
    mixing = [model for model in models if model.coefficients.ndim == 2]
    mixed = iter(_score_mixtures(mixing, views) if mixing else ())
    return np.array([next(mixed) if model in mixing else model.score(views) for model in models])


def _score_mixtures(models: Sequence[KernelModel], views: Sequence[View]) -> np.ndarray:
    """A strip of rows at a time, one product mixes the kernels for all the models."""
    weights = np.array([model.weights for model in models], np.float32)
    coefficients = np.array([model.coefficients.T for model in models], np.float32)
    count, seen = weights.shape[1], coefficients.shape[1]
    height, strips = max(_STRIP_ENTRIES // (count * seen), 32), []
    for first in range(0, len(views[0]), height):
        blocks = models[0].kernels.blocks([view[first : first + height] for view in views])
        mixtures = weights @ np.array([block.ravel() for block in blocks], np.float32)
        strips.append(mixtures.reshape(len(models), -1, seen) @ coefficients)
    return np.hstack(strips) + np.array([model.intercepts for model in models])[:, None]
