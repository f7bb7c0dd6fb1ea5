"""What `mtmkl check` says about a data set: as plain values for JSON, and as text."""

import re
from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.options import FORMAT_TITLES
from mtmkl.datasets.parts import PART_NAMES
from mtmkl.datasets.record import describe_files
from mtmkl.datasets.wording import counted
from mtmkl.task_specs import TASKS

SUMMARY_VERSION = 1
SEVERITIES = ("notice", "warning", "error")
MOST_SHOWN = 30
"""Of the notices, the warnings and the targets. Errors are all shown."""


def summarise(dataset: Dataset) -> dict[str, Any]:
    """Plain values for JSON. ``labels`` and ``counts`` also cover classes that were left out."""
    read = dataset.as_read or dataset
    has_classes = read.task_spec.has_classes
    zeros = read.labels == 0 if has_classes else np.isnan(read.labels)
    # A difficult object is still there, and the formats without that flag list it.
    present = read.labels >= read.zero_is_unknown if has_classes else ~zeros
    labels, unknown = _marked(read, present), _marked(read, zeros)
    counts = (present & ~zeros).sum(axis=0).tolist()
    left_out = [name for name in read.classes if name not in dataset.classes]
    sizes = None if dataset.parts is None else np.bincount(dataset.parts, minlength=3).tolist()
    problems = sorted(dataset.problems, key=lambda problem: -SEVERITIES.index(problem.severity))
    return {
        "version": SUMMARY_VERSION,
        "ok": not dataset.errors,
        "format": dataset.format,
        "task": dataset.task,
        "image_root": None if dataset.image_root is None else str(dataset.image_root),
        "items_read": len(read.names),
        "items": len(dataset.names),
        "classes": list(dataset.classes),
        "left_out_classes": left_out,
        "counts": dict(zip(read.classes, counts, strict=True)),
        "views": {name: view.shape[1] for name, view in dataset.views.items()},
        "kernels": list(dataset.kernels),
        "groups": None if dataset.groups is None else len(np.unique(dataset.groups)),
        "order": None if dataset.order is None else dataset.order.name,
        "batch": dataset.batch,
        "split": sizes and dict(zip(PART_NAMES, sizes, strict=True)),
        "problems": [asdict(problem) for problem in problems],
        "reading": dataset.reading,
        "skipped": dict(dataset.skipped),
        "labels": {name: labels.get(name, []) for name in read.names},
        "difficult": {} if read.zero_is_unknown else unknown,
        "unknown": unknown if read.zero_is_unknown else {},
    }


def _marked(dataset: Dataset, marks: np.ndarray) -> dict[str, list[str]]:
    marked: dict[str, list[str]] = {}
    for row, column in zip(*(own.tolist() for own in np.nonzero(marks)), strict=True):
        marked.setdefault(dataset.names[row], []).append(dataset.classes[column])
    return marked


def describe(summary: dict[str, Any]) -> str:
    """A summary for the terminal, with the gravest problems last, where the eye rests."""
    sections = [
        _overview(summary),
        describe_files(summary["reading"]),
        _class_table(summary),
        _problems(summary),
    ]
    return "\n\n".join("\n".join(map(_printable, lines)) for lines in sections if lines)


def _overview(summary: dict[str, Any]) -> list[str]:
    samples = counted(summary["items"], "image" if summary["image_root"] else "sample")
    kind = "class" if TASKS[summary["task"]].has_classes else "target"
    facts = {
        "Format": FORMAT_TITLES[summary["format"]],
        "Images": summary["image_root"],
        "Task": f"{summary['task']}, {samples}, {counted(len(summary['classes']), kind)}",
        "Views": ", ".join(f"{name} ({size:,})" for name, size in summary["views"].items()),
        "Kernels": ", ".join(summary["kernels"]),
        "Groups": summary["groups"] and f"{summary['groups']:,}",
        "Order": summary["order"],
        "Batches": summary["batch"],
        "Split": ", ".join(f"{part} {size:,}" for part, size in (summary["split"] or {}).items()),
        "Skipped": summary["skipped"] and counted(len(summary["skipped"]), "file"),
    }
    return [f"{title:<8} {fact}" for title, fact in facts.items() if fact]


def _class_table(summary: dict[str, Any]) -> list[str]:
    difficult = Counter(name for names in summary["difficult"].values() for name in names)
    has_classes = TASKS[summary["task"]].has_classes
    lines = ["   Count Class" if has_classes else "   Known Target"]
    for name, count in list(summary["counts"].items())[: None if has_classes else MOST_SHOWN]:
        notes = [f"{difficult[name]:,} more only as difficult"] if difficult[name] else []
        notes += ["left out"] if name in summary["left_out_classes"] else []
        lines.append(f"{count:>8,} {name}" + (f"  ({'; '.join(notes)})" if notes else ""))
    return lines


def _problems(summary: dict[str, Any]) -> list[str]:
    lines, totals = list[str](), list[str]()
    for severity in SEVERITIES:
        messages = [p["message"] for p in summary["problems"] if p["severity"] == severity]
        shown = messages if severity == "error" else messages[:MOST_SHOWN]
        lines += [f"{severity}: {message}" for message in shown]
        if len(shown) < len(messages):
            lines.append(f"{severity}: and {len(messages) - len(shown):,} more; --json lists all.")
        if messages and severity != "notice":
            totals.insert(0, counted(len(messages), severity))
    return [*lines, f"Found {' and '.join(totals) or 'no errors and no warnings'}."]


def _printable(line: str) -> str:
    """Spell out control characters, so that a file's name cannot steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], line)
