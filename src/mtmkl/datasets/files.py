"""Reading a file as text, JSON or XML."""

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
from typing import Any
from xml.etree.ElementTree import Element

from charset_normalizer import from_bytes
from defusedxml import ElementTree

from mtmkl.datasets import limits
from mtmkl.errors import InputError

DECOMPRESSORS: dict[str, Callable] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}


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
    return (
        read_bytes(path, most).replace(b"\0", b"").replace(b"\r", b"\n").decode("ascii", "ignore")
    )


def decode(path: Path, encoding: str | None, legacy: str = "cp1252") -> tuple[str, str]:
    """A file's text and its encoding: the stated one, or else Unicode, or else ``legacy``."""
    allowed = [encoding] if encoding else ["utf_8", "utf_16", "utf_32", legacy]
    # Guessing from how tidy the text looks is switched off: labels are too short for it.
    match = from_bytes(read_bytes(path), 1, 1, threshold=math.inf, cp_isolation=allowed).best()
    if match is None:
        raise InputError(f"{path} is not sound text. Save it as UTF-8, or give --encoding.")
    return str(match).replace("\r\n", "\n").replace("\r", "\n"), match.encoding


def read_text(path: Path, encoding: str | None = None) -> str:
    return decode(path, encoding)[0]


def read_json(path: Path, encoding: str | None = None) -> Any:
    """The value in a JSON file, or the list of values in a JSON Lines file."""
    text = read_text(path, encoding)
    if kind_of(path) == ".jsonl":
        text = "[" + ",\n".join(line for line in text.split("\n") if line.strip()) + "]"
    with parsing(path, "JSON"):
        return json.loads(text)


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
