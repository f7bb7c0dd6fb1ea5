"""Listing a folder without its litter."""

from pathlib import Path

from mtmkl.datasets.marks import OUTPUT_MARK
from mtmkl.errors import InputError

LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}
MAX_FOLDER_DEPTH = 32


def list_files(folder: Path, ancestors: tuple[Path, ...] = ()) -> list[Path]:
    """Every file below a folder, sorted. Links are followed, but never in a circle."""
    if len(ancestors) > MAX_FOLDER_DEPTH:
        raise InputError(f"{folder} lies more than {MAX_FOLDER_DEPTH} folders deep.")
    real, files = folder.resolve(), []
    try:
        if real in ancestors or (ancestors and (folder / OUTPUT_MARK).exists()):
            return []
        for path in folder.iterdir():
            if not path.name.startswith((".", "~$")) and path.name.casefold() not in LITTER:
                files += list_files(path, (*ancestors, real)) if path.is_dir() else [path]
    except OSError as error:
        raise InputError(f"{folder} cannot be read as a folder: {error.strerror}.") from error
    return sorted(files, key=Path.as_posix)
