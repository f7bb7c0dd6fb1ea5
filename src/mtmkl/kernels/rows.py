"""How compiled code reaches the rows of a kernel: by address.

So any list of arrays, read-only or memory-mapped, is used where it lies, and needs just one
compilation for each float type. The caller keeps the arrays alive.
"""

from typing import Any

import numpy as np
from numba import carray, types
from numba.extending import intrinsic

from mtmkl.jit import compiled_fast


@intrinsic
def _pointer(_typing_context: Any, address: Any, like: Any) -> Any:
    pointer = types.CPointer(like.dtype)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(pointer))

    return pointer(types.int64, like), generate


@compiled_fast
def row_at(address: int, like: np.ndarray) -> np.ndarray:
    """The row at `address`, with the length and type of `like`."""
    return carray(_pointer(address, like), like.size)  # type: ignore[call-arg]


def with_contiguous_rows(kernel: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The kernel in a layout that `row_at` can read; a copy only if there is no other way."""
    # A kernel is its own transpose, so Fortran order needs no copy either.
    for view in (kernel, kernel.T):
        if view.dtype == dtype and view.strides[1] == view.itemsize and view.flags.aligned:
            return view
    return np.array(kernel, dtype=dtype, order="C")
