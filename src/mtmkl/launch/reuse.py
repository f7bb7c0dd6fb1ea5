"""Start a new output folder from the work of an earlier run."""

import os
import shutil
import sys
from pathlib import Path

from mtmkl.datasets.marks import OUTPUT_MARK
from mtmkl.launch.ledger import LEDGER
from mtmkl.launch.lock import locked, take_over

# Jobs replace these files and never write into them, so two runs can share them as hard links.
SHARED = ("data", "work")
COPIED = (LEDGER, "logs", ".snakemake/metadata")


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
    take_over(out)
    with locked(earlier):
        # Each folder appears at once, and `work` last, so an interrupted start can be resumed.
        for name in (*COPIED, *SHARED):
            if (earlier / name).is_dir() and not any((out / name).glob("*")):
                partial = out / ".partial-reusable"
                shutil.rmtree(partial, ignore_errors=True)
                carry = _link_or_copy if name in SHARED else shutil.copy2
                shutil.copytree(earlier / name, partial, symlinks=True, copy_function=carry)
                (out / name).parent.mkdir(exist_ok=True)
                partial.rename(out / name)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # another file system, or one without hard links
        shutil.copy2(source, target)
