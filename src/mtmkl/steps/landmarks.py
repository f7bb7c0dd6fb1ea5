"""The jobs that only a run on landmarks has: blocks of rows, and blocks of classes."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from mtmkl.io.storage import Record, create_hdf5, open_hdf5
from mtmkl.io.tree import read_tree, write_tree
from mtmkl.kernels.blocks import recomputed
from mtmkl.methods.auto.exact import Fitted
from mtmkl.methods.auto.method import Auto
from mtmkl.methods.auto.nystroem import Basis, ridge_targets
from mtmkl.methods.experiment import Experiment
from mtmkl.methods.registry import chooses_nothing
from mtmkl.methods.training import TrainingSet
from mtmkl.solvers.devices import Array
from mtmkl.solvers.held_out import RidgeFit
from mtmkl.solvers.landmark_ridge import Moments
from mtmkl.steps.assess import searches_in

KIND, KERNEL_KIND = "basis", "kernel rows"
_CHUNK_ROWS = 256


@dataclass(frozen=True)
class Part(Record):
    """``model/rows/{block}.h5`` or ``model/classes/{block}.h5``; empty if there is no basis."""

    grams: np.ndarray | None = None
    products: np.ndarray | None = None
    coefficients: np.ndarray | None = None
    intercepts: np.ndarray | None = None
    scores: np.ndarray | None = None


def learn_basis(run: Experiment, fits: list[Path], out: Path, methods: list[str]) -> None:
    """The model's landmarks and kernel weights. Other methods, and survival, take one job."""
    # It chooses as the assessment does, and so need not wait for it.
    is_settled = chooses_nothing(methods)
    method = run.method(*methods) if is_settled else run.choose(searches_in(fits, methods))[0]
    basis = None
    if isinstance(method, Auto) and run.everything.task.is_least_squares:
        basis = Basis.learn(run.everything, method.is_linear)
    with create_hdf5(out, KIND) as file:
        write_tree(file, basis)


def sum_rows(run: Experiment, basis: Path, out: Path, out_kernel: Path, rows: list[int]) -> None:
    """With missing targets several jobs solve the classes, so the kernel's rows are kept."""
    with create_hdf5(out_kernel, KERNEL_KIND) as file:
        if (learnt := _load(basis)) is None:
            return Part().save(out)
        training, own = run.everything, range(*rows)
        targets, width = ridge_targets(training), len(learnt.rows)
        if not targets.is_complete:
            file.attrs["first"] = own.start
            chunks = min(_CHUNK_ROWS, len(own)), width
            file.create_dataset("rows", (len(own), width), "f4", chunks=chunks, fletcher32=True)

        device, make = training.device, learnt.block_maker(training)

        def block(some: slice) -> Array:
            made = make(some)
            if "rows" in file:
                file["rows"][some.start - own.start : some.stop - own.start] = device.get(made)
            return made

        with device.in_use():
            moments = Moments.of(recomputed(block, own), learnt.whitening, targets, device)
        return Part(*moments).save(out)


def solve_classes(
    run: Experiment,
    basis: Path,
    sums: list[Path],
    kernel_rows: list[Path],
    out: Path,
    classes: list[int],
) -> None:
    if (learnt := _load(basis)) is None:
        return Part().save(out)
    training, columns = run.everything, slice(*classes)
    grams = products = np.zeros(1, np.float32)
    for part in map(Part.load, sums):
        assert part.grams is not None and part.products is not None
        grams, products = grams + part.grams, products + part.products[..., columns]
    targets = ridge_targets(training)
    make = None if targets.is_complete else partial(_kept_rows, kernel_rows)
    fit = learnt.solve(training, targets.only(columns), Moments(grams, products), make)
    return Part(**fit._asdict()).save(out)


def _kept_rows(kernels: list[Path], rows: slice) -> np.ndarray:
    parts = []
    for path in kernels:
        with open_hdf5(path, KERNEL_KIND) as file:
            start, stop = (max(row - file.attrs["first"], 0) for row in (rows.start, rows.stop))
            parts.append(file["rows"][start:stop])
    return np.vstack(parts)


def gathered_fit(training: TrainingSet, basis: Path, classes: list[Path]) -> Fitted:
    """The first stage, from the jobs that solved its classes."""
    learnt, parts = _load(basis), [vars(Part.load(path)) for path in classes]
    assert learnt is not None
    fit = RidgeFit(
        np.vstack([part["coefficients"] for part in parts]),
        np.hstack([part["intercepts"] for part in parts]),
        np.hstack([part["scores"] for part in parts]),
    )
    return learnt.fitted(fit, training)


def _load(path: Path) -> Basis | None:
    with open_hdf5(path, KIND) as file:
        return read_tree(file)
