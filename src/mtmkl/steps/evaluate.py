"""``mtmkl evaluate``: a saved model on newly labelled data."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.encoding import same_levels
from mtmkl.datasets.files import kind_of
from mtmkl.datasets.load.loader import TABLE_SUFFIXES, Loader
from mtmkl.datasets.options import NO_ORDER, holds_covariates
from mtmkl.datasets.reading import read_dataset
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError
from mtmkl.evaluation.tasks import HeldOutPredictions, task_named
from mtmkl.io.model.model import Model
from mtmkl.io.model.prediction import read_tables, score_batches, warnings_of
from mtmkl.io.model.tables import Tables
from mtmkl.io.records import Labels
from mtmkl.io.storage import refuse_to_replace
from mtmkl.launch.ledger import Ledger
from mtmkl.report.evaluation import evaluate, evaluation_files
from mtmkl.report.trust import Findings
from mtmkl.tables.run import run_on_new_data

# Not a run's ledger, so that a run and an evaluation refuse to replace each other's files.
LEDGER = ".mtmkl-evaluation"


def evaluate_model(
    path: Path,
    data: Path,
    labels: Path | None,
    reading: dict[str, Any],
    out: Path | None,
    threads: int,
) -> Findings:
    model = Model(path)
    loader, described = Loader(model.reading(**reading)), model.description
    options = loader.options
    if any(view["distance"] is None for view in described["views"].values()):
        raise InputError("The model was trained on given kernels. Score them with mtmkl predict.")
    files = evaluation_files(model.task.name, has_images=model.max_side is not None)
    if out:
        _check_output(out, files, data, [path, labels or data, *map(Path, options.features)])
    task = options.task or model.task.read_as
    columns = options.label_columns or _label_columns(model, labels or data, loader)
    loader.options = replace(options, task=task, label_columns=columns, order_column=NO_ORDER)
    dataset = read_dataset(data, labels, loader)
    loader.options = options
    if dataset.errors:
        raise InputError("\n".join(problem.message for problem in dataset.errors))
    root, truth = dataset.image_root, _truth(model, dataset)
    images = [root / name for name in dataset.names] if root else []
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always", UserWarning)
        tables = _tables(model, dataset, data, labels, loader)
        batches = list(score_batches(model, images, tables, threads))
    cautions = [
        *(problem.message for problem in dataset.problems if problem.severity == "warning"),
        *(f"{error} It is left out." for batch in batches for error in batch.errors),
        *(str(warning.message) for warning in told),
        *warnings_of(batches),
    ]
    for message in cautions:
        warnings.warn(message, stacklevel=1)
    scores = np.vstack([batch.scores for batch in batches])
    kept = np.isfinite(scores).all(axis=1) & model.task.can_be_scored(truth)
    if not kept.any():
        raise InputError("No sample could be read that has a class of the model's.")
    names, scores = np.array(dataset.names)[kept].tolist(), scores[kept]
    groups = None if dataset.groups is None else dataset.groups[kept]
    run = run_on_new_data(
        task_named(model.task.name, described.get("average_precision", "voc2009")),
        Labels(names, model.classes, truth[kept], groups, task=model.task.name),
        HeldOutPredictions(
            described["method"],
            model.predictions(scores),
            scores,
            model.trained.thresholds,
            model.trained.calibration,
        ),
    )
    run = replace(run, image_root=root, grey_ranges=described.get("grey_ranges"))
    with _replacing(out, files) if out else nullcontext() as drafts:
        return evaluate(run, drafts, cautions)


def _check_output(out: Path, files: list[str], data: Path, inputs: list[Path]) -> None:
    if out.resolve().is_relative_to(data.resolve()):
        raise InputError(f"--out is {out}, inside the data. Choose a folder beside it.")
    ledger = Ledger(out, LEDGER)
    for name in {*files, *ledger.entries()}:
        refuse_to_replace(out / name, [data, *inputs])
    if foreign := [name for name in files if (out / name).exists() and ledger.foreign_file(name)]:
        raise InputError(
            f"{out} holds {some(foreign)}, which no evaluation wrote. Choose another folder."
        )


@contextmanager
def _replacing(out: Path, files: list[str]) -> Iterator[Path]:
    """Yield where to write. An earlier evaluation's files go first, so that none stays behind."""
    ledger = Ledger(out, LEDGER)
    for name in ledger.entries():
        if (out / name).exists() and not ledger.foreign_file(name):
            (out / name).unlink()
        ledger.forget(name)
    for name in files:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
    with ledger.recording([], [str(out / name) for name in files]) as places:
        yield Path(places[str(out / "findings.json")]).parent


def _label_columns(model: Model, file: Path, loader: Loader) -> tuple[str, ...]:
    """The columns of a table that are called as the model's labels were."""
    if not file.is_file() or kind_of(file) not in TABLE_SUFFIXES:
        return ()
    known = model.task.separate_columns(model.classes)
    known = list(dict.fromkeys([*known, *model.description.get("label_columns", [])]))
    # A number would be taken for a position.
    names = {name for own in loader.tables(file) for name in own.names if not name.isdecimal()}
    return tuple(name for name in known if name in names)


def _truth(model: Model, dataset: Dataset) -> np.ndarray:
    """The labels in the model's classes, which are matched by name."""
    meant = same_levels(dataset.classes, model.classes)
    meant = {name: own for name, own in meant.items() if own == name or own not in dataset.classes}
    given = pd.DataFrame(dataset.labels, columns=dataset.classes).rename(columns=meant)
    return model.task.aligned(given, model.classes).astype(dataset.labels.dtype)


def _tables(
    model: Model, dataset: Dataset, data: Path, labels: Path | None, loader: Loader
) -> Tables:
    """The model's views, read as `predict` reads them."""
    files = list(map(Path, loader.options.features))
    if labels and kind_of(labels) in TABLE_SUFFIXES and any(map(holds_covariates, model.tables)):
        is_read = dataset.image_root is None and labels.resolve().parent == data.resolve()
        files += [] if is_read else [labels]
    if dataset.image_root is not None:
        return read_tables(model, files, loader) if files else {}
    return {
        name: frame.reindex(dataset.names)
        for name, frame in read_tables(model, [data, *files], loader).items()
    }
