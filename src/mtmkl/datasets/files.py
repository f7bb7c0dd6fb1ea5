"""Listing a folder without its litter, and reading a file as text."""

import bz2
import gzip
import json
import lzma
import os
import re
import zlib
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

from bs4.dammit import EncodingDetector, UnicodeDammit

from mtmkl.datasets import limits
from mtmkl.datasets.marks import OUTPUT_MARK
from mtmkl.errors import InputError

LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}
DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".xz": lzma.open,
    ".bz2": bz2.open,
}
READ_ERRORS = (OSError, EOFError, lzma.LZMAError, zlib.error)


def is_litter(name: str) -> bool:
    """Whether a file or folder is one that systems and editors leave behind."""
    return name.startswith((".", "~$")) or name.casefold() in LITTER


def list_files(folder: Path) -> list[Path]:
    """Every file below a folder, sorted. Links are followed, but never in a circle."""
    return sorted(_walk(folder, ()), key=Path.as_posix)


def _walk(folder: Path, ancestors: tuple[Path, ...]) -> list[Path]:
    if len(ancestors) > limits.MAX_FOLDER_DEPTH:
        raise InputError(f"{folder} lies more than {limits.MAX_FOLDER_DEPTH} folders deep.")
    real = folder.resolve()
    if real in ancestors:
        return []
    try:
        entries = [entry for entry in os.scandir(folder) if not is_litter(entry.name)]
    except OSError as error:
        raise InputError(f"{folder} cannot be listed: {error.strerror}.") from error
    if ancestors and (folder / OUTPUT_MARK).exists():
        return []
    files = []
    for entry in entries:
        path = folder / entry.name
        files += _walk(path, (*ancestors, real)) if path.is_dir() else [path]
    return files


def plain_name(path: PurePath) -> PurePath:
    """A file's name without its compression suffix: 'a.csv' for 'a.csv.xz'."""
    return PurePath(path.stem if path.suffix.lower() in DECOMPRESSORS else path.name)


def kind_of(path: PurePath) -> str:
    """The lower-case suffix that says what a file holds: '.csv' for 'a.CSV.xz'."""
    return plain_name(path).suffix.lower()


def natural_order(name: str) -> tuple[list[Any], str]:
    """A sort key that ignores case and puts 2 before 10."""
    pieces = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], name


def read_text(path: Path, encoding: str | None = None, legacy: str = "windows-1252") -> str:
    return read_text_and_encoding(path, encoding, legacy)[0]


def read_text_and_encoding(
    path: Path, encoding: str | None = None, legacy: str = "windows-1252"
) -> tuple[str, str]:
    """A file's text: as stated, else as the file itself says, else UTF-8, else ``legacy``."""
    content = _read_bytes(path)
    if not content:
        return "", "utf-8"  # The decoder logs a complaint about no bytes at all.
    declared = EncodingDetector.find_declared_encoding(content)
    decoded = UnicodeDammit(
        content,
        known_definite_encodings=[encoding] if encoding else [],
        user_encodings=[declared or "utf-8", "utf-8", legacy],
    )
    if decoded.unicode_markup and decoded.contains_replacement_characters:
        raise InputError(f"{path} is not sound text. Save it as UTF-8, or give --encoding.")
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


def _read_bytes(path: Path) -> bytes:
    too_large = InputError(f"{path} is past the limit of {limits.MAX_TEXT_BYTES:,} bytes of text.")
    try:
        if path.stat().st_size > limits.MAX_TEXT_BYTES:
            raise too_large
        content = bytearray()
        with DECOMPRESSORS.get(path.suffix.lower(), open)(path, "rb") as stream:
            while block := stream.read(1 << 20):
                content += block
                if len(content) > limits.MAX_TEXT_BYTES:
                    raise too_large
    except READ_ERRORS as error:
        raise InputError(f"{path} cannot be read: {error}.") from error
    return bytes(content)


def read_json(path: Path, encoding: str | None = None) -> Any:
    """The value in a JSON file, or the list of values in a JSON Lines file."""
    text = read_text(path, encoding)
    try:
        if kind_of(path) == ".jsonl":
            text = "[" + ",\n".join(line for line in text.split("\n") if line.strip()) + "]"
        return json.loads(text)
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply to be a label file.") from error
