"""One trial: every method on one split at one training size.

Test items are read only once all models are trained.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.datasets.parts import TEST, VALIDATION
from mtmkl.errors import InputError
from mtmkl.evaluation.accuracy import mean_class_accuracy
from mtmkl.evaluation.class_splits import ClassSplit, draw_class_split
from mtmkl.solvers.multiclass.machine import KernelMachine
from mtmkl.solvers.multiclass.passes import stacked
from mtmkl.steps.multiclass.comparison import Comparison
from mtmkl.steps.multiclass.data import TrainingKernels, class_numbers
from mtmkl.steps.multiclass.methods import Training
from mtmkl.steps.records import Labels
from mtmkl.steps.runner import logger
from mtmkl.steps.split import draw_folds, naming_rare_classes
from mtmkl.storage import FORMAT_VERSION, write_json

Row = dict[str, Any]


def run_trial(
    labels: Path,
    stores: list[Path],
    out: Path,
    split: int,
    size: str,
    seed: int,
    folds: int,
    options: dict[str, Any],
) -> None:
    """Write the trial's rows of each table. ``size`` is one of ``options["train_per_class"]``."""
    data = Labels.load(labels)
    sizes = sorted(map(_items_per_class, options["train_per_class"]))
    items = _draw_split(data, sizes[-1], options, np.random.default_rng([seed, split]))
    per_class = _items_per_class(size)
    tables: dict[str, list[Row]] = {}
    if any(items.most_per_class <= smaller < per_class for smaller in sizes):
        logger.info("Split %d: a smaller size already trains on every item.", split)
    else:
        is_largest = per_class >= items.most_per_class
        train, trial_seed = items.train(per_class), [seed, split, min(per_class, len(data.items))]
        tables = _compare(data, stores, train, items.test, folds, options, trial_seed, is_largest)
    trial = {"split": split, "size": size, "train_per_class": min(per_class, items.most_per_class)}
    write_json(out, {"format_version": FORMAT_VERSION, **trial, "tables": tables})


def _items_per_class(size: int | str) -> Any:
    return np.inf if size == "all" else int(size)


def _draw_split(
    data: Labels, largest: float, options: dict[str, Any], rng: np.random.Generator
) -> ClassSplit:
    given_test = None if data.parts is None else data.parts == TEST
    if given_test is not None and not given_test.any():
        given_test = None
    limits = largest, options["test_per_class"] or np.inf, options["test_share"]
    labels = class_numbers(data)
    with naming_rare_classes(data):
        items = draw_class_split(labels, rng, *limits, data.groups, given_test)
    if not len(items.test):
        raise InputError(
            "No item is left for testing: each class needs 3 items, or groups of them."
        )
    untested = [data.classes[label] for label in np.setdiff1d(labels, labels[items.test])]
    if untested:
        logger.warning("Accuracy leaves out these classes, which have no test item: %s", untested)
    return items


def _held_outs(data: Labels, train: np.ndarray, folds: np.ndarray, wanted: int) -> list[np.ndarray]:
    """The user's validation part, or else as few folds as hold ``wanted`` items."""
    if data.parts is not None:
        given = data.parts[train] == VALIDATION
        if given.any() and (data.labels[train[~given]] == 1).any(axis=0).all():
            return [given]
    names, counts = np.unique(folds, return_counts=True)
    return [folds == name for name in names[counts.cumsum() - counts < wanted]]


def _compare(
    data: Labels,
    stores: list[Path],
    train: np.ndarray,
    test: np.ndarray,
    fold_count: int,
    options: dict[str, Any],
    seed: list[int],
    is_largest: bool,
) -> dict[str, list[Row]]:
    kernels, labels = TrainingKernels(stores, train), class_numbers(data)
    folds = draw_folds(data, train, fold_count, np.random.default_rng(seed))
    comparison = Comparison(
        Training(stacked(kernels), labels[train], len(data.classes), folds, options["tol"]),
        _held_outs(data, train, folds, options["validation_items"]),
        options,
        seed,
    )
    for method in options["methods"]:
        comparison.add(method)
        _report(method, comparison, len(train))
    sweep = comparison.block_norm_sweep()
    curves = comparison.curves() if is_largest else []
    counts = {"train_items": len(train), "test_items": len(test)}
    runs: list[Row] = [comparison.summary(method) | counts for method in comparison.trained]
    machines = {method: each.machine for method, each in comparison.trained.items()}
    candidates = comparison.candidates
    del comparison  # its kernels make room for the test items'

    test_kernels = kernels.against(test)

    def predict(machine: KernelMachine) -> np.ndarray:
        return machine.scores(test_kernels).argmax(axis=1)

    def accuracy(machine: KernelMachine) -> Row:
        return {"accuracy": mean_class_accuracy(labels[test], predict(machine))}

    tables = {
        "runs": [run | accuracy(machines[run["method"]]) for run in runs],
        "candidates": [{"method": name} | each for name in candidates for each in candidates[name]],
        "block_norms": [settings | accuracy(machine) for settings, machine in sweep],
        "curves": [
            {"method": method, "kernels": count, "seconds": point.seconds} | accuracy(point.machine)
            for method, count, points in curves
            for point in points
        ],
    }
    return tables | (_details(machines, kernels.names, labels[test], predict) if is_largest else {})


def _details(
    machines: dict[str, KernelMachine],
    kernel_names: list[str],
    truth: np.ndarray,
    predict: Callable[[KernelMachine], np.ndarray],
) -> dict[str, list[Row]]:
    return {
        "weights": [
            {"method": method, "kernel": name, "weight": weight}
            for method, machine in machines.items()
            for name, weight in zip(kernel_names, machine.weights.tolist(), strict=True)
        ],
        "predictions": [
            {"method": method, "true": truth.tolist(), "predicted": predict(machine).tolist()}
            for method, machine in machines.items()
        ],
    }


def _report(method: str, comparison: Comparison, item_count: int) -> None:
    trained = comparison.trained[method]
    message = "%s on %d items: %.1f s of search, %.1f s of training"
    logger.info(message, method, item_count, comparison.search_seconds[method], trained.seconds)
    if (trained.gap or 0) > comparison.training.tol:
        logger.warning("%s stopped at a duality gap of %.2g. Lower C.", method, trained.gap)
