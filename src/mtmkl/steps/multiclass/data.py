"""The labels, folds and kernels of a multiclass training set."""

from pathlib import Path

import numpy as np

from mtmkl.kernels.distances import KernelConstants
from mtmkl.kernels.store import KernelStore
from mtmkl.solvers.multiclass.passes import OnDemand
from mtmkl.steps.records import Labels


def class_numbers(data: Labels) -> np.ndarray:
    return data.labels.argmax(axis=1)


class TrainingKernels(OnDemand):
    """The stores' kernels among the training items, with constants from those items alone."""

    def __init__(self, stores: list[Path], train: np.ndarray) -> None:
        super().__init__(len(stores), self._read)
        self._stores, self._train = [KernelStore(path) for path in stores], train
        self.names = [store.name for store in self._stores]
        self._constants: dict[int, KernelConstants] = {}

    def constants(self, index: int) -> KernelConstants:
        if index not in self._constants:
            self._read(index)
        return self._constants[index]

    def against(self, items: np.ndarray) -> np.ndarray:
        """(kernels, items, training items)"""
        blocks = np.empty((len(self), len(items), len(self._train)), np.float32)
        for index, store in enumerate(self._stores):
            blocks[index] = self.constants(index).apply(store.read(items, self._train))
        return blocks

    def _read(self, index: int) -> np.ndarray:
        store = self._stores[index]
        block = store.read(self._train, self._train)
        if index in self._constants:
            return self._constants[index].apply(block)
        self._constants[index] = KernelConstants.fit_apply(block, store.is_distance, True)
        return block
