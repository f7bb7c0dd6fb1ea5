"""The jobs that only a run on landmarks has: blocks of rows, and blocks of classes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mtmkl.methods.experiment import Experiment
from mtmkl.methods.landmarks import Basis, Recipe, ridge_targets
from mtmkl.methods.training import Training
from mtmkl.model.tree import read_tree, write_tree
from mtmkl.solvers.held_out import RidgeFit
from mtmkl.solvers.landmark_ridge import Moments
from mtmkl.steps.assess import searches_in
from mtmkl.steps.experiment import Setup, open_experiment
from mtmkl.storage import Record, create_hdf5, open_hdf5

KIND = "basis"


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
    setup: Setup,
    rows: list[int],
) -> None:
    if (learnt := _load(basis)) is None:
        return Part().save(out)
    training = open_experiment(labels, tables, stores, setup).everything
    return Part(*learnt.moments(training, ridge_targets(training), range(*rows))).save(out)


def solve_classes(
    labels: Path,
    tables: Path,
    stores: list[Path],
    basis: Path,
    sums: list[Path],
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
    fit = learnt.solve(training, ridge_targets(training).only(columns), Moments(grams, products))
    return Part(**fit._asdict()).save(out)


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
