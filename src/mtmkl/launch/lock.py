"""One run at a time in an output folder."""

import fcntl
import os
from pathlib import Path

from mtmkl.errors import InputError
from mtmkl.launch import OUTPUT_MARK


def hold_lock(folder: Path) -> None:
    """Lock the folder until this process ends. A killed run leaves no lock to clear."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder / OUTPUT_MARK, os.O_CREAT | os.O_RDWR, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(
            f"Another run is working in {folder.resolve()}. Wait for it, or choose another folder."
        ) from None
    except OSError:
        pass  # Some cluster file systems have no locks, which is no reason to refuse the run.
