"""Fit the chosen method on all labelled samples, and write it with all that prediction needs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.datasets.load.loader import Loader
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.wording import some
from mtmkl.features.extractor import Feature
from mtmkl.io.model.file import Description, Measured, Trained, write_model
from mtmkl.io.records import Assessment
from mtmkl.io.storage import read_json
from mtmkl.kernels.missing_rows import MissingRows
from mtmkl.launch.plan import Plan
from mtmkl.methods.auto.method import Auto
from mtmkl.methods.experiment import Experiment
from mtmkl.methods.model import Scorer
from mtmkl.steps.distances import read_stored_table, read_vectors
from mtmkl.steps.features import Vocabulary
from mtmkl.steps.landmarks import gathered_fit
from mtmkl.steps.runner import logger, progress

# They say what ids and labels mean, and not where things stand in one file.
LASTING_OPTIONS = ("id_pattern", "keep_case", "keep_na", "label_separator", "unknown_value")


def fit_model(
    run: Experiment,
    tables: Path,
    assessment: Path,
    plan: Path,
    images: Path,
    vocabularies: list[Path],
    shards: list[Path],
    out: Path,
    reading: dict[str, Any],
    basis: Path | None = None,
    classes: list[Path] = [],  # noqa: B006 - the runner reads this annotation
) -> None:
    data, chosen, planned = run.data, Assessment.load(assessment), read_json(plan)
    training, rows = run.model_training()
    method, views = run.method(chosen.method), training.views
    if basis and isinstance(method, Auto) and training.task.is_least_squares:
        scorer: Scorer = method.finish(gathered_fit(training, basis, classes))
    else:
        scorer = method.fit(training, chosen.choice[0])
    logger.info("Fitted %s on %d of %d samples", chosen.method, len(rows), len(data.samples))
    if run.landmarks:
        rows, views = run.kept_rows, run.everything.samples(run.kept_rows).views
    given = {
        key: own["name"] for key, own in planned["kernels"].items() if own.get("kind") == "given"
    }
    if keeps_ids := data.has_ids and bool(given):
        logger.warning(
            "Warning: model.h5 holds the ids of all %d samples, to match the columns of the "
            "kernel %s by them.",
            len(data.samples),
            some(list(given.values())),
        )
    options = Loader(ReadOptions(**reading)).options
    description: Description = {
        "task": data.task,
        "method": chosen.method,
        "classes": data.classes,
        "features": {name: own["settings"] for name, own in planned["features"].items()},
        "views": _measured(planned),
        "kernels": [{"views": own.get("sum_of", [key])} for key, own in planned["kernels"].items()],
        "ids": data.samples if keeps_ids else None,
        "grey_ranges": read_json(images)["grey_ranges"],
        "average_precision": run.config["average_precision"],
        "label_columns": list(options.label_columns),
        "reading": {key: value for key in LASTING_OPTIONS if (value := getattr(options, key))},
    }
    own_calibration = getattr(scorer, "calibration", None)
    trained = Trained(
        scorer,
        views,
        rows,
        chosen.calibration if own_calibration is None else own_calibration,
        chosen.thresholds,
        chosen.distance_units,
        chosen.far,
        {key: MissingRows.learn(read_stored_table(tables, key), key)[0] for key in given},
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
                "dates": kernel.get("dates", {}),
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
