"""``mtmkl evaluate``: a saved model on newly labelled data."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.reading import read_dataset
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError
from mtmkl.model.model import Model
from mtmkl.model.prediction import score_batches, warnings_of
from mtmkl.model.tables import Tables
from mtmkl.registry import MULTICLASS, REGRESSION
from mtmkl.report.evaluation import evaluate


def evaluate_model(
    path: Path,
    data: Path,
    labels: Path | None,
    options: ReadOptions,
    out: Path | None,
    threads: int,
) -> dict[str, Any]:
    model = Model(path)
    dataset = read_dataset(data, labels, replace(options, task=options.task or model.task.name))
    if dataset.errors:
        raise InputError("\n".join(problem.message for problem in dataset.errors))
    root, truth = dataset.image_root, _truth(model, dataset)
    images = [root / name for name in dataset.names] if root else []
    batches = list(score_batches(model, images, _tables(model, dataset), threads))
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
    return evaluate(
        out,
        np.array(dataset.names)[kept].tolist(),
        *(model.classes, model.task.name, truth[kept], model.predictions(scores[kept])),
        scores=scores[kept],
        method=model.description["method"],
        groups=None if dataset.groups is None else dataset.groups[kept],
        thresholds=model.trained.thresholds,
        image_root=root,
    )


def _truth(model: Model, dataset: Dataset) -> np.ndarray:
    """The labels in the model's classes, which are matched by name."""
    task, given = model.task.name, pd.DataFrame(dataset.labels, columns=dataset.classes)
    if task == REGRESSION and len(model.classes) == len(dataset.classes) == 1:
        return dataset.labels
    if others := [name for name in dataset.classes if name not in model.classes]:
        message = f"The model knows {some(model.classes)}, and not {some(others)}"
        if len(others) == len(dataset.classes):
            raise InputError(f"{message}.")
        warnings.warn(f"{message}, which are left out.", stacklevel=1)
    unnamed = {REGRESSION: np.nan, MULTICLASS: -1}.get(task, 0)
    return given.reindex(columns=model.classes, fill_value=unnamed).to_numpy(dataset.labels.dtype)


def _tables(model: Model, dataset: Dataset) -> Tables:
    """The model's views among the data's: by their columns' names, or else by their own."""
    frames = {
        name: pd.DataFrame(values, columns=dataset.columns.get(name))
        for name, values in dataset.views.items()
    }
    found = {}
    for name in model.tables:
        wanted = model.columns(name)
        if isinstance(wanted, list) and name not in frames:
            shared = {other: len(set(wanted) & set(frame)) for other, frame in frames.items()}
            if any(shared.values()):
                found[name] = frames[max(shared, key=shared.__getitem__)]
        elif name in frames:
            found[name] = frames[name]
    return found
