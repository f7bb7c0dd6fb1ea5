"""Downloading and unpacking archives: whole or not at all, and never outside their folder."""

import hashlib
import re
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath
from urllib.parse import urlsplit

import pooch

from mtmkl.datasets import limits
from mtmkl.datasets.files import list_files, parsing
from mtmkl.datasets.images import is_image
from mtmkl.errors import InputError

ARCHIVE_NAME = re.compile(r"\.(zip|tgz|tbz2|txz|tar(\.(gz|bz2|xz))?)$", re.IGNORECASE)
STAMP = ".checksum"
TIMEOUT_SECONDS = 60


def is_archive(path: Path) -> bool:
    return bool(ARCHIVE_NAME.search(path.name)) and path.is_file()


def contents(path: Path, unpack_to: str | None) -> Path:
    """The path itself; or an archive's folder, unpacked once into ``unpack_to`` or the cache."""
    if not is_archive(path):
        return path
    status = path.stat()
    identity = ascii((path.resolve(), status.st_size, status.st_mtime_ns))
    digest = hashlib.sha256(identity.encode()).hexdigest()[:12]
    parent = Path(unpack_to) if unpack_to else pooch.os_cache("mtmkl") / "unpacked"
    destination = parent / f"{ARCHIVE_NAME.sub('', path.name)}-{digest}"
    if not destination.is_dir():
        with new_folder(destination) as folder:
            extract(path, folder)
    return destination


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


@contextmanager
def new_folder(destination: Path) -> Iterator[Path]:
    """A folder to fill, which takes the name ``destination`` only if all goes well."""
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=destination.parent) as scratch:
            folder = Path(scratch) / "contents"
            folder.mkdir()
            yield folder
            folder.rename(destination)
    except OSError as error:
        raise InputError(f"{destination} cannot be written: {error.strerror}.") from error


def extract(archive: Path, folder: Path, is_outer: bool = True) -> None:
    """Unpack an archive, and the archives that it merely wraps, as Caltech-101's does."""
    with parsing(archive, "an archive; it is damaged or not safe"):
        (_extract_zip if archive.suffix.lower() == ".zip" else _extract_tar)(archive, folder)
    files = list_files(folder) if is_outer else []
    for inner in [] if any(map(is_image, files)) else list(filter(is_archive, files)):
        extract(inner, inner.parent, is_outer=False)
        inner.unlink()


def _extract_zip(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as opened:
        members = opened.infolist()
        total = sum(member.file_size for member in members)
        for member in members:
            member.filename = member.filename.replace("\\", "/")  # As Windows PowerShell writes.
            _check_member(archive, member.filename, len(members), total)
        opened.extractall(folder, members)


def _extract_tar(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as opened:
        total = 0
        for count, member in enumerate(opened, start=1):
            total += member.size
            _check_member(archive, member.name, count, total)
            opened.extract(member, folder, filter="data")
        # tarfile takes a cut or a damaged header for the end. A true end is followed by zeros,
        # and reading them makes the decompressor test its checksum.
        rest = opened.fileobj.read(1 << 26)
        if not rest or rest.strip(b"\0"):
            raise tarfile.ReadError("it ends too early, or a file's header is damaged")


def _check_member(archive: Path, name: str, count: int, total_bytes: int) -> None:
    path = PureWindowsPath(name)  # Understands both kinds of slash.
    if path.root or ".." in path.parts:
        raise InputError(f"{archive} is not safe to unpack: the path {name!r} leaves its folder.")
    if len(path.parts) > limits.MAX_FOLDER_DEPTH:
        raise InputError(f"{archive} nests more than {limits.MAX_FOLDER_DEPTH} folders deep.")
    if count > limits.MAX_ARCHIVE_MEMBERS or total_bytes > limits.MAX_ARCHIVE_BYTES:
        raise InputError(
            f"{archive} is past the limit of {limits.MAX_ARCHIVE_MEMBERS:,} files or "
            f"{limits.MAX_ARCHIVE_BYTES:,} bytes. Unpack it yourself and give the folder."
        )
