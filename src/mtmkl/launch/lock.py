"""One run at a time in an output folder, and nothing left over from a killed one."""

import fcntl
import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from mtmkl.datasets.marks import OUTPUT_MARK
from mtmkl.errors import InputError

SECONDS_BETWEEN_LOOKS = 0.5


@cache  # a parent workflow may load the module twice
def take_over(folder: Path) -> None:
    """Lock the folder until this process ends. A killed run leaves no lock to clear."""
    folder.mkdir(parents=True, exist_ok=True)
    mark = os.open(folder / OUTPUT_MARK, os.O_CREAT | os.O_RDWR, 0o666)
    _lock(mark, fcntl.LOCK_EX, folder)
    os.write(mark, os.urandom(16).hex().encode())
    os.fsync(mark)
    for place in (".", "tables", "figures", "work/**", "logs/**"):
        for stray in list(folder.glob(f"{place}/.partial-????????*")):
            shutil.rmtree(stray) if stray.is_dir() else stray.unlink(missing_ok=True)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep runs out of a folder while its files are read."""
    with (folder / OUTPUT_MARK).open("rb") as mark:
        _lock(mark.fileno(), fcntl.LOCK_SH, folder)
        yield


def _lock(mark: int, kind: int, folder: Path) -> None:
    try:
        fcntl.flock(mark, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(
            f"Another run is working in {folder.resolve()}. Wait for it, or choose another folder."
        ) from None
    except OSError:
        pass  # Some cluster file systems have no locks, which is no reason to refuse the run.


def output_folder_of(inside: Path) -> Path | None:
    parents = Path(os.path.normpath(inside.absolute())).parents
    return next((folder for folder in parents if (folder / OUTPUT_MARK).is_file()), None)


def exit_when_taken_over(inside: Path) -> None:
    """End this job if a new run takes the folder that holds ``inside``.

    Jobs outlive a killed Snakemake, and could otherwise write over the new run's results.
    """
    folder = output_folder_of(inside)
    if folder is None:
        return
    mark = folder / OUTPUT_MARK
    our_run = mark.read_bytes()

    def watch() -> None:
        while True:
            time.sleep(SECONDS_BETWEEN_LOOKS)
            with suppress(OSError):
                if mark.read_bytes() != our_run:
                    os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
