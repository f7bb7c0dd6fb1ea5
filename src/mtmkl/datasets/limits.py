"""How large an input may be. Past a limit, the refusal comes before the work."""

from pathlib import Path

from mtmkl.errors import InputError
from mtmkl.memory import memory_bytes

MAX_TEXT_BYTES = 1_000_000_000
MAX_TABLE_CELLS = 250_000_000
MAX_ARRAY_BYTES = 16_000_000_000
MAX_CLASSES = 10_000
MAX_ARCHIVE_BYTES = 200_000_000_000
MAX_ARCHIVE_MEMBERS = 2_000_000


def check_size(path: Path, size: int, unit: str) -> None:
    """Refuse a file past a fixed limit, or past what the memory holds with the copies we make."""
    limit, bytes_each = {
        "bytes of text": (MAX_TEXT_BYTES, 5),
        "cells": (MAX_TABLE_CELLS, 80),
        "bytes of arrays": (MAX_ARRAY_BYTES, 3),
    }[unit]
    memory = memory_bytes() if size > 1 << 20 else 1 << 30  # Asking is slower than a small file.
    if size > (limit := min(limit, memory // bytes_each)):
        raise InputError(
            f"{path} is past the limit of {limit:,} {unit} with {memory / 1e9:.1f} GB of memory. "
            "Use fewer rows or columns, several files, or more memory."
        )
