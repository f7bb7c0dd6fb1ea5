"""Where the automatic method's matrix work runs: in NumPy, or through torch on a GPU.

An algorithm is written once, with what both libraries spell alike in `Device.xp`. The methods here
are the rest: the copies to and fro, and what BLAS and LAPACK do in place. Arrays on a device last
for one fit, and no model holds any.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve, get_blas_funcs, get_lapack_funcs

from mtmkl.errors import InputError
from mtmkl.extras import resolve_device
from mtmkl.memory import memory_bytes

Array = Any
"""NumPy's, or a tensor."""
_ROWS_AT_ONCE = 256
_PANEL = 1024  # columns; enough for matrix products to keep a GPU busy
_INDEFINITE = "The kernel is not positive semidefinite."


class Device:
    """NumPy and SciPy."""

    xp: Any = np
    name = "cpu"

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Surrounds all work on the device."""
        yield

    def free_bytes(self) -> int:
        return memory_bytes()

    def put(self, array: Array, dtype: Any = None) -> Array:
        """The array on this device; itself, if it is there and of that type."""
        return np.asarray(array, dtype)

    def get(self, array: Array) -> np.ndarray:
        return array

    def zeros(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return self.xp.zeros(shape, dtype=dtype, device=self.name)

    def columns(self, matrix: Array, at: Array) -> Array:
        return matrix.take(at, axis=1)

    def times_triangle(self, rows: Array, lower: Array) -> Array:
        """rows · lowerᵀ, in float32. It may overwrite the rows."""
        return blas.strmm(1, lower.T, rows.T, trans_a=1, overwrite_b=1).T if rows.size else rows

    def add_moments(self, gram: Array, products: Array, X: Array, Y: Array) -> None:
        """XᵀX to at least the lower triangle of `gram`, and XᵀY to `products`."""
        blas.ssyrk(1, X.T, 1, gram.T, overwrite_c=True)
        # NumPy has a BLAS of its own, whose idle threads would spin against SciPy's.
        products += blas.sgemm(1, X.T, Y)

    def subtract_outer(self, matrix: Array, left: Array, right: Array) -> Array:
        """It overwrites the matrix."""
        return get_blas_funcs("ger", (matrix,))(-1, right, left, a=matrix.T, overwrite_a=True).T

    def solve(self, system: Array, sides: Array) -> Array:
        """By Cholesky, which may overwrite the system."""
        factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
        return cho_solve(factor, sides, check_finite=False)

    def invert(self, system: Array) -> Array:
        """By Cholesky, from the lower triangle in C order, with no second (n, n) array."""
        factorise, invert = get_lapack_funcs(("potrf", "potri"), (system,))
        # The transpose is in Fortran's order, which LAPACK overwrites without a copy.
        factor, failed = factorise(system.T, overwrite_a=True, clean=False)
        if failed:
            raise np.linalg.LinAlgError(_INDEFINITE)
        matrix = invert(factor, overwrite_c=True)[0].T
        for first in range(0, len(matrix), _ROWS_AT_ONCE):  # LAPACK fills only the lower triangle
            rows = slice(first, first + _ROWS_AT_ONCE)
            square = matrix[rows, rows]
            square[:] = np.where(np.tri(len(square), dtype=bool), square, square.T)
            matrix[rows, rows.stop :] = matrix[rows.stop :, rows].T
        return matrix


class TorchDevice(Device):
    def __init__(self, name: str) -> None:
        import torch

        self.xp, self.name = torch, name

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Whatever the caller has allowed: TF32 keeps 10 bits, too few to whiten a kernel."""
        torch = self.xp
        backend = (torch.backends.cuda if self.name == "cuda" else torch.backends.mkldnn).matmul
        precision, backend.fp32_precision = backend.fp32_precision, "ieee"
        try:
            with torch.autocast(self.name, enabled=False):
                yield
        except torch.OutOfMemoryError as error:
            raise InputError(
                "The GPU ran out of memory. Set or lower landmarks, or use the device 'cpu'."
            ) from error
        finally:
            backend.fp32_precision = precision

    def free_bytes(self) -> int:
        if self.name != "cuda":
            return super().free_bytes()
        self.xp.cuda.empty_cache()
        return self.xp.cuda.mem_get_info()[0]

    def put(self, array: Array, dtype: Any = None) -> Array:
        if isinstance(array, np.ndarray):
            array = self.xp.tensor(np.ascontiguousarray(array), device=self.name)
        return array.to(dtype or array.dtype)

    def get(self, array: Array) -> np.ndarray:
        return array.cpu().numpy()

    def columns(self, matrix: Array, at: Array) -> Array:
        return matrix[:, at]

    def times_triangle(self, rows: Array, lower: Array) -> Array:
        return rows @ lower.T

    def add_moments(self, gram: Array, products: Array, X: Array, Y: Array) -> None:
        gram.addmm_(X.T, X)
        products += X.T @ Y

    def subtract_outer(self, matrix: Array, left: Array, right: Array) -> Array:
        return matrix.addr_(left, right, alpha=-1)

    def solve(self, system: Array, sides: Array) -> Array:
        return self.xp.cholesky_solve(sides, self._factor(system))

    def invert(self, system: Array) -> Array:
        """In panels, since torch's own inverse would hold two more (n, n) arrays."""
        solve = self.xp.linalg.solve_triangular
        starts = range(0, len(system), _PANEL)
        panels = [(slice(at), slice(at, at + _PANEL), slice(at + _PANEL, None)) for at in starts]
        for done, own, rest in panels:  # left-looking Cholesky
            system[own.start :, own] -= system[own.start :, done] @ system[own, done].T
            system[own, own] = factor = self._factor(system[own, own])
            system[rest, own] = solve(factor.T, system[rest, own], upper=True, left=False)
        for _, own, rest in reversed(panels):  # the inverse grows from the last corner
            slopes = solve(system[own, own], system[rest, own], upper=False, left=False)
            below = -(system[rest, rest] @ slopes)
            corner = self.xp.cholesky_inverse(system[own, own]) - slopes.T @ below
            system[own, own] = (corner + corner.T) / 2
            system[rest, own], system[own, rest] = below, below.T
        return system

    def _factor(self, system: Array) -> Array:
        factor, failed = self.xp.linalg.cholesky_ex(system)
        if failed:
            raise np.linalg.LinAlgError(_INDEFINITE)
        return factor


CPU = Device()


def device_named(wanted: str) -> Device:
    name = resolve_device(wanted)
    return CPU if name == "cpu" else TorchDevice(name.removeprefix("torch:"))


def device_of(array: Array) -> Device:
    return CPU if isinstance(array, np.ndarray) else TorchDevice(array.device.type)
