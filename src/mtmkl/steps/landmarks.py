"""The jobs that only a run on landmarks has: blocks of rows, and blocks of classes."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from mtmkl.kernels.blocks import made_anew
from mtmkl.methods.experiment import Experiment
from mtmkl.methods.landmarks import Basis, Recipe, ridge_targets
from mtmkl.methods.training import Training
from mtmkl.model.tree import read_tree, write_tree
from mtmkl.solvers.held_out import RidgeFit
from mtmkl.solvers.landmark_ridge import Moments
from mtmkl.steps.assess import searches_in
from mtmkl.steps.experiment import Setup, open_experiment
from mtmkl.storage import Record, create_hdf5, open_hdf5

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


def learn_basis(
    labels: Path,
    tables: Path,
    stores: list[Path],
    fits: list[Path],
    out: Path,
    setup: Setup,
    methods: list[str],
) -> None:
    """The model's landmarks and kernel weights. A method without a recipe is fitted in one job."""
    run = open_experiment(labels, tables, stores, setup)
    # It chooses as the assessment does, and so need not wait for it.
    recipe = recipe_of(run, run.choose(searches_in(fits, methods))[0].name)
    with create_hdf5(out, KIND) as file:
        write_tree(file, recipe and Basis.learn(run.everything, recipe))


def sum_rows(
    labels: Path,
    tables: Path,
    stores: list[Path],
    basis: Path,
    out: Path,
    out_kernel: Path,
    setup: Setup,
    rows: list[int],
) -> None:
    """With gaps several jobs solve the classes, so the kernel's rows are kept for them all."""
    with create_hdf5(out_kernel, KERNEL_KIND) as file:
        if (learnt := _load(basis)) is None:
            return Part().save(out)
        training, own = open_experiment(labels, tables, stores, setup).everything, range(*rows)
        targets, width = ridge_targets(training), len(learnt.rows)
        if not targets.is_complete:
            file.attrs["first"] = own.start
            chunks = min(_CHUNK_ROWS, len(own)), width
            file.create_dataset("rows", (len(own), width), "f4", chunks=chunks, fletcher32=True)

        def block(some: slice) -> np.ndarray:
            made = learnt.block(training, some)
            if "rows" in file:
                file["rows"][some.start - own.start : some.stop - own.start] = made
            return made

        return Part(*Moments.of(made_anew(block, own), learnt.whitening, targets)).save(out)


def solve_classes(
    labels: Path,
    tables: Path,
    stores: list[Path],
    basis: Path,
    sums: list[Path],
    kernels: list[Path],
    out: Path,
    setup: Setup,
    classes: list[int],
) -> None:
    if (learnt := _load(basis)) is None:
        return Part().save(out)
    training, columns = open_experiment(labels, tables, stores, setup).everything, slice(*classes)
    grams = products = np.zeros(1, np.float32)
    for part in map(Part.load, sums):
        assert part.grams is not None and part.products is not None
        grams, products = grams + part.grams, products + part.products[..., columns]
    targets = ridge_targets(training)
    make = None if targets.is_complete else partial(_kept_rows, kernels)
    fit = learnt.solve(training, targets.only(columns), Moments(grams, products), make)
    return Part(**fit._asdict()).save(out)


def _kept_rows(kernels: list[Path], rows: slice) -> np.ndarray:
    parts = []
    for path in kernels:
        with open_hdf5(path, KERNEL_KIND) as file:
            start, stop = (max(each - file.attrs["first"], 0) for each in (rows.start, rows.stop))
            parts.append(file["rows"][start:stop])
    return np.vstack(parts)


def recipe_of(run: Experiment, method: str) -> Recipe | None:
    return getattr(run.method(method), "recipe", None)


def take_up(training: Training, recipe: Recipe, basis: Path, classes: list[Path]) -> None:
    """Leave the jobs' fit where the method will look before it makes its own."""
    learnt, parts = _load(basis), [vars(Part.load(path)) for path in classes]
    assert learnt is not None
    fit = RidgeFit(
        *(
            np.concatenate([part[name] for part in parts], axis)
            for name, axis in zip(RidgeFit._fields, (0, 0, 1), strict=True)
        )
    )
    training.memo.get(recipe, lambda: learnt.fitted(fit, training))


def _load(path: Path) -> Basis | None:
    with open_hdf5(path, KIND) as file:
        return read_tree(file)
