"""A run's output folder: whose files are in it, and which of them are current."""

import time
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from mtmkl.datasets.marks import OUTPUT_MARK
from mtmkl.errors import InputError
from mtmkl.launch.config import Config
from mtmkl.launch.ledger import Entry, Ledger, is_result, replace_json
from mtmkl.launch.lock import take_over
from mtmkl.launch.release import SNAKEMAKE_RECORDS, start_ledger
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
        self._ledger = Ledger(self.path)
        self._existing: list[str] = []
        self._marks: dict[str, float] | None = None
        self._at_start: dict[str, Entry] | None = None

    def check(self, patterns: Collection[str], existing: Iterable[str]) -> None:
        """Refuse to run if one of the rules' outputs would replace, or pass for, a user's file."""
        for source in self._sources:
            if not self.path.is_relative_to(source) and any(
                Path(pattern).resolve().is_relative_to(source) for pattern in patterns
            ):
                raise InputError(
                    f"The run would write into {source}. Choose another output folder."
                )
        self._existing = sorted(map(self._ledger.name, existing))
        if foreign := [path for path in map(self._foreign_file, self._existing) if path]:
            others = f" (and {len(foreign) - 1} more)" if foreign[1:] else ""
            raise InputError(
                f"The run would replace {foreign[0]}{others}, which mtmkl did not write or which "
                "was changed since. Move it, or choose another output folder."
            )
        if self._existing and not any(SNAKEMAKE_RECORDS.parent.glob(f"{SNAKEMAKE_RECORDS.name}*")):
            raise InputError(
                f"Snakemake's records of {self.path} are not in {SNAKEMAKE_RECORDS.absolute()}, so "
                "old files could pass as current. Put them back, or choose another output folder."
            )

    def _foreign_file(self, name: str) -> Path | None:
        path = self.path / name
        is_released = (self.path / OUTPUT_MARK).exists() and not self._ledger.place.exists()
        if is_released and (path.is_file() or (path / ".snakemake_timestamp").exists()):
            return None
        return self._ledger.foreign_file(name)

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

    def start(self, step_command: str) -> None:
        """Take the folder, before the first job."""
        marks = self._redo_marks()
        take_over(self.path)
        if not self._ledger.place.exists():
            start_ledger(self.path, self._existing, step_command)
        self._ledger.save_redo_marks(marks)
        self._at_start = self._ledger.entries()

    def remove_leftovers(self, asked: Collection[Path]) -> None:
        """After a run that went well, leave no earlier result beside the new ones.

        ``asked`` are the outputs of all its jobs, also of those that had nothing to do.
        """
        results = {name: entry for name, entry in self._ledger.entries().items() if is_result(name)}
        if not asked or self._at_start is None or results.items() <= self._at_start.items():
            return
        is_whole_run, is_outdated = self.path / "report.html" in asked, self._ledger.outdated()
        for name in results:
            path = self.path / name
            is_leftover = path not in asked and (is_whole_run or is_outdated(name))
            is_ours = path.is_file() and path not in self._sources
            if is_leftover and is_ours and not self._ledger.foreign_file(name):
                path.unlink()
                self._ledger.forget(name)
