"""How hot loops are compiled.

Numba keys its disk cache by processor, so nodes of different kinds can share an install.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from typing import Any

import numba

from mtmkl.sources import sources_of


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile with strict IEEE arithmetic: the same bits on every processor."""
    return _compile(function)


def compiled_fast(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile with reordered sums and fused multiply-adds; NaN and infinity keep their meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def _compile(function: Callable[..., Any], fastmath: set[str] | bool = False) -> Callable[..., Any]:
    # Numba watches only the function's own file, and names the cache's files after the function.
    function.__qualname__ += f"_{_version_of(function.__module__)}"
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=fastmath)(function)


@cache
def _version_of(module: str) -> str:
    """A hash of all the code and constants that the module's loops can have inlined."""
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources_of(module))).hexdigest()[
        :8
    ]
