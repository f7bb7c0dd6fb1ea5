"""Gather all that prediction needs into ``model.h5``."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.features.extractor import Feature
from mtmkl.kernels.distances import column_scaling
from mtmkl.model.file import write_model
from mtmkl.steps.distances import read_table, read_vectors
from mtmkl.steps.features import Vocabulary
from mtmkl.steps.records import Labels
from mtmkl.steps.refit_record import Refit
from mtmkl.steps.runner import progress
from mtmkl.storage import read_json
from mtmkl.tasks.calibration import fit_calibration

IN_DESCRIPTION_OR_UNUSED = ("method", "widths", "scales", "held_out_scores")


def export_model(
    refit: Path,
    plan: Path,
    labels: Path,
    tables: Path,
    vocabularies: list[Path],
    shards: list[Path],
    out: Path,
) -> None:
    fit, run, data = Refit.load(refit), read_json(plan), Labels.load(labels)
    arrays = {
        name: array
        for name, array in asdict(fit).items()
        if array is not None and name not in IN_DESCRIPTION_OR_UNUSED
    }
    scored = np.isfinite(fit.held_out_scores).all(axis=1)
    arrays["calibration"] = fit_calibration(
        fit.held_out_scores[scored], data.labels[fit.rows][scored], run["task"] == "multiclass"
    )
    scalings = {
        key: column_scaling(read_table(tables, key))
        for key, kernel in run["kernels"].items()
        if kernel.get("kind") == "table"
    }

    def training_vectors() -> Iterator[tuple[str, np.ndarray]]:
        for key, kernel in progress(run["kernels"].items(), "Writing the model"):
            if key in scalings:
                mean, spread = scalings[key]
                yield key, (read_table(tables, key)[fit.rows] - mean) / spread
            elif "feature" in kernel:
                files = [shard for shard in shards if shard.parent.name == kernel["feature"]]
                parts = [
                    read_vectors(file, kernel["tiling"])[np.isin(range(*rows), fit.rows)]
                    for file, rows in zip(files, run["shards"], strict=True)
                ]
                yield key, np.concatenate(parts)

    words = {path.stem: Vocabulary.load(path).words for path in vocabularies}
    groups = {"arrays": arrays, "vocabularies": words, "scalings": scalings}
    write_model(out, _describe(fit, run, data.classes), groups, training_vectors())


def _describe(fit: Refit, plan: dict[str, Any], classes: list[str]) -> dict[str, Any]:
    features = {name: feature["settings"] for name, feature in plan["features"].items()}
    views: dict[str, dict[str, Any]] = {}
    for key, kernel in plan["kernels"].items():
        if "feature" in kernel:
            views[key] = {"distance": Feature(**features[kernel["feature"]]).distance}
        elif "kind" in kernel:
            distance = "euclidean" if kernel["kind"] == "table" else None
            views[key] = {
                "distance": distance,
                "name": kernel["name"],
                "columns": kernel["columns"],
            }
    constants = zip(plan["kernels"].items(), fit.widths.tolist(), fit.scales.tolist(), strict=True)
    kernels = [
        {
            "views": kernel.get("sum_of", [key]),
            "width": None if np.isnan(width) else width,
            "scale": scale,
        }
        for (key, kernel), width, scale in constants
    ]
    return {
        "task": plan["task"],
        "method": fit.method,
        "classes": classes,
        "features": features,
        "views": views,
        "kernels": kernels,
    }
