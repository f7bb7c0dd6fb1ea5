"""Kernels on views, with their constants learnt on the training samples alone."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import iadd
from typing import Protocol, Self

import numpy as np

from mtmkl.kernels.normalisation import unit_variance_scale
from mtmkl.kernels.views import Rows, View


class Kernels(Protocol):
    """What a `KernelModel` needs of its kernels."""

    @property
    def names(self) -> list[str]: ...

    def blocks(self, views: Sequence[View]) -> Iterator[np.ndarray]:
        """Each kernel in turn, between these samples and the training ones."""

    def named_weights(self, weights: np.ndarray) -> np.ndarray:
        """From weights (..., blocks) to the weight of each of `names`."""


@dataclass(frozen=True, eq=False)
class Kernel:
    """``scale · exp(−distance / width)``; for a view that is a kernel already, ``scale · it``."""

    train: View
    width: float | None
    scale: float = 1.0

    @classmethod
    def fit(
        cls,
        train: View,
        relative_width: float = 1,
        unit_variance: bool = True,
        sample_weights: np.ndarray | None = None,
    ) -> tuple[Self, np.ndarray]:
        """The kernel and its training block. The width's unit is the mean distance.

        That mean is over pairs of different samples or, given weights, over all weighted pairs.
        """
        block, width = train.against(train), None
        if train.is_distance:
            if sample_weights is None:
                mean = block.sum(dtype=np.float64) / max(block.size - len(block), 1)
            else:
                mean = np.einsum("ij,j->i", block, sample_weights) @ sample_weights
            width = relative_width * float(mean) or 1.0
            cls(train, width).apply(block)
        scale = unit_variance_scale(block) if unit_variance else 1.0
        block *= scale
        return cls(train, width, scale), block

    def block(self, view: View) -> np.ndarray:
        return self.apply(view.without_outliers(self.train).against(self.train))

    def apply(self, block: np.ndarray) -> np.ndarray:
        """Turn what the view measured into the kernel in place, and return it."""
        if self.width is not None:
            block *= -1 / self.width
            # Further out come subnormal numbers, which slow every product with them.
            np.exp(np.maximum(block, -60, out=block), out=block)
        block *= self.scale
        return block


@dataclass(frozen=True, eq=False)
class ViewKernels:
    """One kernel a view; or, given a ``mixture``, their weighted sum as a single block."""

    kernels: tuple[Kernel, ...]
    mixture: np.ndarray | None = None

    @classmethod
    def fit(
        cls, views: Sequence[View], width: float = 1, unit_variance: bool = True
    ) -> tuple[Self, np.ndarray]:
        """The kernels and their training blocks (m, n, n)."""
        kernels, blocks = [], np.empty((len(views), len(views[0]), len(views[0])), np.float32)
        for position, view in enumerate(views):
            kernel, blocks[position] = Kernel.fit(view, width, unit_variance)
            kernels.append(kernel)
        return cls(tuple(kernels)), blocks

    @classmethod
    def fit_mixture(
        cls, views: Sequence[View], mixture: np.ndarray, width: float
    ) -> tuple[Self, np.ndarray]:
        """The mixture and its training block, with room for only one kernel beside it."""
        kernels, total = [], np.zeros((len(views[0]),) * 2, np.float32)
        for view, weight in zip(views, mixture.tolist(), strict=True):
            kernel, block = Kernel.fit(view, width)
            total += np.multiply(block, weight, out=block)
            kernels.append(kernel)
        return cls(tuple(kernels), mixture), total

    @property
    def names(self) -> list[str]:
        return [kernel.train.name for kernel in self.kernels]

    def blocks(self, views: Sequence[View]) -> Iterator[np.ndarray]:
        if self.mixture is None:
            yield from map(Kernel.block, self.kernels, views)
        else:
            used = np.flatnonzero(self.mixture).tolist()
            blocks = (self.kernels[at].block(views[at]) for at in used)
            yield weighted_sum(blocks, self.mixture[used])

    def named_weights(self, weights: np.ndarray) -> np.ndarray:
        return weights if self.mixture is None else weights * self.mixture

    def on(self, rows: Rows) -> Self:
        """With the same constants, against only some of the training samples."""
        cut = tuple(replace(kernel, train=kernel.train[rows]) for kernel in self.kernels)
        return replace(self, kernels=cut)


def weighted_sum(blocks: Iterable[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """It overwrites the blocks, and holds only one beside the sum."""
    total = None
    for block, weight in zip(blocks, weights.tolist(), strict=True):
        block *= weight
        total = block if total is None else iadd(total, block)
    assert total is not None
    return total
