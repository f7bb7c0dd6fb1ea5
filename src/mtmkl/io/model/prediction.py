"""Score image files and tables, a batch at a time."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mtmkl.datasets.archives import contents
from mtmkl.datasets.files import find_images, kind_of
from mtmkl.datasets.images import load_image
from mtmkl.datasets.join.new_rows import read_unlabelled
from mtmkl.datasets.load.arrays import ARRAY_SUFFIXES
from mtmkl.datasets.load.loader import TABLE_SUFFIXES, Loader
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.roles.files import data_files
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError
from mtmkl.io.model.model import FAR, SEEN, Model
from mtmkl.io.model.tables import Tables, table_vectors, views_in

SAMPLES_PER_BATCH = 256
PathLike = str | os.PathLike[str]
ByKey = dict[str, np.ndarray]


class Batch(NamedTuple):
    names: pd.Index
    scores: np.ndarray
    """NaN for an image that could not be read."""
    notes: np.ndarray
    errors: list[str]


def predict(
    model: PathLike,
    images: PathLike | Iterable[PathLike] = (),
    *,
    tables: Tables | pd.DataFrame | PathLike | None = None,
    probabilities: bool = False,
    tags: bool = False,
    thresholds: bool = False,
    notes: bool = False,
    n_jobs: int = 1,
) -> pd.DataFrame:
    """Score new images, or rows of feature tables, with the ``model.h5`` of a run.

    Parameters
    ----------
    model : path
    images : path, or several
        Image files, or folders to search. An unreadable image gets a warning and a row of NaN.
    tables : mapping, DataFrame or path, optional
        The feature tables that the model was trained with, if any: an array or a DataFrame for each
        view by name, or one DataFrame with all the columns, or a file or folder. Rows are matched
        by id and columns by name, where there are any. Values and whole views may be missing. A
        precomputed kernel has one column for each sample of the training run.
    probabilities : bool
        Give calibrated probabilities instead of scores.
    tags : bool
        Add a last column, ``tags``, with the predicted classes joined by "; ".
    thresholds : bool
        As ``tags``, but a class is predicted from the probability that had the best F1 on held-out
        samples, and not from 0.5. That finds more of a rare class.
    notes : bool
        Add a last column, ``note``, which says if a sample is unlike all training samples, or was
        one of them.
    n_jobs : int
        Threads that read and describe images; -1 for all cores.

    Returns
    -------
    DataFrame with a row a sample, indexed by ``image`` or by id, and a column a class or target.
    """
    opened, threads = Model(Path(model)), (os.cpu_count() or 1) if n_jobs < 0 else n_jobs
    batches = batches_of(opened, images, tables, threads)
    for message in [*(error for batch in batches for error in batch.errors), *warnings_of(batches)]:
        warnings.warn(message, stacklevel=2)
    scored = [as_table(opened, batch, probabilities, tags, thresholds, notes) for batch in batches]
    return pd.concat(scored)


def batches_of(model: Model, images: Any, tables: Any, threads: int = 1) -> list[Batch]:
    """From all that `predict` takes as ``images`` and ``tables``."""
    places = [images] if isinstance(images, str | os.PathLike) else list(images)
    if isinstance(tables, str | os.PathLike):
        tables = read_tables(model, [Path(tables)], Loader(model.reading()))
    elif not isinstance(tables, Mapping | None):
        tables = views_in(model, pd.DataFrame(tables))
    return list(score_batches(model, image_files(places), tables or {}, threads))


def input_files(model: Model, places: list[Path], options: ReadOptions) -> Iterator[Path]:
    """All that `images_and_tables` may read, and the files that the options name."""
    yield from (*places, *map(Path, (*options.features, *options.kernels, options.reading or "")))
    for folder in filter(Path.is_dir, (contents(path, options.unpack_to) for path in places)):
        yield from data_files(folder) if model.max_side is None else find_images(folder)


def images_and_tables(
    model: Model, places: list[Path], options: ReadOptions
) -> tuple[list[Path], Tables]:
    """What the model needs of these files, folders and archives."""
    if model.max_side is None:
        return [], read_tables(model, places, Loader(options))
    suffixes = {".txt", *TABLE_SUFFIXES, *ARRAY_SUFFIXES} if model.tables else set()
    tables = [path for path in places if kind_of(path) in suffixes]
    images = image_files(contents(path, options.unpack_to) for path in places if path not in tables)
    return images, read_tables(model, tables, Loader(options)) if tables else {}


def read_tables(model: Model, paths: list[Path], loader: Loader) -> dict[str, pd.DataFrame]:
    paths = [contents(path, loader.options.unpack_to) for path in paths]
    views = {name: model.columns(name) for name in model.tables}
    return read_unlabelled(paths, views, loader, model.dates)


def image_files(places: Iterable[PathLike]) -> list[Path]:
    files = []
    for place in map(Path, places):
        found = find_images(place) if place.is_dir() else [place]
        if not found:
            raise InputError(f"{place} holds no images.")
        files += found
    return files


def score_batches(model: Model, paths: list[Path], tables: Tables, threads: int) -> Iterator[Batch]:
    if (model.max_side is None) == bool(paths):
        raise InputError(f"The model was trained {'without' if paths else 'on'} images.")
    names, given = table_vectors(model, tables, paths)
    if not len(names):
        raise InputError("The tables have no rows.")
    with ThreadPoolExecutor(threads) as pool:
        for first in range(0, len(names), SAMPLES_PER_BATCH):
            rows = slice(first, first + SAMPLES_PER_BATCH)
            described = list(pool.map(lambda path: _describe(model, path), paths[rows]))
            yield _score_batch(
                model, names[rows], {key: given[key][rows] for key in given}, described
            )


def _score_batch(
    model: Model, names: pd.Index, tables: ByKey, described: list[ByKey | str]
) -> Batch:
    """``described`` has each image's vectors or why it cannot be read, if there are images."""
    errors = {row: result for row, result in enumerate(described) if isinstance(result, str)}
    images = [result for result in described if not isinstance(result, str)]
    scores = np.full((len(names), len(model.classes)), np.nan)
    notes = np.full(len(names), "", object)
    if readable := [row for row in range(len(names)) if row not in errors]:
        vectors = {key: table[readable] for key, table in tables.items()}
        for key in images[0] if images else ():
            vectors[key] = np.array([image[key] for image in images])
        views = model.views(vectors)
        scores[readable] = model.trained.scorer.score(views)
        notes[readable] = model.notes(views)
    return Batch(names, scores, notes, list(errors.values()))


def as_table(
    model: Model, batch: Batch, probabilities: bool, tags: bool, thresholds: bool, notes: bool
) -> pd.DataFrame:
    values = model.predictions(batch.scores) if probabilities else batch.scores
    table = pd.DataFrame(values, batch.names, model.classes)
    if tags or thresholds:
        joined = ["; ".join(labels) for labels in model.tags(batch.scores, thresholds)]
        cells = np.where(np.isnan(batch.scores[:, 0]), "", joined)
        table.insert(table.shape[1], "tags", cells, allow_duplicates=True)
    if notes:
        table.insert(table.shape[1], "note", batch.notes, allow_duplicates=True)
    return table


def warnings_of(batches: list[Batch]) -> Iterator[str]:
    """One sentence for each kind of note that any sample has."""
    meanings = {
        FAR: "unlike all the training samples, so do not trust their scores",
        SEEN: "among the training samples, so their scores are too optimistic",
    }
    total = sum(len(batch.names) for batch in batches)
    for kind, meaning in meanings.items():
        if names := [str(name) for batch in batches for name in batch.names[batch.notes == kind]]:
            yield f"{len(names)} of {total} samples are {meaning}: {some(names)}."


def _describe(model: Model, path: Path) -> ByKey | str:
    """The image's vectors, or why it cannot be read."""
    assert model.max_side is not None
    grey_ranges = model.description.get("grey_ranges")
    try:
        return model.describe(load_image(path, model.max_side, grey_ranges))
    except InputError as error:
        return str(error)
