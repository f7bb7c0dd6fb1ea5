"""The costly files as they were when a run began, from which its jobs take what still holds.

Snakemake deletes a job's output before the job starts. So each file gets a second name, a hard
link, until a run has ended well.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

EARLIER = ".earlier"
COSTLY = ("vocabularies", "features/*", "distances")


def set_aside(work: Path) -> None:
    for file in (file for folder in COSTLY for file in work.glob(f"{folder}/[!.]*.h5")):
        other = file.parent / EARLIER / f"{file.stem}.{file.stat().st_mtime_ns}"
        other.parent.mkdir(exist_ok=True)
        with suppress(OSError):  # it is there from a failed run, or the disk has no hard links
            (shutil.copy2 if file.parent.name == "vocabularies" else os.link)(file, other)


def earlier_versions(file: Path) -> list[Path]:
    """The latest first. A stem of * stands for all files of the folder."""
    found = file.parent.glob(f"{EARLIER}/{file.stem}.*")
    return sorted(found, key=lambda path: int(path.suffix[1:]), reverse=True)


def discard_earlier(work: Path) -> None:
    for folder in COSTLY:
        for earlier in work.glob(f"{folder}/{EARLIER}"):
            shutil.rmtree(earlier, ignore_errors=True)
