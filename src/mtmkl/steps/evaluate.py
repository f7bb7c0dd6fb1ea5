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
from mtmkl.datasets.files import kind_of
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.reading import read_dataset
from mtmkl.datasets.tables.reading import TABLE_SUFFIXES, read_table
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError
from mtmkl.launch.ledger import Ledger
from mtmkl.model.model import Model
from mtmkl.model.prediction import read_tables, score_batches, warnings_of
from mtmkl.model.tables import Tables
from mtmkl.registry import MULTICLASS, REGRESSION
from mtmkl.report.evaluation import evaluate, evaluation_files
from mtmkl.report.findings import Findings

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
    options, described = model.reading(**reading), model.description
    if any(view["distance"] is None for view in described["views"].values()):
        raise InputError("The model was trained on given kernels. Score them with mtmkl predict.")
    files = evaluation_files(model.task.name, has_images=model.max_side is not None)
    if out:
        _check_output(out, files, data)
    task = options.task or (REGRESSION if model.task.name == REGRESSION else None)
    columns = options.label_columns or _label_columns(model, labels or data, options)
    dataset = read_dataset(data, labels, replace(options, task=task, label_columns=columns))
    if dataset.errors:
        raise InputError("\n".join(problem.message for problem in dataset.errors))
    root, truth = dataset.image_root, _truth(model, dataset)
    images = [root / name for name in dataset.names] if root else []
    batches = list(score_batches(model, images, _tables(model, dataset, data, options), threads))
    cautions = [
        *(problem.message for problem in dataset.problems if problem.severity == "warning"),
        *(f"{error} It is left out." for batch in batches for error in batch.errors),
        *warnings_of(batches),
    ]
    for message in cautions:
        warnings.warn(message, stacklevel=1)
    scores = np.vstack([batch.scores for batch in batches])
    kept = np.isfinite(scores).all(axis=1)
    if model.task.name == MULTICLASS:
        kept &= (truth == 1).any(axis=1)
    if not kept.any():
        raise InputError("No item could be read that has a class of the model's.")
    with _replacing(out, files) if out else nullcontext() as drafts:
        return evaluate(
            drafts,
            np.array(dataset.names)[kept].tolist(),
            *(model.classes, model.task.name, truth[kept], model.predictions(scores[kept])),
            scores=scores[kept],
            method=described["method"],
            groups=None if dataset.groups is None else dataset.groups[kept],
            thresholds=model.trained.thresholds,
            warnings=cautions,
            image_root=root,
            grey_ranges=described.get("grey_ranges"),
            average_precision=described.get("average_precision", "voc2009"),
        )


def _check_output(out: Path, files: list[str], data: Path) -> None:
    if out.resolve().is_relative_to(data.resolve()):
        raise InputError(f"--out is {out}, inside the data. Choose a folder beside it.")
    ledger = Ledger(out, LEDGER)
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


def _label_columns(model: Model, file: Path, options: ReadOptions) -> tuple[str, ...]:
    """The columns of a table that are called as the model's labels were."""
    if not file.is_file() or kind_of(file) not in TABLE_SUFFIXES:
        return ()
    known = [] if model.task.name == MULTICLASS else model.classes
    known = list(dict.fromkeys([*known, *model.description.get("label_columns", [])]))
    # A number would be taken for a position.
    names = {name for name in read_table(file, options).names if not name.isdecimal()}
    return tuple(name for name in known if name in names)


def _truth(model: Model, dataset: Dataset) -> np.ndarray:
    """The labels in the model's classes, which are matched by name."""
    task, given = model.task.name, pd.DataFrame(dataset.labels, columns=dataset.classes)
    if task == MULTICLASS and ((dataset.labels == 1).sum(axis=1) > 1).any():
        raise InputError("The model gives each item one class, and some items here have several.")
    if task == REGRESSION and len(model.classes) == len(dataset.classes) == 1:
        if model.classes != dataset.classes:
            message = f"Took {some(dataset.classes)} for the model's {some(model.classes)}."
            warnings.warn(message, stacklevel=1)
        return dataset.labels
    if others := [name for name in dataset.classes if name not in model.classes]:
        message = f"The model knows {some(model.classes)}, and not {some(others)}"
        if len(others) == len(dataset.classes):
            raise InputError(f"{message}.")
        warnings.warn(f"{message}, which are left out.", stacklevel=1)
    unnamed = {REGRESSION: np.nan, MULTICLASS: -1}.get(task, 0)
    return given.reindex(columns=model.classes, fill_value=unnamed).to_numpy(dataset.labels.dtype)


def _tables(model: Model, dataset: Dataset, data: Path, options: ReadOptions) -> Tables:
    """The model's views, read as `predict` reads them."""
    files = [Path(each) for each in options.features]
    if dataset.image_root is not None:
        return read_tables(model, files, options) if files else {}
    return {
        name: frame.reindex(dataset.names)
        for name, frame in read_tables(model, [data, *files], options).items()
    }
