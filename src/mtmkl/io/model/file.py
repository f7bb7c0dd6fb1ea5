"""``model.h5``: arrays and JSON, and no pickle.

``description``   a `Description`
``trained``   a `Trained`, as a tree
``vocabularies/FEATURE``, ``views/VIEW``   what new images are described with and measured against
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import h5py
import numpy as np

from mtmkl.io.migrations.releases import model_of_format_2
from mtmkl.io.storage import (
    create_hdf5,
    create_rows,
    open_hdf5,
    read_names,
    write_array,
    write_names,
)
from mtmkl.io.tree import read_tree, write_tree
from mtmkl.kernels.missing_rows import MissingRows
from mtmkl.kernels.views import View
from mtmkl.methods.model import Scorer

KIND = "model"
VALUES_PER_READ = 20_000_000


class Measured(TypedDict):
    """What a new sample must have: an image feature at one tiling, or a user's table or kernel."""

    distance: str | None
    """From the vectors under ``views``; "table" if the method measures it; None for a kernel."""
    name: NotRequired[str]
    columns: NotRequired[int]
    dates: NotRequired[dict[str, str]]
    """The types of a table's columns of dates."""


class Description(TypedDict):
    task: str
    method: str
    classes: list[str]
    features: dict[str, dict[str, Any]]
    views: dict[str, Measured]
    kernels: list[dict[str, Any]]
    """For each of the method's views, the "views" above whose distances add up to it."""
    ids: NotRequired[list[str] | None]
    """Of all the run's samples, only if they name the columns of a given kernel."""
    grey_ranges: NotRequired[dict[str, list[float]]]
    average_precision: NotRequired[str]
    label_columns: NotRequired[list[str]]
    reading: NotRequired[dict[str, Any]]
    """Those of the run's `ReadOptions` that also hold for new files."""


@dataclass(frozen=True, eq=False)
class Trained:
    """`thresholds`, `distance_units` and `far` are as in `Assessment`, from format 3 on."""

    scorer: Scorer
    views: list[View]
    """Of the training samples."""
    rows: np.ndarray
    """Which of the run's samples those are."""
    calibration: np.ndarray
    thresholds: np.ndarray | None = None
    distance_units: np.ndarray | None = None
    far: float = np.inf
    missing_rows: dict[str, MissingRows] = field(default_factory=dict)
    """For each given kernel, by its key."""
    estimator: Any = None
    """The one that was saved, if the file is not a run's."""


def write_model(
    path: Path,
    description: Description,
    trained: Trained,
    vocabularies: Mapping[str, np.ndarray] = {},
    vectors: Iterable[tuple[str, np.ndarray]] = (),
) -> None:
    """``vectors`` yields those of the training images, one view at a time."""
    with create_hdf5(path, KIND) as file:
        write_names(file, "description", [json.dumps(description)])
        write_tree(file.create_group("trained"), trained)
        words, views = file.create_group("vocabularies"), file.create_group("views")
        for name, array in vocabularies.items():
            write_array(words, name, array)
        for name, array in vectors:
            create_rows(views, name, array.shape, array.dtype)[:] = array


class ModelFile:
    """Holds the small parts in memory, and reads the training images' vectors when needed."""

    def __init__(self, path: Path, allow: Iterable[Any] = ()) -> None:
        self.path = path
        with self._open() as file:
            self.description: Description = json.loads(read_names(file, "description")[0])
            self.vocabularies, self.scalings = (
                {name: array[()] for name, array in file.get(group, {}).items()}
                for group in ("vocabularies", "scalings")
            )
            self.trained: Trained = (
                model_of_format_2(file["arrays"], self.description["kernels"])
                if "arrays" in file
                else read_tree(file["trained"], allow)
            )

    def training_vectors(self, view: str) -> Iterator[np.ndarray]:
        with self._open() as file:
            vectors = file["views"][view]
            rows = max(1, VALUES_PER_READ // vectors.shape[1])
            for first in range(0, len(vectors), rows):
                yield vectors[first : first + rows]

    def _open(self) -> AbstractContextManager[h5py.File]:
        return open_hdf5(self.path, KIND, "Copy it again, or make a new one with mtmkl run.")
