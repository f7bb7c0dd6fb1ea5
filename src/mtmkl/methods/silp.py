"""Sparse MKL with one set of weights for all classes, by Sonnenburg et al.'s SILP."""

from mtmkl.methods.average import AlongC
from mtmkl.methods.machine import Machine
from mtmkl.methods.training import Training
from mtmkl.solvers.multiclass.silp import silp_path


class Silp(AlongC):
    def path(self, training: Training, Cs: list[float]) -> list[Machine]:
        (kernels, blocks), classes = training.kernels(), training.y.shape[1]
        path = silp_path(blocks, training.class_numbers, classes, Cs, training.settings.tol)
        return [Machine.of(kernels, each.machine, each.gap) for each in path]
