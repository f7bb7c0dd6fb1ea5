"""Solvers: functions on arrays."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that the solvers that need no numba start without it.
_HOME_OF = {"MKLSolution": "path", "mkl_path": "mkl", "mkl_paths": "mkl"}
__all__ = list(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)
