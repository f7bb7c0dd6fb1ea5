"""How hot loops are compiled.

Numba keys its disk cache by processor, so nodes of different kinds can share an install.
"""

from collections.abc import Callable
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile with strict IEEE arithmetic: the same bits on every processor."""
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def compiled_fast(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile with reordered sums and fused multiply-adds; NaN and infinity keep their meaning."""
    relaxed = {"reassoc", "contract", "nsz", "arcp"}
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=relaxed)(function)
