"""``model.h5``: arrays and JSON, and no pickle.

``description``   a `Description`
``trained``   a `Trained`, as a tree
``vocabularies/FEATURE``, ``views/VIEW``   what new images are described with and measured against
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import h5py
import numpy as np

from mtmkl.kernels.kernels import Kernel, ViewKernels
from mtmkl.kernels.output import OutputKernels
from mtmkl.kernels.views import Matrix, View
from mtmkl.methods.machine import Machine, Scorer
from mtmkl.model.tree import read_tree, write_tree
from mtmkl.storage import create_hdf5, create_rows, open_hdf5, read_names, write_array, write_names

KIND = "model"
VALUES_PER_READ = 20_000_000


class Measured(TypedDict):
    """What a new item must have: an image feature at one tiling, or a user's table or kernel."""

    distance: str | None
    """From the vectors under ``views``; "table" if the method measures it; None for a kernel."""
    name: NotRequired[str]
    columns: NotRequired[int]


class Description(TypedDict):
    task: str
    method: str
    classes: list[str]
    features: dict[str, dict[str, Any]]
    views: dict[str, Measured]
    kernels: list[dict[str, Any]]
    """For each of the method's views, the "views" above whose distances add up to it."""
    ids: NotRequired[list[str] | None]
    """Of all the run's items, if they had any."""
    grey_ranges: NotRequired[dict[str, list[float]]]
    average_precision: NotRequired[str]
    label_columns: NotRequired[list[str]]
    reading: NotRequired[dict[str, Any]]
    """Those of the run's `ReadOptions` that also hold for new files."""


@dataclass(frozen=True, eq=False)
class Trained:
    """The last three are as in `Assessment`; formats 1 and 2 lack them."""

    scorer: Scorer
    views: list[View]
    """Of the training items."""
    rows: np.ndarray
    """Which of the run's items those are."""
    calibration: np.ndarray
    thresholds: np.ndarray | None = None
    distance_units: np.ndarray | None = None
    far: float = np.inf


def write_model(
    path: Path,
    description: Description,
    trained: Trained,
    vocabularies: Mapping[str, np.ndarray],
    vectors: Iterable[tuple[str, np.ndarray]],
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

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            self.description: Description = json.loads(read_names(file, "description")[0])
            self.vocabularies, self.scalings, arrays = (
                {name: array[()] for name, array in file.get(group, {}).items()}
                for group in ("vocabularies", "scalings", "arrays")
            )
            self.trained: Trained = (
                _from_format_2(arrays, self.description) if arrays else read_tree(file["trained"])
            )

    def training_vectors(self, view: str) -> Iterator[np.ndarray]:
        with self._open() as file:
            vectors = file["views"][view]
            rows = max(1, VALUES_PER_READ // vectors.shape[1])
            for first in range(0, len(vectors), rows):
                yield vectors[first : first + rows]

    def _open(self) -> AbstractContextManager[h5py.File]:
        return open_hdf5(self.path, KIND, "Copy it again, or make a new one with mtmkl run.")


def _from_format_2(arrays: dict[str, np.ndarray], description: Description) -> Trained:
    """Formats 1 and 2 held one machine's arrays. A table was under ``views``, with its scaling."""
    kernels = ViewKernels(
        tuple(
            Kernel(
                Matrix("", None, arrays["rows"], bool(each["width"])), each["width"], each["scale"]
            )
            for each in description["kernels"]
        )
    )
    first = outputs = None
    if "stage_one_scores" in arrays:
        mixture = arrays.get("stage_one_weights", np.ones(len(kernels.kernels)))
        solved = arrays["stage_one_coefficients"], arrays["stage_one_intercepts"]
        first = Machine(kernels, mixture / mixture.sum(), *solved)
        scales = np.ones(arrays["weights"].shape[1] - len(mixture))
        outputs = OutputKernels(arrays["stage_one_scores"], scales, *arrays.get("joint_width", ()))
    machine = Machine(
        kernels, arrays["weights"], arrays["coefficients"], arrays["intercepts"], first, outputs
    )
    return Trained(
        machine, [each.train for each in kernels.kernels], arrays["rows"], arrays["calibration"]
    )
