"""``model.h5``: arrays and one JSON description, and no pickle.

``description``   classes, task, method, features, views and kernels
``arrays/NAME``   weights, coefficients, intercepts, calibration, and stage 1's where there is one
``vocabularies/FEATURE``, ``scalings/VIEW``, ``views/VIEW``   what the kernels are computed from
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from mtmkl.storage import create_hdf5, create_rows, open_hdf5, read_names, write_array, write_names

KIND = "model"
VALUES_PER_READ = 20_000_000


def write_model(
    path: Path,
    description: Mapping[str, Any],
    groups: Mapping[str, Mapping[str, np.ndarray]],
    views: Iterable[tuple[str, np.ndarray]],
) -> None:
    """``views`` yields the training items' vectors, one view at a time."""
    with create_hdf5(path, KIND) as file:
        write_names(file, "description", [json.dumps(description)])
        for group_name, arrays in groups.items():
            group = file.create_group(group_name)
            for name, array in arrays.items():
                write_array(group, name, array)
        group = file.create_group("views")
        for name, vectors in views:
            create_rows(group, name, vectors.shape, vectors.dtype)[:] = vectors


class ModelFile:
    """Holds the small parts in memory, and reads the training vectors as they are needed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            self.description = json.loads(read_names(file, "description")[0])
            self.arrays, self.vocabularies, self.scalings = (
                {name: array[()] for name, array in file[group].items()}
                for group in ("arrays", "vocabularies", "scalings")
            )

    def training_vectors(self, view: str) -> Iterator[np.ndarray]:
        with self._open() as file:
            vectors = file["views"][view]
            rows = max(1, VALUES_PER_READ // vectors.shape[1])
            for first in range(0, len(vectors), rows):
                yield vectors[first : first + rows]

    def _open(self) -> AbstractContextManager[h5py.File]:
        return open_hdf5(self.path, KIND, "Copy it again, or make a new one with mtmkl run.")
