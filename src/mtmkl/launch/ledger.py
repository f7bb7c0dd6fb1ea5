"""What mtmkl wrote in an output folder, and from what.

Each job enters its outputs here. That tells our files from the user's, and shows what Snakemake
overlooks: a file whose source was lost with a failed job, and the results of an earlier run.
"""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

LEDGER = ".mtmkl-ledger"
# These change when the images merely move, or a cost does. What their readers use is in params.
UNWATCHED = ("work/images.json", "work/plan.json")
LITTER = (".snakemake_timestamp", ".DS_Store")


class Entry(NamedTuple):
    time: float
    digest: str | None
    """None while a job writes under work/."""
    sources: dict[str, str | None]
    """The digest of each input, when it was read."""
    members: list[str]
    """The files in it, if it is a folder."""


class Ledger:
    """One small file for each output, so that jobs on many machines need no lock."""

    def __init__(self, folder: Path, place: str = LEDGER) -> None:
        self.folder = folder.absolute()
        self.place = self.folder / place

    def name(self, path: str | Path) -> str:
        return os.path.relpath(path, self.folder)

    def entry(self, name: str) -> Entry | None:
        if name.startswith("../"):
            return None
        try:
            return Entry(*json.loads((self.place / f"{name}.json").read_bytes()))
        except (OSError, ValueError):
            return None

    def entries(self) -> dict[str, Entry]:
        names = (str(file.relative_to(self.place))[:-5] for file in self.place.rglob("*.json"))
        return {name: entry for name in names if (entry := self.entry(name))}

    def enter(
        self,
        name: str,
        digest: str | None,
        sources: dict[str, str | None],
        members: Iterable[str] = (),
    ) -> None:
        entry = Entry(time.time(), digest, sources, list(members))
        replace_json(self.place / f"{name}.json", entry)

    def forget(self, name: str) -> None:
        (self.place / f"{name}.json").unlink(missing_ok=True)

    @contextmanager
    def recording(self, inputs: Iterable[str], outputs: Iterable[str]) -> Iterator[dict[str, str]]:
        """Enter a job's outputs, and yield where it is to write each.

        A kill must leave no file of ours unowned, and no claim on a name that a user may take. So
        work files are claimed first, and a result gets its name only after its digest is entered.
        """
        known = (name for name in map(self.name, inputs) if name not in UNWATCHED)
        sources = {name: entry.digest for name in known if (entry := self.entry(name))}
        names = {output: self.name(output) for output in outputs}
        drafts, places = partial_in(self.folder), {}
        try:
            for output, name in names.items():
                if is_result(name):
                    (drafts / name).parent.mkdir(parents=True, exist_ok=True)
                    places[output] = str(drafts / name)
                else:
                    self.enter(name, None, sources)
                    places[output] = output
            yield places
            for output, name in names.items():
                made = Path(places[output])
                self.enter(name, digest_of(made), sources, members_of(made))
                if is_result(name):
                    shutil.move(made, output)
        finally:
            shutil.rmtree(drafts, ignore_errors=True)

    def foreign_file(self, name: str) -> Path | None:
        """The file at or in this output that mtmkl did not write, if there is one."""
        path, entry = self.folder / name, self.entry(name)
        if entry is None or not path.exists():  # a broken link, then
            return path
        if not is_result(name):
            return None
        if not path.is_dir():
            return None if digest_of(path) == entry.digest else path
        members = members_of(path)
        if added := set(members).difference(entry.members):
            return path / min(added)
        # A data set is large, so it is read only if a file may have changed.
        files = (path / member for member in members)
        touched = [file for file in files if file.stat().st_ctime > entry.time]
        if touched and digest_of(path) != entry.digest:
            return max(touched, key=os.path.getmtime)
        return None

    def redo_marks(self) -> dict[str, float]:
        """For each output, a number that changes whenever a source of it is gone or has changed."""
        entries, saved = self.entries(), {}
        with suppress(OSError, ValueError):  # losing them only redoes more
            saved = json.loads((self.place / "redo").read_bytes())
        exists = cache(lambda name: name in entries and (self.folder / name).exists())
        return saved | {
            name: entry.time
            for name, entry in entries.items()
            if exists(name)
            for source, digest in entry.sources.items()
            if not exists(source) or entries[source].digest != digest
        }

    def save_redo_marks(self, marks: dict[str, float]) -> None:
        replace_json(self.place / "redo", marks)

    def outdated(self) -> Callable[[str], bool]:
        """A test of whether anything that led to a file has been made anew, and differently."""
        entries = self.entries()

        @cache
        def is_outdated(name: str) -> bool:
            return any(
                source in entries and (entries[source].digest != digest or is_outdated(source))
                for source, digest in entries[name].sources.items()
            )

        return is_outdated


def is_result(name: str) -> bool:
    """Whether a user would open this output, as opposed to a later job."""
    return not name.startswith("work/")


def digest_of(path: Path) -> str:
    digest = hashlib.sha256()
    for file in [path / member for member in members_of(path)] if path.is_dir() else [path]:
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()[:16]


def members_of(path: Path) -> list[str]:
    files = (file for file in path.rglob("*") if file.is_file() and file.name not in LITTER)
    return sorted(str(file.relative_to(path)) for file in files)


def replace_json(path: Path, content: object) -> None:
    """Write whole or not at all, without loading numpy as `mtmkl.io.storage` does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_in(path.parent)
    partial.write_text(json.dumps(content, indent=1), encoding="utf-8")
    partial.replace(path)


def partial_in(folder: Path) -> Path:
    """A temporary name, of the kind that `mtmkl.launch.lock` clears away."""
    return folder / f".partial-{os.urandom(4).hex()}"
