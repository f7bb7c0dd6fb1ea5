"""Finding everything that is wrong with a data set, before any long work starts."""

import hashlib
import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.images import GreyRanges, verify_image
from mtmkl.datasets.leaks import report_leaks
from mtmkl.datasets.parts import PART_NAMES, TEST, TRAIN, VALIDATION
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError
from mtmkl.task_specs import SURVIVAL, TaskSpec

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
    ``min_positives`` samples with it and as many without, counted in groups where there are groups.
    """
    dataset = replace(dataset, problems=list(dataset.problems), skipped=dict(dataset.skipped))
    if dataset.image_root is not None:
        dataset = _inspect_images(dataset, dataset.image_root, skip_unreadable, threads)
    dataset.chosen_task = dataset.task  # Leaving classes out must not change it.
    if dataset.task_spec.has_classes:
        _check_task(dataset)
    if dataset.parts is not None:
        _check_split(dataset, dataset.parts)
    if dataset.task == SURVIVAL and (events := int(np.sum(dataset.labels >= 0))) < min_positives:
        cause = f"The data has {counted(events, 'event')}, and at least {min_positives} are needed."
        dataset.report("error", f"{cause} In the event column, 1 is an event and 0 is censored.")
    report_leaks(dataset)
    return _keep_learnable_classes(dataset, min_positives)


def _examine(path: Path) -> tuple[str, bool, GreyRanges] | str:
    """An image's checksum, turn and range; or why it cannot be read."""
    try:
        is_turned, ranges = verify_image(path)
    except InputError as error:
        return str(error).removeprefix(f"{path} ").rstrip(".")
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest(), is_turned, ranges


def _inspect_images(dataset: Dataset, root: Path, skip: bool, threads: int) -> Dataset:
    with ThreadPoolExecutor(max(1, threads)) as pool:
        work = pool.map(_examine, [root / name for name in dataset.names])
        results = list(tqdm(work, "Checking images", len(dataset.names), leave=False, disable=None))
    ranges, failed, copies = dataset.grey_ranges.copy(), defaultdict(list), defaultdict(list)
    for own in (result[2] for result in results if not isinstance(result, str)):
        for kind, ends in own.items():
            ranges[kind] = [min(ends + ranges.get(kind, [])), max(ends + ranges.get(kind, []))]
    dataset.grey_ranges, dataset.checksums = ranges, []
    for row, (name, result) in enumerate(zip(dataset.names, results, strict=True)):
        if isinstance(result, str):
            failed[result].append(os.path.normpath(root / name))
            dataset.skipped[name] = result
            dataset.checksums.append("")
            continue
        # Features are kept while checksums stay, so these cover all that decides the pixels.
        checksum, is_turned, own = result
        scale = [ranges[kind] for kind in own if ranges[kind] != [0, 65535]]
        marked = hashlib.sha256(f"{checksum} upright {scale}".encode()).hexdigest()
        dataset.checksums.append(marked if is_turned or scale else checksum)
        copies[checksum].append(row)
    for cause, paths in failed.items():
        many = f"Each of {len(paths):,} images {cause}: {some(paths, 20)}."
        what = many if len(paths) > 1 else f"{paths[0]} {cause}."
        cure = "Skipped." if skip else "--skip-unreadable goes on without such images."
        dataset.report("warning" if skip else "error", f"{what} {cure}")
    if same := [rows for rows in copies.values() if len(rows) > 1]:
        sets = [
            f"{some(dataset.names[row] for row in rows)} are the same file"
            + ", with different labels" * (len({dataset.labels[row].tobytes() for row in rows}) > 1)
            for rows in same
        ]
        heading = f"Copies of {counted(len(same), 'image')} would leak between training and test"
        dataset.report("warning", f"{heading}; keep one of each. {'. '.join(sets[:20])}.")
    return dataset.select(np.array(dataset.checksums) != "") if skip else dataset


def _check_task(dataset: Dataset) -> None:
    odd = [dataset.names[row] for row in np.flatnonzero((dataset.labels == 1).sum(axis=1) != 1)]
    if dataset.task_spec.is_exclusive and odd:
        cause = f"A multiclass task needs exactly one class for each sample, unlike {some(odd)}."
        dataset.report("error", f"{cause} Correct their labels, or use --task multilabel.")
    elif odd and len(odd) <= 0.02 * len(dataset.names):
        cause = f"All but {some(odd)} have exactly one class, which makes the task multilabel."
        dataset.report("warning", f"{cause} For a multiclass task, correct or remove them.")


def _check_split(dataset: Dataset, parts: np.ndarray) -> None:
    for part in {TRAIN, TEST}.difference(parts.tolist()):
        dataset.report("error", f"The given split has no {PART_NAMES[part]} part. Name one.")
    if dataset.groups is not None:
        _, first, inverse = np.unique(dataset.groups, return_index=True, return_inverse=True)
        if len(cut := np.flatnonzero(parts != parts[first[inverse]])):
            example = some(dataset.names[row] for row in (first[inverse[cut[0]]], cut[0]))
            cause = f"The given split cuts a group ({len(set(inverse[cut])):,} in all): {example}"
            dataset.report("error", f"{cause} are in different parts. Move each group to one part.")


def _keep_learnable_classes(dataset: Dataset, least: int) -> Dataset:
    noun, task = "image" if dataset.image_root else "sample", dataset.task_spec
    reasons = [_why_unlearnable(dataset, task, column, least, noun) for column in dataset.labels.T]
    kind, needed = ("class", 2) if task.has_classes else ("target", 1)
    keep = np.array([reason is None for reason in reasons], dtype=bool)
    for reason in dict.fromkeys(filter(None, reasons)):
        names = [name for name, own in zip(dataset.classes, reasons, strict=True) if own == reason]
        subject = f"The {kind}" if len(names) == 1 else f"Each {kind} of"
        dataset.report("warning", f"{subject} {some(names, 20)} is left out: it is {reason}.")
    classes = [name for name, is_kept in zip(dataset.classes, keep, strict=True) if is_kept]
    kept = replace(dataset, classes=classes, labels=dataset.labels[:, keep], as_read=dataset)
    if task.is_exclusive:
        kept = kept.select(~(dataset.labels[:, ~keep] == 1).any(axis=1))
    if len(classes) < needed:
        noun = noun if dataset.groups is None else "group"
        cause = f"At least {counted(needed, kind)} with {least} or more {noun}s each are needed"
        cure = f"Add labelled {noun}s; or, for numbers, give --task regression."
        kept.report("error", f"{cause}, and the data has {len(classes)}. {cure}")
    return kept


def _why_unlearnable(
    dataset: Dataset, task: TaskSpec, labels: np.ndarray, least: int, noun: str
) -> str | None:
    sides = {"present in": labels == 1}
    if not task.has_classes:
        sides, least = {"known for": ~np.isnan(labels)}, least * (1 + (dataset.groups is None))
        if len(np.unique(labels[sides["known for"]])) == 1:
            return f"the same for every {noun}"
    elif len(labels) and (labels == 1).all():
        return f"present in all {counted(len(labels), noun)}"
    elif not task.is_exclusive:
        sides["absent from"] = labels == -1
    units = np.arange(len(labels)) if dataset.groups is None else dataset.groups
    unit, parts = noun if dataset.groups is None else "group", dataset.parts
    needs = {", and the splits and folds need": (np.ones(len(labels), dtype=bool), least)}
    if parts is not None and TRAIN in parts and TEST in parts:
        # Without a validation part of the user's, one is taken from the training part.
        sizes = {TRAIN: 2, VALIDATION: 1, TEST: 1} if VALIDATION in parts else {TRAIN: 3, TEST: 1}
        for part, size in sizes.items():
            needs[f" of the given {PART_NAMES[part]} part, which needs"] = (parts == part, size)
    for side, members in sides.items():
        for words, (within, needed) in needs.items():
            if (count := len(np.unique(units[members & within]))) < needed:
                return f"{side} {counted(count, unit)}{words} {needed}"
    return None
