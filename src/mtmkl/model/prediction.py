"""Score image files and tables, a batch at a time."""

import os
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from mtmkl.datasets.archives import contents
from mtmkl.datasets.files import kind_of
from mtmkl.datasets.frames import source_column
from mtmkl.datasets.images import find_images, load_image
from mtmkl.datasets.numeric.arrays import ARRAY_SUFFIXES
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables.reading import TABLE_SUFFIXES
from mtmkl.datasets.unlabelled import read_unlabelled
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError
from mtmkl.model.model import FAR, SEEN, Model
from mtmkl.model.tables import Tables, table_vectors

ITEMS_PER_BATCH = 256
PathLike = str | os.PathLike[str]


class Batch(NamedTuple):
    names: pd.Index
    scores: np.ndarray
    """NaN for an image that could not be read."""
    notes: np.ndarray
    errors: list[str]


class Columns(NamedTuple):
    """What `predict` was asked for."""

    probabilities: bool = False
    tags: bool = False
    thresholds: bool = False
    notes: bool = False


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
        precomputed kernel has one column for each item of the training run.
    probabilities : bool
        Give calibrated probabilities instead of scores.
    tags : bool
        Add a last column, ``tags``, with the predicted classes joined by "; ".
    thresholds : bool
        As ``tags``, but a class is tagged from the probability that had the best F1 on held-out
        items, and not from 0.5. That finds more of a rare class.
    notes : bool
        Add a last column, ``note``, which says if an item is unlike all the training items, or was
        one of them.
    n_jobs : int
        Threads that read and describe images; -1 for all cores.

    Returns
    -------
    DataFrame with one row an item, indexed by ``image`` or by id, and one column a class or target.
    """
    opened, threads = Model(Path(model)), (os.cpu_count() or 1) if n_jobs < 0 else n_jobs
    places = [images] if isinstance(images, str | os.PathLike) else list(images)
    if isinstance(tables, str | os.PathLike):
        tables = read_tables(opened, [Path(tables)], opened.reading())
    elif isinstance(tables, pd.DataFrame):
        tables = views_in(opened, tables)
    batches = list(score_batches(opened, image_files(places), tables or {}, threads))
    for message in [*(error for batch in batches for error in batch.errors), *warnings_of(batches)]:
        warnings.warn(message, stacklevel=2)
    columns = Columns(probabilities, tags, thresholds, notes)
    return pd.concat([as_table(opened, batch, columns) for batch in batches])


def images_and_tables(
    model: Model, places: list[Path], options: ReadOptions
) -> tuple[list[Path], Tables]:
    """What the model needs of these files, folders and archives."""
    if model.max_side is None:
        return [], read_tables(model, places, options)
    suffixes = {".txt", *TABLE_SUFFIXES, *ARRAY_SUFFIXES} if model.tables else set()
    tables = [each for each in places if kind_of(each) in suffixes]
    images = image_files(contents(each, options.unpack_to) for each in places if each not in tables)
    return images, read_tables(model, tables, options) if tables else {}


def read_tables(model: Model, paths: list[Path], options: ReadOptions) -> dict[str, pd.DataFrame]:
    paths = [contents(path, options.unpack_to) for path in paths]
    return read_unlabelled(paths, {name: model.columns(name) for name in model.tables}, options)


def views_in(model: Model, frame: pd.DataFrame) -> Tables:
    """The views of which a DataFrame has a column; or, under two levels of columns, the name."""
    if frame.columns.nlevels > 1:
        return {name: frame[name] for name in frame.columns.unique(0)}
    if len(model.tables) == 1:
        return dict.fromkeys(model.tables, frame)
    present, wanted = frame.columns.map(str), {name: model.columns(name) for name in model.tables}
    named = {name: own for name, own in wanted.items() if isinstance(own, list)}
    every = [column for own in named.values() for column in own]
    if len(named) < len(wanted) or len(set(every)) < len(every):
        raise InputError(
            f"Names cannot tell the model's views apart. Give a table for each of {list(wanted)}."
        )
    return {
        name: frame
        for name, own in named.items()
        if any(source_column(each, present) for each in own)
    }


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
        for first in range(0, len(names), ITEMS_PER_BATCH):
            rows = slice(first, first + ITEMS_PER_BATCH)
            described = list(pool.map(lambda path: _describe(model, path), paths[rows]))
            images = [each for each in described if not isinstance(each, str)]
            readable = np.full(len(names[rows]), True)
            readable[: len(described)] = [not isinstance(each, str) for each in described]
            vectors = {key: table[rows][readable] for key, table in given.items()}
            vectors |= {
                key: np.array([each[key] for each in images]) for key in (images or [{}])[0]
            }
            scores = np.full((len(readable), len(model.classes)), np.nan)
            notes = np.full(len(readable), "", object)
            if readable.any():
                views = model.views(vectors)
                scores[readable], notes[readable] = (
                    model.trained.scorer.score(views),
                    model.notes(views),
                )
            yield Batch(
                names[rows], scores, notes, [each for each in described if isinstance(each, str)]
            )


def as_table(model: Model, batch: Batch, columns: Columns) -> pd.DataFrame:
    values = model.predictions(batch.scores) if columns.probabilities else batch.scores
    table = pd.DataFrame(values, batch.names, model.classes)
    if columns.tags or columns.thresholds:
        joined = ["; ".join(each) for each in model.tags(batch.scores, columns.thresholds)]
        tags = np.where(np.isnan(batch.scores[:, 0]), "", joined)
        table.insert(table.shape[1], "tags", tags, allow_duplicates=True)
    if columns.notes:
        table.insert(table.shape[1], "note", batch.notes, allow_duplicates=True)
    return table


def warnings_of(batches: list[Batch]) -> Iterator[str]:
    """One sentence for each kind of note that any item has."""
    meanings = {
        FAR: "unlike all the training items, so do not trust their scores",
        SEEN: "among the training items, so their scores flatter the model",
    }
    total = sum(len(batch.names) for batch in batches)
    for kind, meaning in meanings.items():
        if names := [str(name) for batch in batches for name in batch.names[batch.notes == kind]]:
            yield f"{len(names)} of {total} items are {meaning}: {some(names)}."


def _describe(model: Model, path: Path) -> dict[str, np.ndarray] | str:
    """The image's vectors, or why it cannot be read."""
    assert model.max_side is not None
    try:
        return model.describe(
            load_image(path, model.max_side, model.description.get("grey_ranges"))
        )
    except InputError as error:
        return str(error)
