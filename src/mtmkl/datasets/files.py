"""Listing a folder without its litter, and reading a file as text, JSON or XML."""

import bz2
import gzip
import json
import lzma
import math
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from statistics import mode
from typing import Any
from xml.etree.ElementTree import Element

from charset_normalizer import from_bytes
from defusedxml import ElementTree

from mtmkl.datasets import limits
from mtmkl.datasets.images import LFS_POINTER, ONLY_A_POINTER, is_image
from mtmkl.datasets.marks import OUTPUT_MARK, is_gene_sets
from mtmkl.errors import InputError

DECOMPRESSORS: dict[str, Callable] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
SYSTEM_FILES = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}


def list_files(folder: Path, ancestors: tuple[Path, ...] = ()) -> list[Path]:
    """Every file below a folder, sorted. Links are followed, but never in a circle."""
    if len(ancestors) > limits.MAX_FOLDER_DEPTH:
        raise InputError(f"{folder} lies more than {limits.MAX_FOLDER_DEPTH} folders deep.")
    real, files = folder.resolve(), []
    try:
        if real in ancestors or (ancestors and (folder / OUTPUT_MARK).exists()):
            return []
        for path in folder.iterdir():
            if not path.name.startswith((".", "~$")) and path.name.casefold() not in SYSTEM_FILES:
                files += list_files(path, (*ancestors, real)) if path.is_dir() else [path]
    except OSError as error:
        raise InputError(f"{folder} cannot be read as a folder: {error.strerror}.") from error
    return sorted((file for file in files if not is_gene_sets(file.name)), key=Path.as_posix)


def find_images(folder: Path) -> list[Path]:
    return [path for path in list_files(folder) if is_image(path)]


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


@contextmanager
def parsing(path: Path, kind: str) -> Iterator[None]:
    """Name the file in whatever a library raises: each has its own types for a damaged one."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError):
        raise
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply.") from error
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"{path} cannot be read as {kind}: {cause}.") from error


def read_bytes(path: Path, most: int | None = None) -> bytearray:
    """A file's bytes, decompressed; with ``most``, only that many from its start."""
    with parsing(path, "a file"), DECOMPRESSORS.get(path.suffix.lower(), open)(path, "rb") as file:
        if most:
            return file.read(most)
        limits.check_size(path, path.stat().st_size, "bytes of text")
        content = bytearray()
        while block := file.read(1 << 20):
            content += block
            limits.check_size(path, len(content), "bytes of text")
    return content


def start_of(path: Path, most: int = 4096) -> str:
    """The ASCII in a file's first bytes, whatever its encoding: enough to tell its format."""
    if (start := read_bytes(path, most)).startswith(LFS_POINTER):
        raise InputError(f"{path} {ONLY_A_POINTER}.")
    return start.replace(b"\0", b"").replace(b"\r", b"\n").decode("ascii", "ignore")


def decode(path: Path, encoding: str | None, legacy: str = "cp1252") -> tuple[str, str]:
    """A file's text and its encoding: the stated one, or else Unicode, or else ``legacy``."""
    allowed = [encoding] if encoding else ["utf_8", "utf_16", "utf_32", legacy]
    # Guessing from how tidy the text looks is switched off: labels are too short for it.
    match = from_bytes(read_bytes(path), 1, 1, threshold=math.inf, cp_isolation=allowed).best()
    if match is None:
        raise InputError(f"{path} is not sound text. Save it as UTF-8, or give --encoding.")
    text = str(match)
    return re.sub(r"\r+\n|\r", "\n", text) if "\r" in text else text, match.encoding


def read_text(path: Path, encoding: str | None = None) -> str:
    return decode(path, encoding)[0]


def load_json(path: Path, encoding: str | None = None) -> Any:
    """The value in a JSON file, or the list of values in a JSON Lines file."""
    text = read_text(path, encoding)
    if kind_of(path) == ".jsonl":
        text = "[" + ",\n".join(line for line in text.split("\n") if line.strip()) + "]"
    with parsing(path, "JSON"):
        return json.loads(text, object_pairs_hook=_with_distinct_keys)


def _with_distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """`json` would keep a repeated key's last value, and drop the others in silence."""
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError(f"the key {mode(key for key, _ in pairs)!r} occurs twice in one object")
    return record


def read_xml(path: Path, encoding: str | None = None) -> Element:
    """The root of an XML file, with no namespaces in its tags."""
    declared = re.match(r"\s*<\?xml[^>]*encoding=.(?!utf)([-\w]+)", start_of(path).lower())
    # Labelling tools on Chinese Windows write GB 18030, and declare a subset of it or nothing.
    stated = declared and re.sub("^gb.*", "gb18030", declared[1])
    text = decode(path, encoding or stated, legacy="gb18030")[0]
    if "<!ENTITY" in text:
        raise InputError(f"{path} declares XML entities, which are never expanded.")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is not well-formed XML: {error}.") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root
