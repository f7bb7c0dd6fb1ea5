"""Refusing matrices that are not kernels, at the cost of reading each once."""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from mtmkl.errors import InputError

# Definiteness is tested on this many rows. The solvers also refuse any negative norm they meet.
_SAMPLED_ROWS = 160
_BLOCK_BYTES = 2**18


def as_float_matrix(matrix: Any, name: str) -> np.ndarray:
    """A 2-D float32 or float64 array; the caller's own memory where it is one already."""
    if hasattr(matrix, "toarray"):
        raise InputError(f"{name} is sparse. Pass a dense array, as from its .toarray().")
    try:
        array = np.asarray(matrix)
        if array.dtype not in (np.float32, np.float64) and array.dtype.kind != "c":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not a matrix of numbers: {error}") from None
    if array.dtype.kind == "c":
        raise InputError(f"Complex data not supported: {name} must be real.")
    if array.ndim != 2:
        raise InputError(f"{name} has shape {array.shape}; expected a matrix.")
    return array


def check_finite(matrix: np.ndarray, name: str) -> None:
    """Refuse NaN and infinity, and say where the first is."""
    if matrix.size and not np.isfinite([matrix.min(), matrix.max()]).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise InputError(f"{name} holds NaN or infinity, first at row {row}, column {column}.")


def check_kernel(kernel: np.ndarray, name: str) -> None:
    """Refuse a square matrix that is not finite, not symmetric, or clearly not PSD."""
    from_right, from_left = _probe(kernel)
    if not np.isfinite(from_right).all():
        check_finite(kernel, name)
        raise InputError(f"{name} has values too large to add up. Scale it down.")
    size = max(abs(kernel.diagonal()).max(), abs(from_right).max() / len(kernel))
    mismatch = abs(from_right - from_left)
    if mismatch.max() > 1e-5 * np.sqrt(len(kernel)) * size:
        _check_symmetric_row(kernel, int(mismatch.argmax()), 1e-4 * size, name)
    _check_definite(kernel, size, name)


def _probe(kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """K v and Kᵀ v for a fixed random v, a cache-sized block at a time."""
    vector = np.random.default_rng(0).uniform(0.5, 1.5, len(kernel)).astype(kernel.dtype)
    vector[::2] *= -1
    from_right, from_left = np.empty_like(vector), np.zeros_like(vector)
    height = max(8, _BLOCK_BYTES // kernel[0].nbytes)
    with np.errstate(all="ignore"):
        for start in range(0, len(kernel), height):
            rows = slice(start, start + height)
            from_right[rows] = kernel[rows] @ vector
            from_left += vector[rows] @ kernel[rows]
    return from_right, from_left


def _check_symmetric_row(kernel: np.ndarray, row: int, allowance: float, name: str) -> None:
    column = int(abs(kernel[row] - kernel[:, row]).argmax())
    if abs(kernel[row, column] - kernel[column, row]) > allowance:
        raise InputError(
            f"{name} is not symmetric: [{row}, {column}] is {kernel[row, column]:.6g} but "
            f"[{column}, {row}] is {kernel[column, row]:.6g}. Its rows and columns must be the "
            "same training samples, in the same order."
        )


def _check_definite(kernel: np.ndarray, size: float, name: str) -> None:
    if size == 0:
        return
    diagonal = kernel.diagonal()
    rows = np.linspace(0, len(kernel) - 1, min(len(kernel), _SAMPLED_ROWS)).astype(int)
    sample = kernel[np.ix_(rows, rows)].astype(np.float64) / size
    if abs(diagonal).max() <= 1e-3 * size * sample.max() and sample.min() >= -1e-3:
        raise InputError(
            f"{name} has a zero diagonal, so it looks like a distance matrix and is not positive "
            "semi-definite. Turn distances D into a kernel first, as with exp(-D / D.mean())."
        )
    # Entries rounded to three decimals still pass.
    sample[np.diag_indices(len(rows))] += 1e-3 * np.sqrt(len(rows))
    if diagonal.min() < -1e-3 * size or lapack.dpotrf(sample.T, overwrite_a=True)[1]:
        raise not_definite(name)


def not_definite(name: str) -> InputError:
    """The error for a matrix with a clearly negative eigenvalue."""
    return InputError(
        f"{name} is not positive semi-definite (PSD), so it is not a kernel. "
        "Set its negative eigenvalues to zero, or use another similarity."
    )
