"""Train the method and settings that validation chose on all the labelled data."""

from pathlib import Path

import numpy as np

from mtmkl.kernels.distances import KernelConstants
from mtmkl.solvers.multiclass.machine import KernelMachine
from mtmkl.solvers.multiclass.passes import stacked
from mtmkl.steps.multiclass.data import TrainingKernels, class_numbers, draw_folds
from mtmkl.steps.multiclass.methods import Settings, Training
from mtmkl.steps.records import Labels

# Beyond this the kernels are read again for each pass, which is slower and needs room for one.
MOST_BYTES_OF_KERNELS = 3e9


def refit(
    data: Labels,
    stores: list[Path],
    items: np.ndarray,
    choice: Settings,
    tol: float,
    fold_count: int,
    rng: np.random.Generator,
) -> tuple[KernelMachine, list[KernelConstants]]:
    """The model on these items, and the constants of its kernels."""
    kernels = TrainingKernels(stores, items)
    fit_in_memory = 4 * len(stores) * len(items) ** 2 <= MOST_BYTES_OF_KERNELS
    training = Training(
        stacked(kernels) if fit_in_memory else kernels,
        class_numbers(data)[items],
        len(data.classes),
        draw_folds(data, items, fold_count, rng),
        tol,
    )
    machine = training.train(choice["method"], choice).machine
    return machine, [kernels.constants(index) for index in range(len(stores))]
