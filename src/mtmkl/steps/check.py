"""Read and check the data, and write it in the forms that later steps use."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtmkl.datasets.column_types import CATEGORY, NUMBER, as_text
from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.images import load_image
from mtmkl.datasets.inspection import inspect_dataset
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.reading import read_dataset
from mtmkl.datasets.summary import describe, summarise
from mtmkl.errors import InputError
from mtmkl.io.records import BATCH, Labels
from mtmkl.io.storage import create_hdf5, write_array, write_json, write_names, write_strings
from mtmkl.launch.fingerprints import digest, files_fingerprint
from mtmkl.launch.plan import Sizes
from mtmkl.steps.runner import logger
from mtmkl.task_specs import TASKS

IMAGES_MEASURED = 20
MOST_VALUES, QUANTILES = 10, 5  # a possible confounder with more numbers is cut into so many levels
LABEL_OF_DIFFICULT = {"ignore": 0, "positive": 1, "negative": -1}


def load_data(
    data: str,
    labels: str | None,
    options: dict[str, Any],
    skip_unreadable: bool,
    difficult: str,
    threads: int,
) -> Dataset:
    dataset = read_dataset(Path(data), Path(labels) if labels else None, ReadOptions(**options))
    if not dataset.zero_is_unknown and TASKS[dataset.task].has_classes:
        dataset.labels[dataset.labels == 0] = LABEL_OF_DIFFICULT[difficult]
    return inspect_dataset(dataset, skip_unreadable=skip_unreadable, threads=threads)


def check_data(
    out_labels: Path,
    out_images: Path,
    out_tables: Path,
    out_summary: Path,
    out_sizes: Path,
    source: dict[str, Any],
    images_version: str,
    threads: int,
) -> None:
    dataset = load_data(**source, threads=threads)
    summary = summarise(dataset)
    logger.info("%s", describe(summary))
    if dataset.errors:
        raise InputError("The data has the errors listed above, so the run was not started.")
    write_json(out_summary, summary)
    write_json(out_sizes, measure(dataset))
    root = None if dataset.image_root is None else str(dataset.image_root)
    listing = {
        "root": root,
        "names": dataset.names,
        "checksums": dataset.checksums,
        "grey_ranges": dataset.grey_ranges,
    }
    watch = {"fingerprint": files_fingerprint([root] if root else []), "version": images_version}
    write_json(out_images, listing | watch)
    labels_of(dataset).save(out_labels)
    with create_hdf5(out_tables, "tables") as file:
        write_strings(file, "samples", dataset.names)
        for position, (name, view) in enumerate(dataset.views.items(), 1):
            write_array(file, f"table{position}", view)
            write_names(file, f"table{position} columns", dataset.columns.get(name, []))
        for position, kernel in enumerate(dataset.kernels.values(), 1):
            write_array(file, f"given{position}", kernel.astype(np.float32))


def labels_of(dataset: Dataset) -> Labels:
    return Labels(
        *(dataset.names, dataset.classes, dataset.labels, dataset.groups, dataset.parts),
        task=dataset.task,
        group_names=dataset.group_names,
        has_ids=dataset.has_ids,
        covariates=dataset.covariates,
        order=None if dataset.order is None else dataset.order.to_numpy(),
        **_as_levels(dataset.annotations, dataset.batch),
    )


def _as_levels(annotations: dict[str, np.ndarray], batch: str | None) -> dict[str, Any]:
    """The fields of `Labels`. A column that names single samples has no levels to speak of."""
    rows, columns = [], []
    for name, values in annotations.items():
        kind, cells = BATCH if name == batch else CATEGORY, pd.Series(values, dtype=values.dtype)
        if name != batch and values.dtype != object and cells.nunique() > MOST_VALUES:
            kind, cells = NUMBER, pd.qcut(cells, QUANTILES, labels=False, duplicates="drop")
        numbers, levels = pd.factorize(cells, use_na_sentinel=False)
        if len(levels) > 1 and (kind == BATCH or len(levels) <= len(values) / 2):
            rows.append({"column": name, "kind": kind, "levels": list(map(as_text, levels))})
            columns.append(numbers.astype(np.int32))
    return {"annotations": rows, "levels": np.column_stack(columns) if rows else None}


def measure(dataset: Dataset) -> Sizes:
    """What the plan needs: counts, and digests that change only with the pixels or features."""
    has_images = dataset.image_root is not None
    tables = {"table": dataset.views, "given": dataset.kernels}
    return {
        "task": dataset.task,
        "samples": len(dataset.names),
        "classes": len(dataset.classes),
        "has_missing": _has_missing(dataset.labels),
        "covariates": len(dataset.covariates),
        "own_split": dataset.parts is not None,
        "names_digest": digest(dataset.names),
        "images_digest": _digest("".join(dataset.checksums).encode()) if has_images else None,
        "image_shapes": _some_shapes(dataset),
        "tables": {
            f"{prefix}{position}": {
                "kind": prefix,
                "name": name,
                "columns": array.shape[1],
                "dates": dataset.dates.get(name, {}),
                "digest": _digest(np.ascontiguousarray(array).data),
            }
            for prefix, arrays in tables.items()
            for position, (name, array) in enumerate(arrays.items(), 1)
        },
    }


def _has_missing(labels: np.ndarray) -> bool:
    unknown = np.isnan(labels) if labels.dtype.kind == "f" else labels == 0
    return bool((unknown.any(axis=1) & ~unknown.all(axis=1)).any())


def _digest(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()


def _some_shapes(dataset: Dataset) -> list[tuple[int, ...]]:
    if dataset.image_root is None:
        return []
    names = dataset.names[:: max(1, len(dataset.names) // IMAGES_MEASURED)]
    return [load_image(dataset.image_root / name, max_side=1000).shape[:2] for name in names]
