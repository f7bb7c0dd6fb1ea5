"""How large an input may be. Past a limit, the refusal comes before the work."""

from functools import cache
from pathlib import Path

from mtmkl import memory
from mtmkl.errors import InputError

MAX_TEXT_BYTES = 1_000_000_000
MAX_TABLE_CELLS = 250_000_000
MAX_ARRAY_BYTES = 16_000_000_000
MAX_CLASSES = 10_000
MAX_FOLDER_DEPTH = 32
MAX_ARCHIVE_BYTES = 200_000_000_000
MAX_ARCHIVE_MEMBERS = 2_000_000
memory_bytes = cache(memory.memory_bytes)


def check_size(path: Path, size: int, unit: str) -> None:
    """Refuse a file past a fixed limit, or past what the memory holds with the copies we make."""
    limit, bytes_each = {
        "bytes of text": (MAX_TEXT_BYTES, 5),
        "cells": (MAX_TABLE_CELLS, 80),
        "bytes of arrays": (MAX_ARRAY_BYTES, 3),
    }[unit]
    if size > (limit := min(limit, memory_bytes() // bytes_each)):
        cause = f"the limit of {limit:,} {unit} with {memory_bytes() / 1e9:.1f} GB of memory"
        raise InputError(f"{path} is past {cause}. Use less of it, several files, or more memory.")
