"""Read and check the data, and write it in the forms that later steps use."""

from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.inspection import inspect_dataset
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.reading import read_dataset
from mtmkl.datasets.summary import describe, summarise
from mtmkl.errors import InputError
from mtmkl.launch.fingerprints import files_fingerprint
from mtmkl.records import Labels
from mtmkl.registry import REGRESSION
from mtmkl.steps.runner import logger
from mtmkl.steps.sizes import measure
from mtmkl.storage import create_hdf5, write_array, write_json, write_names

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
    if not dataset.zero_is_unknown and dataset.task != REGRESSION:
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
    Labels(
        *(dataset.names, dataset.classes, dataset.labels, dataset.groups, dataset.parts),
        task=dataset.task,
        group_names=dataset.group_names,
        has_ids=dataset.has_ids,
    ).save(out_labels)
    with create_hdf5(out_tables, "tables") as file:
        for position, (name, view) in enumerate(dataset.views.items(), 1):
            write_array(file, f"table{position}", view)
            write_names(file, f"table{position} columns", dataset.columns.get(name, []))
        for position, kernel in enumerate(dataset.kernels.values(), 1):
            write_array(file, f"given{position}", kernel.astype(np.float32))
