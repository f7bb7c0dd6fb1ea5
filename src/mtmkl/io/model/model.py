"""Score new samples with a model file, by the same code as the workflow."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.datasets.options import ReadOptions
from mtmkl.errors import InputError
from mtmkl.evaluation.neighbours import mean_distance
from mtmkl.evaluation.tasks import task_named
from mtmkl.features.extractor import Extractor, Feature
from mtmkl.io.model.file import ModelFile
from mtmkl.kernels.checks import check_finite
from mtmkl.kernels.distances import distances
from mtmkl.kernels.views import Matrix, Table, View

SEEN, FAR = "was among the training items", "is unlike all the training items"
ROUNDING = 1e-5  # float32 leaves this fraction of `far` between a sample and itself


class Model:
    """New samples come as vectors by key: an image feature at one tiling, or a table or kernel."""

    def __init__(self, path: Path, file: ModelFile | None = None) -> None:
        """``file`` is the one at ``path``, if the caller has read it already."""
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the model.h5 of a run.")
        self._file = file or ModelFile(path)
        self.description, self.trained = self._file.description, self._file.trained
        if not self.trained.views:
            raise InputError(
                f"{path} holds a fitted {self.description['method']}. In Python, open it with "
                "mtmkl.load(path), and call its own predict."
            )
        self.classes, self.task = self.description["classes"], task_named(self.description["task"])
        self._features = {
            name: Feature(**own) for name, own in self.description["features"].items()
        }
        self._extractors = {
            name: Extractor(feature, self._file.vocabularies.get(name))
            for name, feature in self._features.items()
        }
        self.max_side = max((own.max_side for own in self._features.values()), default=None)
        self.tables = {
            view["name"]: key for key, view in self.description["views"].items() if "name" in view
        }

    def columns(self, name: str) -> list[str] | int:
        """The names of a table's or a kernel's columns or, if they had none, their number."""
        measured = self.description["views"][self.tables[name]]
        own = (view for view in self.trained.views if isinstance(view, Table) and view.name == name)
        names = next(own).columns if measured["distance"] == "table" else None
        if measured["distance"] is None:
            names = self.description.get("ids")
        return names or measured["columns"]

    @property
    def dates(self) -> dict[str, dict[str, str]]:
        views = self.description["views"]
        return {name: views[key].get("dates", {}) for name, key in self.tables.items()}

    def reading(self, **given: Any) -> ReadOptions:
        """How new files are read: as the run's were, but for what is ``given``."""
        return ReadOptions(**self.description.get("reading", {}) | given)

    def allows_missing(self, name: str) -> bool:
        key = self.tables[name]
        is_table = self.description["views"][key]["distance"] == "table"
        return is_table or key in self.trained.missing_rows

    def describe(self, image: np.ndarray) -> dict[str, np.ndarray]:
        return {
            f"{name}_{tiling}": vector
            for name, extract in self._extractors.items()
            for tiling, vector in zip(self._features[name].tilings, extract(image), strict=True)
        }

    def views(self, vectors: Mapping[str, np.ndarray]) -> list[View]:
        """What the method scores, from one matrix for each key."""
        measured = {
            key: self._against_training(key, view["distance"], vectors[key])
            for key, view in self.description["views"].items()
            if view["distance"] != "table"
        }
        views: list[View] = []
        for train, kernel in zip(self.trained.views, self.description["kernels"], strict=True):
            if isinstance(train, Table):
                views.append(Table(train.name, vectors[kernel["views"][0]], train.columns))
            else:
                block = np.sum([measured[key] for key in kernel["views"]], axis=0)
                rows = np.arange(len(block))
                views.append(Matrix(train.name, block, rows, train.is_distance, self.trained.rows))
        return views

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        return self.task.predictions(scores, self.trained.calibration)

    def tags(self, scores: np.ndarray, by_thresholds: bool = False) -> list[list[str]]:
        """Each sample's best class or, if it may have several, those that are likely enough."""
        thresholds = self.trained.thresholds if by_thresholds else None
        likely = self.task.predicted_labels(
            scores, self.predictions(scores), 0.5 if thresholds is None else thresholds
        )
        if by_thresholds and thresholds is None and not self.task.is_exclusive:
            raise InputError("The model has no thresholds. A new one from mtmkl run has them.")
        return [[self.classes[at] for at in np.flatnonzero(row)] for row in likely]

    def notes(self, views: list[View]) -> np.ndarray:
        """For each sample `SEEN`, `FAR` or an empty text."""
        units = self.trained.distance_units
        if units is None or np.isnan(units).all():
            return np.full(len(views[0]), "")
        nearest = mean_distance(views, self.trained.views, units).min(axis=1)
        far = self.trained.far
        return np.select([nearest <= ROUNDING * far, nearest > far], [SEEN, FAR], "")

    def _against_training(self, key: str, distance: str | None, vectors: np.ndarray) -> np.ndarray:
        if distance is None:
            if key in self.trained.missing_rows:
                vectors = self.trained.missing_rows[key].filled(vectors)
            check_finite(vectors, f"The kernel {self.description['views'][key]['name']!r}")
            return vectors[:, self.trained.rows].astype(np.float32)
        if key in self._file.scalings:
            mean, spread = self._file.scalings[key]
            vectors = (vectors - mean) / spread
        training = self._file.training_vectors(key)
        return np.hstack([distances(distance, vectors, some) for some in training])
