"""Score new items with a model file, by the same kernels as the workflow."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.errors import InputError
from mtmkl.features.extractor import Extractor, Feature
from mtmkl.kernels.distances import KernelConstants, distances
from mtmkl.kernels.output import joint_kernel, output_kernel
from mtmkl.model.file import ModelFile
from mtmkl.solvers.two_stage import combine_blocks
from mtmkl.tasks.calibration import probabilities


class Model:
    """A view is one vector an item: an image feature at one tiling, or a user's table or kernel."""

    def __init__(self, path: Path) -> None:
        self._file = ModelFile(path)
        description = self._file.description
        self.classes: list[str] = description["classes"]
        self.is_exclusive = description["task"] == "multiclass"
        self._views, self._kernels = description["views"], description["kernels"]
        self._features = {name: Feature(**each) for name, each in description["features"].items()}
        self._extractors = {
            name: Extractor(feature, self._file.vocabularies.get(name))
            for name, feature in self._features.items()
        }
        self.max_side = max((each.max_side for each in self._features.values()), default=None)
        self.tables = {view["name"]: key for key, view in self._views.items() if "name" in view}

    def describe(self, image: np.ndarray) -> dict[str, np.ndarray]:
        """The image's vector in each view."""
        return {
            f"{name}_{tiling}": vector
            for name, extract in self._extractors.items()
            for tiling, vector in zip(self._features[name].tilings, extract(image), strict=True)
        }

    def table_views(self, tables: Mapping[str, Any], count: int | None) -> dict[str, np.ndarray]:
        """The views for a user's named tables, each with ``count`` rows if that is known."""
        if set(tables) != set(self.tables):
            raise InputError(
                f"The model was trained with the feature tables or kernels {list(self.tables)}, "
                f"and was given {list(tables)}. From Python, call "
                "mtmkl.predict(model, images, tables={name: array})."
            )
        views = {}
        for name, key in self.tables.items():
            table = np.asarray(tables[name], dtype=float)
            count = len(table) if count is None else count
            expected = (count, self._views[key]["columns"])
            if table.shape != expected:
                raise InputError(f"{name!r} must have shape {expected}, not {table.shape}.")
            if not np.isfinite(table).all():
                raise InputError(f"{name!r} holds NaN or infinity.")
            views[key] = table
        return views

    def scores(self, views: Mapping[str, np.ndarray]) -> np.ndarray:
        """(items, classes), from one matrix for each view."""
        arrays = self._file.arrays
        measured = {view: self._against_training(view, views[view]) for view in self._views}
        blocks = [
            KernelConstants(kernel["width"], kernel["scale"]).apply(
                np.sum([measured[view] for view in kernel["views"]], axis=0)
            )
            for kernel in self._kernels
        ]
        if "stage_one_scores" in arrays:
            blocks += _output_blocks(arrays, blocks)
        return _combine(arrays["weights"], arrays["coefficients"], arrays["intercepts"], blocks)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return probabilities(scores, self._file.arrays["calibration"], self.is_exclusive)

    def tags(self, scores: np.ndarray) -> list[list[str]]:
        """For each item its best class or, if it may have several, those more likely than not."""
        if self.is_exclusive:
            return [[self.classes[best]] for best in scores.argmax(axis=1)]
        likely = self.probabilities(scores) > 0.5
        return [[self.classes[at] for at in np.flatnonzero(row)] for row in likely]

    def _against_training(self, view: str, vectors: np.ndarray) -> np.ndarray:
        kind = self._views[view]["distance"]
        if kind is None:
            return vectors[:, self._file.arrays["rows"]].astype(np.float32)
        if view in self._file.scalings:
            mean, spread = self._file.scalings[view]
            vectors = (vectors - mean) / spread
        training = self._file.training_vectors(view)
        return np.hstack([distances(kind, vectors, some) for some in training])


def _output_blocks(
    arrays: Mapping[str, np.ndarray], feature_blocks: list[np.ndarray]
) -> list[np.ndarray]:
    mixture = np.average(feature_blocks, axis=0, weights=arrays.get("stage_one_weights"))
    scores = mixture @ arrays["stage_one_coefficients"].T + arrays["stage_one_intercepts"]
    train_scores = arrays["stage_one_scores"]
    return [
        *map(output_kernel, scores.T, train_scores.T),
        *(joint_kernel(scores, train_scores, width) for width in arrays.get("joint_width", ())),
    ]


def _combine(
    weights: np.ndarray,
    coefficients: np.ndarray,
    intercepts: np.ndarray,
    blocks: Iterable[np.ndarray],
) -> np.ndarray:
    if coefficients.ndim == 2:
        return combine_blocks(weights, coefficients, intercepts, blocks)
    by_kernel = zip(blocks, coefficients, weights.T, strict=True)
    return intercepts + sum(block @ own.T * weight for block, own, weight in by_kernel)
