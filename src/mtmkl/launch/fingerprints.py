"""Versions of the steps, and hashes of input files. A rule reruns when one of its own changes."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from mtmkl.datasets.marks import OUTPUT_MARK, is_gene_sets
from mtmkl.launch import PACKAGE
from mtmkl.launch.ledger import LEDGER

# The costly steps. Raise a number when that step's output changes, and only then;
# tests/launch/test_step_versions.py notices. Version 1 is what mtmkl 0.1.0 computed, so a step
# that joins them starts at 2.
STEP_VERSIONS = {
    "download.download": 1,
    "demo.generate": 1,
    "features.learn_vocabulary": 1,
    "features.describe_images": 1,
    "distances.compute_distances": 1,
    "landmark_distances.gather": 1,
    "landmark_distances.measure": 1,
}
# No other step imports mtmkl.report; `make lint` checks that.
REPORTING_STEPS = ("results.", "report.")


def step_command(name: str, version: int | None = None) -> str:
    """A rule's command for mtmkl.steps.NAME. A step without a version follows all our source."""
    current = STEP_VERSIONS.get(name) or _source_fingerprint(name.startswith(REPORTING_STEPS))
    return (
        f'"$MTMKL_PYTHON" -P "$MTMKL_STEPS" {name} --version {version or current} {{params.files}} '
        "--settings {params.settings:q} --threads {threads} --memory {resources.mem_mb} "
        "--log {log:q}"
    )


@cache
def _source_fingerprint(with_report: bool) -> str:
    files = [*PACKAGE.rglob("*.py"), *PACKAGE.glob("report/**/templates/[!.]*")]
    left_out = {"_workflow"} if with_report else {"_workflow", "report"}
    files = [file for file in files if file.relative_to(PACKAGE).parts[0] not in left_out]
    return digest(file.read_text(encoding="utf-8") for file in sorted(files))


def settings_fingerprint(step: str, *settings: object) -> str:
    """Of all but the images that a costly step's output depends on."""
    return digest([json.dumps([STEP_VERSIONS[step], *settings], sort_keys=True)])


def files_fingerprint(paths: Iterable[str]) -> str:
    """A hash of the names, sizes and times of these files and of all files in these folders."""
    seen: set[tuple[int, int]] = set()
    return digest(line for path in paths for line in _status_lines(path, seen))


def _status_lines(path: str, seen: set[tuple[int, int]]) -> Iterator[str]:
    try:
        status = os.stat(path)  # noqa: PTH116 - Path objects would double the time
        if not os.path.isdir(path):  # noqa: PTH112
            # The change time also catches a replacement that keeps the modification time.
            yield f"{path!a} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        elif (status.st_dev, status.st_ino) not in seen:
            seen.add((status.st_dev, status.st_ino))
            entries = {entry.name: entry.path for entry in os.scandir(path)}
            ours = _outputs_in(path) if OUTPUT_MARK in entries else set()
            for name in sorted(entries.keys() - ours):
                if not name.startswith(".") and not is_gene_sets(name):
                    yield from _status_lines(entries[name], seen)
    except OSError:
        yield f"{path!a} cannot be read"  # the check says why


def _outputs_in(folder: str) -> set[str]:
    """A run's own files and folders. It may lie in the data, or write beside the images."""
    return {"logs", *(file.name.removesuffix(".json") for file in Path(folder, LEDGER).glob("*"))}


def digest(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode(errors="surrogateescape")).hexdigest()[:16]
