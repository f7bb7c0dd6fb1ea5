"""Finding everything that is wrong with a data set, before any long work starts."""

import hashlib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mtmkl.datasets.dataset import Dataset, Problem
from mtmkl.datasets.images import verify_image
from mtmkl.datasets.parts import PART_NAMES, TEST, TRAIN, VALIDATION
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

MIN_POSITIVES = 4
"""Two for training, so that every fold trains on one, and one each for validation and test."""


def inspect_dataset(
    dataset: Dataset,
    *,
    skip_unreadable: bool = False,
    min_positives: int = MIN_POSITIVES,
    threads: int = 2,
) -> Dataset:
    """A copy with its images' checksums, all its problems, and only the classes fit to learn.

    Nothing is raised: the caller stops if ``errors`` is not empty. A class needs
    ``min_positives`` items with it and as many without, counted in groups where there are groups.
    """
    dataset = replace(dataset, problems=list(dataset.problems), skipped=dict(dataset.skipped))
    if dataset.image_root is not None:
        dataset = _inspect_images(dataset, dataset.image_root, skip_unreadable, threads)
    dataset.chosen_task = dataset.task  # Leaving classes out must not change it.
    dataset.problems += _task_problems(dataset) + _split_problems(dataset)
    return _keep_learnable_classes(dataset, min_positives)


def _checksum_or_error(path: Path) -> str | InputError:
    try:
        verify_image(path)
    except InputError as error:
        return InputError(str(error))  # Without the traceback, which holds the pixels.
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _inspect_images(dataset: Dataset, root: Path, skip: bool, threads: int) -> Dataset:
    paths = [root / name for name in dataset.names]
    with ThreadPoolExecutor(max(1, threads)) as pool:
        work = pool.map(_checksum_or_error, paths)
        results = list(tqdm(work, "Checking images", len(paths), leave=False, disable=None))
    dataset.checksums = [result if isinstance(result, str) else "" for result in results]
    for name, path, result in zip(dataset.names, paths, results, strict=True):
        if isinstance(result, str):
            continue
        if skip:
            dataset.skipped[name] = str(result).removeprefix(f"{path} ").rstrip(".")
            dataset.problems.append(Problem("warning", f"{result} It was skipped."))
        else:
            message = f"{result} Mend it, or leave it out with --skip-unreadable."
            dataset.problems.append(Problem("error", message))
    if skip:
        dataset = dataset.select(np.array(dataset.checksums) != "")
    dataset.problems += _duplicate_problems(dataset)
    return dataset


def _duplicate_problems(dataset: Dataset) -> list[Problem]:
    rows_of = defaultdict(list)
    for row, checksum in enumerate(dataset.checksums):
        if checksum:
            rows_of[checksum].append(row)
    problems = []
    for rows in rows_of.values():
        if len(rows) > 1:
            differ = (dataset.labels[rows] != dataset.labels[rows[0]]).any()
            message = (
                f"{some(dataset.names[row] for row in rows)} are the same file"
                f"{', with different labels' if differ else ''}. "
                "Copies leak between training and test; keep one."
            )
            problems.append(Problem("warning", message))
    return problems


def _task_problems(dataset: Dataset) -> list[Problem]:
    counts = (dataset.labels == 1).sum(axis=1)
    odd = [dataset.names[row] for row in np.flatnonzero(counts != 1)]
    if dataset.task == "multiclass" and odd:
        message = (
            f"A multiclass task needs exactly one class for each item, unlike {some(odd)}. "
            "Correct their labels, or use --task multilabel."
        )
        return [Problem("error", message)]
    if odd and len(odd) <= 0.02 * len(counts):
        message = (
            f"Every item has exactly one class except {some(odd)}, which makes the task "
            "multilabel. For a multiclass task, correct or remove them."
        )
        return [Problem("warning", message)]
    return []


def _split_problems(dataset: Dataset) -> list[Problem]:
    if dataset.parts is None:
        return []
    parts = dataset.parts
    messages = [
        f"The given split has no {PART_NAMES[part]} part. Name one, or leave the split out."
        for part in (TRAIN, TEST)
        if part not in parts
    ]
    if dataset.groups is not None:
        first_row: dict[int, int] = {}
        cut = {}
        for row, group in enumerate(dataset.groups.tolist()):
            first = first_row.setdefault(group, row)
            if parts[first] != parts[row]:
                cut[group] = (
                    f"The given split cuts a group: {dataset.names[first]!r} is in "
                    f"{PART_NAMES[parts[first]]} and {dataset.names[row]!r} in "
                    f"{PART_NAMES[parts[row]]}. Move the whole group to one part."
                )
        messages += cut.values()
    return [Problem("error", message) for message in messages]


def _keep_learnable_classes(dataset: Dataset, min_positives: int) -> Dataset:
    noun = "image" if dataset.image_root else "item"
    keep = np.ones(len(dataset.classes), dtype=bool)
    for column, name in enumerate(dataset.classes):
        if reason := _why_unlearnable(dataset, dataset.labels[:, column], min_positives, noun):
            keep[column] = False
            dataset.problems.append(
                Problem("warning", f"The class {name!r} is left out: {reason}.")
            )
    kept = replace(
        dataset,
        classes=[name for name, is_kept in zip(dataset.classes, keep, strict=True) if is_kept],
        labels=dataset.labels[:, keep],
        as_read=dataset,
    )
    if dataset.task == "multiclass":
        kept = kept.select(~(dataset.labels[:, ~keep] == 1).any(axis=1))
    if keep.sum() < 2:
        message = (
            f"At least 2 classes with {min_positives} or more {noun}s each are needed, "
            f"and the data has {keep.sum()}. Add more labelled {noun}s."
        )
        kept.problems.append(Problem("error", message))
    return kept


def _why_unlearnable(dataset: Dataset, labels: np.ndarray, least: int, noun: str) -> str | None:
    if len(labels) and (labels == 1).all():
        return f"it is present in all {counted(len(labels), noun)}"
    units = np.arange(len(labels)) if dataset.groups is None else dataset.groups
    unit = noun if dataset.groups is None else "group"
    sides = {"present in": labels == 1}
    if dataset.task == "multilabel":
        sides["absent from"] = labels == -1
    for side, members in sides.items():
        count = len(np.unique(units[members]))
        if count < least:
            return f"it is {side} {counted(count, unit)}, and the splits and folds need {least}"
        if dataset.parts is None or not {TRAIN, TEST} <= set(np.unique(dataset.parts)):
            continue
        # Without a validation part of the user's, one is taken from the training part.
        needs = {TRAIN: 2, VALIDATION: 1} if VALIDATION in dataset.parts else {TRAIN: 3}
        for part, needed in {**needs, TEST: 1}.items():
            count = len(np.unique(units[members & (dataset.parts == part)]))
            if count < needed:
                return (
                    f"it is {side} {counted(count, unit)} of the given {PART_NAMES[part]} part, "
                    f"which needs {needed}"
                )
    return None
