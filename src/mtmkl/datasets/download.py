"""Downloading an archive, checking it and unpacking it."""

import re
import sys
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import pooch

from mtmkl.datasets.archives import extract, new_folder
from mtmkl.errors import InputError

STAMP = ".checksum"
TIMEOUT_SECONDS = 60


def fetch(url: str, checksum: str, destination: Path) -> Path:
    """Unpack the archive at ``url`` into the new folder ``destination``, and return that folder.

    ``checksum`` is 'sha256:...' or 'md5:...'. The folder appears whole or not at all, and one
    that was fetched before is returned as it is.
    """
    if not re.fullmatch(r"sha256:[0-9a-fA-F]{64}|md5:[0-9a-fA-F]{32}", checksum):
        raise InputError(f"The checksum {checksum!r} is neither 'sha256:HEX' nor 'md5:HEX'.")
    destination = Path(destination)
    stamp = destination / STAMP
    if stamp.is_file() and stamp.read_text() == checksum:
        return destination
    if destination.is_dir() and any(destination.iterdir()):
        raise InputError(f"{destination} already holds other files. Move them, or choose another.")
    with new_folder(destination) as folder:
        extract(_download(url, checksum, folder.parent / "download"), folder)
        (folder / STAMP).write_text(checksum)
    return destination


def _download(url: str, checksum: str, folder: Path) -> Path:
    name = PurePosixPath(urlsplit(url).path).name or "archive"
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=TIMEOUT_SECONDS)
    cure = "Try again, or get the archive another way and give it as the data."
    try:
        return Path(pooch.retrieve(url, checksum, name, folder, downloader=downloader))
    except OSError as error:  # The errors of requests are among these.
        raise InputError(f"The download of {url} failed: {error}. {cure}") from error
    except ValueError as error:
        raise InputError(
            f"The file from {url} does not have the checksum {checksum}: it was cut off, damaged "
            f"or replaced, and has been deleted. {cure}"
        ) from error
