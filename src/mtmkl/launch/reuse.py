"""Start a new output folder from the work of an earlier run."""

import os
import shutil
import sys
from pathlib import Path

from mtmkl.datasets.marks import OUTPUT_MARK
from mtmkl.launch.ledger import LEDGER, partial_in
from mtmkl.launch.lock import locked, take_over
from mtmkl.launch.metadata import FINISHED, UNFINISHED

COPIED: tuple[str | Path, ...] = (LEDGER, "logs", FINISHED, UNFINISHED)


def start_from(earlier: Path, out: Path, is_dry_run: bool = False) -> None:
    """Give ``out`` the intermediate files of ``earlier``, unless it has begun on its own.

    Snakemake's record of how each file was made comes along. So Snakemake keeps what the new
    settings would make again, and redoes the rest.
    """
    if (out / "work").exists() or not (earlier / OUTPUT_MARK).is_file():
        return
    if is_dry_run:
        print(f"A real run starts from the work in {earlier}, and may do less.", file=sys.stderr)
        return
    print(f"Starting from the work in {earlier}.", file=sys.stderr)
    with locked(earlier):
        take_over(out)
        for name in COPIED:
            if (earlier / name).is_dir():
                shutil.copytree(
                    earlier / name, out / name, copy_function=_copy_if_new, dirs_exist_ok=True
                )
        # Each folder appears at once, and `work` last, so an interrupted start can be resumed.
        was_obtained = (earlier / "data" / ".snakemake_timestamp").exists()  # or it is the user's
        for name in ("data", "work") if was_obtained else ("work",):
            if (earlier / name).is_dir() and not (out / name).exists():
                partial = partial_in(out)
                shutil.copytree(earlier / name, partial, symlinks=True, copy_function=_link_or_copy)
                partial.rename(out / name)


def _copy_if_new(source: str, target: str) -> None:
    if not Path(target).exists():
        shutil.copy2(source, target)


def _link_or_copy(source: str, target: str) -> None:
    """Jobs replace their files and never write into them, so two runs can share them."""
    try:
        os.link(source, target)
    except OSError:  # another file system, or one without hard links
        shutil.copy2(source, target)
