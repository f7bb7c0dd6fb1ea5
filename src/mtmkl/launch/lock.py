"""One run at a time in an output folder, and nothing left over from a killed one."""

import fcntl
import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mtmkl.datasets.marks import OUTPUT_MARK
from mtmkl.errors import InputError
from mtmkl.launch.ledger import LEDGER

SECONDS_BETWEEN_LOOKS = 0.5
TAKEN: set[Path] = set()  # by this process


def take_over(folder: Path) -> None:
    """Lock the folder until this process ends. A killed run leaves no lock to clear."""
    if folder in TAKEN:
        return
    folder.mkdir(parents=True, exist_ok=True)
    mark = os.open(folder / OUTPUT_MARK, os.O_CREAT | os.O_RDWR, 0o666)
    _lock(mark, fcntl.LOCK_EX, folder)
    TAKEN.add(folder)
    os.write(mark, os.urandom(16).hex().encode())
    os.fsync(mark)
    remove_partial_files(folder)


def remove_partial_files(folder: Path) -> None:
    for place in (".", "tables", "figures", "work/**", "logs/**", f"{LEDGER}/**"):
        for ending in ("", "-*"):
            for stray in list(folder.glob(f"{place}/.partial-{'[0-9a-f]' * 8}{ending}")):
                shutil.rmtree(stray) if stray.is_dir() else stray.unlink(missing_ok=True)


def last_run(folder: Path) -> bytes | None:
    """The token of the last other run that took the folder, or None while that one is alive."""
    if folder in TAKEN or not (folder / OUTPUT_MARK).exists():
        return b""
    try:
        with locked(folder):
            return (folder / OUTPUT_MARK).read_bytes()
    except InputError:
        return None


def in_use(folder: Path) -> InputError:
    return InputError(
        f"Another run is working in {folder.resolve()}. Wait for it, or choose another folder."
    )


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
        raise in_use(folder) from None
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
