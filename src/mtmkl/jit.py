"""How hot loops are compiled.

Numba keys its disk cache by processor, so nodes of different kinds can share an install.
"""

import ast
import hashlib
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile with strict IEEE arithmetic: the same bits on every processor."""
    return _compile(function)


def compiled_fast(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile with reordered sums and fused multiply-adds; NaN and infinity keep their meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def _compile(function: Callable[..., Any], fastmath: set[str] | bool = False) -> Callable[..., Any]:
    # Numba watches only the function's own file, and names the cache's files after the function.
    function.__qualname__ += f"_{_version_of(function.__module__)}"
    loop = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    with suppress(RuntimeError):  # no folder can be written, so each process compiles for itself
        loop.enable_caching()
    return loop


@cache
def _version_of(module: str) -> str:
    """A hash of all that a module's loops can have inlined: its code, and what it imports."""
    modules = [module]
    for name in modules:  # the list grows
        modules += sorted(_imports_of(name).difference(modules))
    return hashlib.sha256(b"".join(map(_source_of, modules))).hexdigest()[:8]


@cache
def _imports_of(module: str) -> set[str]:
    """Those of our modules that it imports at its top. They are loaded by now."""
    return {
        submodule if (submodule := f"{node.module}.{alias.name}") in sys.modules else node.module
        for node in ast.parse(_source_of(module)).body
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("mtmkl")
        for alias in node.names
    }


@cache
def _source_of(module: str) -> bytes:
    return Path(inspect.getfile(sys.modules[module])).read_bytes()
