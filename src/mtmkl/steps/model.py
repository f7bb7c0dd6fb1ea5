"""Fit the chosen method on all the labelled items, and write it with all that prediction needs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.datasets.options import ReadOptions
from mtmkl.features.extractor import Feature
from mtmkl.launch.plan import Plan
from mtmkl.model.file import Description, Measured, Trained, write_model
from mtmkl.records import Assessment
from mtmkl.steps.distances import read_vectors
from mtmkl.steps.experiment import Setup, open_experiment
from mtmkl.steps.features import Vocabulary
from mtmkl.steps.landmarks import recipe_of, take_up
from mtmkl.steps.runner import logger, progress
from mtmkl.storage import read_json

# They say what ids and labels mean, and not where things stand in one file.
LASTING_OPTIONS = ("id_pattern", "keep_case", "keep_na", "label_separator", "unknown_value")


def fit_model(
    labels: Path,
    tables: Path,
    stores: list[Path],
    assessment: Path,
    plan: Path,
    images: Path,
    vocabularies: list[Path],
    shards: list[Path],
    out: Path,
    setup: Setup,
    reading: dict[str, Any],
    basis: Path | None = None,
    classes: list[Path] = [],  # noqa: B006 - the runner reads this annotation
) -> None:
    run, chosen = open_experiment(labels, tables, stores, setup), Assessment.load(assessment)
    data, planned = run.data, read_json(plan)
    training, rows = run.model_training()
    if basis and (recipe := recipe_of(run, chosen.method)):
        take_up(training, recipe, basis, classes)
    scorer, views = run.method(chosen.method).fit(training, chosen.choice[0]), training.views
    logger.info("Fitted %s on %d of %d items", chosen.method, len(rows), len(data.items))
    if run.landmarks:
        rows, views = run.kept_rows, run.everything.items(run.kept_rows).views
    description: Description = {
        "task": data.task,
        "method": chosen.method,
        "classes": data.classes,
        "features": {name: each["settings"] for name, each in planned["features"].items()},
        "views": _measured(planned),
        "kernels": [
            {"views": each.get("sum_of", [key])} for key, each in planned["kernels"].items()
        ],
        "ids": data.items if data.has_ids else None,
        "grey_ranges": read_json(images)["grey_ranges"],
        "average_precision": setup["config"]["average_precision"],
        "label_columns": list(ReadOptions(**reading).label_columns),
        "reading": {key: reading[key] for key in LASTING_OPTIONS if key in reading},
    }
    trained = Trained(
        *(scorer, views, rows, chosen.calibration),
        *(chosen.thresholds, chosen.distance_units, chosen.far),
    )
    words = {path.stem: Vocabulary.load(path).words for path in vocabularies}
    write_model(out, description, trained, words, _image_vectors(planned, shards, rows))


def _measured(plan: Plan) -> dict[str, Measured]:
    views: dict[str, Measured] = {}
    for key, kernel in plan["kernels"].items():
        if "feature" in kernel:
            settings = plan["features"][kernel["feature"]]["settings"]
            views[key] = {"distance": Feature(**settings).distance}
        elif "kind" in kernel:
            distance = "table" if kernel["kind"] == "table" else None
            views[key] = {
                "distance": distance,
                "name": kernel["name"],
                "columns": kernel["columns"],
            }
    return views


def _image_vectors(
    plan: Plan, shards: list[Path], rows: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    for key, kernel in progress(plan["kernels"].items(), "Writing the model"):
        if "feature" in kernel:
            files = [shard for shard in shards if shard.parent.name == kernel["feature"]]
            parts = [
                read_vectors(file, kernel["tiling"])[np.isin(range(*own), rows)]
                for file, own in zip(files, plan["shards"], strict=True)
            ]
            yield key, np.concatenate(parts)
