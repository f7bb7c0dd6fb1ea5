"""A weighted sum of stored kernels, held as one matrix."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from mtmkl.kernels.distances import KernelConstants
from mtmkl.kernels.store import KernelStore


class MixedKernel:
    """As `SplitKernel`, for a mixture. With weights that add up to 1 it has unit variance."""

    def __init__(
        self, paths: Sequence[Path], train: np.ndarray, weights: np.ndarray, width: float
    ) -> None:
        self._stores, self._train = [KernelStore(path) for path in paths], train
        self.names, self.weights = [store.name for store in self._stores], weights
        self.constants: list[KernelConstants] = []
        self.train_block = np.zeros((len(train), len(train)), np.float32)
        for store, weight in zip(self._stores, weights.tolist(), strict=True):
            block = store.read(train, train)
            self.constants.append(KernelConstants.fit_apply(block, store.is_distance, True, width))
            block *= weight
            self.train_block += block

    def against_training(self, rows: np.ndarray) -> np.ndarray:
        """The (rows, training items) block."""
        used = np.flatnonzero(self.weights)
        blocks = (self.constants[at].apply(self._stores[at].read(self._train, rows)) for at in used)
        return _sum_in_place(blocks, self.weights[used].tolist()).T


def _sum_in_place(blocks: Iterable[np.ndarray], weights: list[float]) -> np.ndarray:
    weighted = (np.multiply(each, w, out=each) for each, w in zip(blocks, weights, strict=True))
    total = next(weighted)
    for block in weighted:
        total += block
    return total
