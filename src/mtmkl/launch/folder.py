"""A run's output folder: whose files are in it, and which of them are current."""

import time
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from mtmkl.datasets.marks import OUTPUT_MARK
from mtmkl.errors import InputError
from mtmkl.io.migrations.folders import lacks_ledger, restated_records, start_ledger, written_by_us
from mtmkl.launch import Config
from mtmkl.launch.earlier import discard_earlier, set_aside
from mtmkl.launch.ledger import Entry, Ledger, is_result, replace_json
from mtmkl.launch.lock import TAKEN, in_use, last_run, remove_partial_files, take_over
from mtmkl.launch.metadata import FINISHED, UNFINISHED, is_in_a_database, read_metadata
from mtmkl.launch.source import source_paths

PLAN_REQUEST = ".snakemake/plan-request"


def check_place(config: Config) -> None:
    """Refuse an output folder that holds data: readers pass over a run's folder."""
    out = Path(config["out"])
    for source in map(Path, source_paths(config)):
        is_new = not (out / OUTPUT_MARK).exists()
        if out == source or (out.is_relative_to(source) and is_new and any(out.glob("[!.]*"))):
            raise InputError(
                f"The output folder {out} holds your data. Choose a new or an empty folder, "
                f"such as {source.parent / 'results'}."
            )


class OutputFolder:
    def __init__(self, config: Config) -> None:
        self.path = Path(config["out"])
        self._sources = [Path(source) for source in source_paths(config)]
        self._keeps_vocabulary = config["features"]["vocabulary"]["keep"]
        self._ledger = Ledger(self.path)
        self._last_run = last_run(self.path)
        self._marks: dict[str, float] | None = None
        self._at_start: dict[str, Entry] | None = None

    def check(self, patterns: Iterable[str], outputs: Collection[str], logs: Iterable[str]) -> None:
        """Refuse to run if a rule would replace a user's file, or an old file could pass as new.

        ``outputs`` and ``logs`` are the files that already match the rules' ``patterns``.
        """
        written = [Path(name).resolve() for name in (*patterns, *outputs)]
        for source in self._sources:
            if not self.path.is_relative_to(source) and any(
                path.is_relative_to(source) for path in written
            ):
                raise InputError(
                    f"The run would write into {source}. Choose another output folder."
                )
        if self._last_run is None:
            return  # its files are changing, and `start` will refuse
        names = sorted(map(self._ledger.name, outputs))
        if foreign := self._foreign_files(names, logs):
            raise InputError(
                f"The run would replace {_first_of(foreign)}, which mtmkl did not write or which "
                "was changed since. Move it, or choose another output folder."
            )
        # Snakemake compares no settings for a file of which it has no record.
        records = (*read_metadata(UNFINISHED), *read_metadata(FINISHED))
        recorded = {self._ledger.name(record.output) for record in records}
        unrecorded = [self.path / name for name in names if name not in recorded]
        if unrecorded and not is_in_a_database():
            raise InputError(
                f"{FINISHED.absolute()} has no record of {_first_of(unrecorded)}, so an old file "
                "could pass as current. Put the records back, delete the file, or choose another "
                "output folder."
            )

    def _foreign_files(self, names: list[str], logs: Iterable[str]) -> list[Path]:
        if not (self.path / OUTPUT_MARK).exists():
            return [self.path / name for name in (*names, *map(self._ledger.name, logs))]
        if lacks_ledger(self.path):
            ours = written_by_us(self.path)
            return [self.path / name for name in names if name not in ours]
        return [path for path in map(self._ledger.foreign_file, names) if path]

    def adopt_release(self) -> None:
        """Call this before Snakemake decides what to redo."""
        if lacks_ledger(self.path):
            self._take()
            start_ledger(self.path)
        if restated := restated_records(self.path, self._keeps_vocabulary):
            self._take()
            for file, facts in restated.items():
                replace_json(file, facts)

    def ask_for_lost_plan(self) -> None:
        """Renew the planning job's input `PLAN_REQUEST`, if the plan is gone.

        Snakemake compares no parameters of jobs that wait for a plan, so no redo mark can ask.
        """
        request = self.path / PLAN_REQUEST
        if not request.exists() or not (self.path / "work" / "plan.json").exists():
            replace_json(request, time.time())

    def redo_mark(self, outputs: Sequence[str]) -> float:
        """A parameter for the job of these outputs, which changes when they must be made again."""
        marks = self._redo_marks()
        return max((marks.get(self._ledger.name(output), 0) for output in outputs), default=0)

    def _redo_marks(self) -> dict[str, float]:
        if self._marks is None:  # read once, for a job's parameters must not change during the run
            self._marks = self._ledger.redo_marks()
        return self._marks

    def start(self) -> None:
        """Take the folder, before the first job."""
        marks = self._redo_marks()
        self._take()
        self._ledger.save_redo_marks(marks)
        self._at_start = self._ledger.entries()
        set_aside(self.path / "work")

    def _take(self) -> None:
        # What is to be done was decided without the lock, so nobody may have held it since.
        is_as_seen = self.path in TAKEN or last_run(self.path) == self._last_run
        if self._last_run is None or not is_as_seen:
            raise in_use(self.path)
        take_over(self.path)

    def remove_leftovers(self, asked: Collection[Path]) -> None:
        """Leave no partial file, and after a run that went well no earlier result beside the new.

        ``asked`` are the outputs of all its jobs, also of those that had nothing to do.
        """
        if self._at_start is None:
            return
        remove_partial_files(self.path)
        if asked:
            discard_earlier(self.path / "work")
        results = {name: entry for name, entry in self._ledger.entries().items() if is_result(name)}
        if not asked or results.items() <= self._at_start.items():
            return
        is_whole_run, is_outdated = self.path / "report.html" in asked, self._ledger.outdated()
        for name in results:
            path = self.path / name
            is_leftover = path not in asked and (is_whole_run or is_outdated(name))
            is_ours = path.is_file() and path not in self._sources
            if is_leftover and is_ours and not self._ledger.foreign_file(name):
                path.unlink()
                self._ledger.forget(name)


def _first_of(paths: list[Path]) -> str:
    return f"{paths[0]} (and {len(paths) - 1} more)" if paths[1:] else str(paths[0])
