"""Score image files, a batch at a time."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mtmkl.datasets.images import find_images, load_image
from mtmkl.errors import InputError
from mtmkl.model.scoring import Model

IMAGES_PER_BATCH = 256
PathLike = str | os.PathLike[str]


class Batch(NamedTuple):
    table: pd.DataFrame
    errors: list[str]


def predict(
    model: PathLike,
    images: PathLike | Iterable[PathLike] = (),
    *,
    tables: Mapping[str, Any] | None = None,
    probabilities: bool = False,
    tags: bool = False,
    n_jobs: int = 1,
) -> pd.DataFrame:
    """Score new images, or rows of feature tables, with the ``model.h5`` of a run.

    Parameters
    ----------
    model : path
    images : path, or several
        Image files, or folders to search. An unreadable image gets a warning and a row of NaN.
    tables : mapping from name to array of shape (items, columns), optional
        The feature tables that the model was trained with, if any. A precomputed kernel has one
        column for each item of the training run.
    probabilities : bool
        Give calibrated probabilities instead of scores.
    tags : bool
        Add a last column, ``tags``, with the predicted classes joined by "; ".
    n_jobs : int
        Threads that read and describe images; -1 for all cores.

    Returns
    -------
    DataFrame with one row an item, indexed by ``image``, and one column a class.
    """
    paths = image_files([images] if isinstance(images, str | os.PathLike) else images)
    threads = (os.cpu_count() or 1) if n_jobs < 0 else n_jobs
    batches = list(predict_batches(Model(Path(model)), paths, tables, probabilities, tags, threads))
    for error in (error for batch in batches for error in batch.errors):
        warnings.warn(error, stacklevel=2)
    return pd.concat([batch.table for batch in batches])


def image_files(places: Iterable[PathLike]) -> list[Path]:
    files = []
    for place in map(Path, places):
        found = find_images(place) if place.is_dir() else [place]
        if not found:
            raise InputError(f"{place} holds no images.")
        files += found
    return files


def predict_batches(
    model: Model,
    paths: list[Path],
    tables: Mapping[str, Any] | None,
    probabilities: bool,
    tags: bool,
    threads: int,
) -> Iterator[Batch]:
    given = model.table_views(tables or {}, len(paths) or None)
    if (model.max_side is None) == bool(paths):
        raise InputError(f"The model was trained {'without' if paths else 'on'} images.")
    names = pd.Index(map(str, paths), name="image") if paths else pd.RangeIndex(_length(given))
    with ThreadPoolExecutor(threads) as pool:
        for first in range(0, len(names), IMAGES_PER_BATCH):
            rows = slice(first, first + IMAGES_PER_BATCH)
            described = list(pool.map(lambda path: _describe(model, path), paths[rows]))
            errors = [each for each in described if isinstance(each, str)]
            vectors = [each for each in described if not isinstance(each, str)]
            readable = np.full(len(names[rows]), True)
            readable[: len(described)] = [not isinstance(each, str) for each in described]
            views = {view: table[rows][readable] for view, table in given.items()}
            if vectors:
                views |= {view: np.array([each[view] for each in vectors]) for view in vectors[0]}
            scores = np.full((len(readable), len(model.classes)), np.nan)
            if readable.any():
                scores[readable] = model.scores(views)
            values = model.probabilities(scores) if probabilities else scores
            table = pd.DataFrame(values, names[rows], model.classes)
            if tags:
                joined = np.where(readable, ["; ".join(each) for each in model.tags(scores)], "")
                table.insert(len(model.classes), "tags", joined, allow_duplicates=True)
            yield Batch(table, errors)


def _length(views: Mapping[str, np.ndarray]) -> int:
    return len(next(iter(views.values())))


def _describe(model: Model, path: Path) -> dict[str, np.ndarray] | str:
    """The image's vectors, or why it cannot be read."""
    assert model.max_side is not None
    try:
        return model.describe(load_image(path, model.max_side))
    except InputError as error:
        return str(error)
