"""Snakemake's own records of how each file was made, in its working folder."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

FINISHED, UNFINISHED = Path(".snakemake/metadata"), Path(".snakemake/incomplete")


class Metadata(NamedTuple):
    output: str
    file: Path
    facts: dict[str, Any]


def read_metadata(place: Path) -> Iterator[Metadata]:
    for file in place.rglob("*"):
        encoded = "".join(file.relative_to(place).parts).replace("@", "")  # a long name is split
        with suppress(OSError, ValueError):
            output = base64.urlsafe_b64decode(encoded).decode()
            yield Metadata(output, file, json.loads(file.read_bytes()))


def is_in_a_database() -> bool:
    """As after ``--persistence-backend db``."""
    return FINISHED.with_suffix(".db").exists()
