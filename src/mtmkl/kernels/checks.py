"""Refusing matrices that are not kernels, at the cost of reading each once."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy.linalg import lapack

from mtmkl.errors import InputError
from mtmkl.jit import compiled_fast
from mtmkl.kernels.rows import row_at, with_contiguous_rows

# Larger kernels have their eigenvalues tested on a subsample of rows. The solvers also refuse any
# negative norm that they meet.
_TESTED_WHOLE = 400
_SAMPLED_RUNS, _RUN = 8, 16
_LARGEST = 1e32  # sums of a kernel's entries are taken in float32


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
    kernel = with_contiguous_rows(kernel, kernel.dtype)
    diagonal = kernel.diagonal().copy()
    # For a random v, K v and Kᵀ v are equal only if K is symmetric, and finite only if K is.
    vector = _probe_vector(len(kernel)).astype(kernel.dtype)
    ceiling = diagonal.max() + abs(diagonal).max() / 100
    from_right, from_left, excess = _probe(kernel.ctypes.data, kernel.strides[0], vector, ceiling)
    if not np.isfinite(from_right).all():
        check_finite(kernel, name)
        raise InputError(f"{name} has values too large to add up. Scale it down.")
    size = max(abs(diagonal).max(), abs(from_right).max() / len(kernel))
    if size and not 1 / _LARGEST < size < _LARGEST:
        raise InputError(
            f"{name} has values of about {size:.0e}, beyond float32. Divide it by that."
        )
    mismatch = abs(from_right - from_left)
    if mismatch.max() > 1e-5 * np.sqrt(len(kernel)) * size:
        _check_symmetric_row(kernel, int(mismatch.argmax()), 1e-4 * size, name)
    _check_definite(kernel, diagonal, size, name)
    if excess > 0:  # an entry clearly tops the whole diagonal
        raise _not_definite(name)


@lru_cache(maxsize=4)
def _probe_vector(size: int) -> np.ndarray:
    vector = np.random.default_rng(0).uniform(0.5, 1.5, size)
    vector[::2] *= -1
    return vector


@compiled_fast
def _probe(
    address: int, stride: int, vector: np.ndarray, ceiling: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """K v, Kᵀ v, and the entries' excess over the ceiling, in half the time of NumPy's 3 passes.

    It reads four rows at a time, to keep up with the memory. The last row pads the last block.
    """
    from_right, from_left = np.empty_like(vector), np.zeros_like(vector)
    last, zero = vector.size - 1, vector[0] - vector[0]
    excess = zero
    for at0 in range(0, vector.size, 4):
        at1, at2, at3 = min(at0 + 1, last), min(at0 + 2, last), min(at0 + 3, last)
        row0, factor0 = row_at(address + at0 * stride, vector), vector[at0]
        row1, factor1 = row_at(address + at1 * stride, vector), vector[at1] if at1 > at0 else zero
        row2, factor2 = row_at(address + at2 * stride, vector), vector[at2] if at2 > at1 else zero
        row3, factor3 = row_at(address + at3 * stride, vector), vector[at3] if at3 > at2 else zero
        sum0 = sum1 = sum2 = sum3 = zero
        for at in range(vector.size):
            entry0, entry1, entry2, entry3 = row0[at], row1[at], row2[at], row3[at]
            excess += max(max(max(entry0, entry1), max(entry2, entry3)) - ceiling, zero)
            sum0 += entry0 * vector[at]
            sum1 += entry1 * vector[at]
            sum2 += entry2 * vector[at]
            sum3 += entry3 * vector[at]
            from_left[at] += (
                factor0 * entry0 + factor1 * entry1 + factor2 * entry2 + factor3 * entry3
            )
        from_right[at0], from_right[at1], from_right[at2], from_right[at3] = sum0, sum1, sum2, sum3
    return from_right, from_left, excess


def _check_symmetric_row(kernel: np.ndarray, row: int, allowance: float, name: str) -> None:
    column = int(abs(kernel[row] - kernel[:, row]).argmax())
    if abs(kernel[row, column] - kernel[column, row]) > allowance:
        raise InputError(
            f"{name} is not symmetric: [{row}, {column}] is {kernel[row, column]:.6g} but "
            f"[{column}, {row}] is {kernel[column, row]:.6g}. Its rows and columns must be the "
            "same training samples, in the same order."
        )


def _check_definite(kernel: np.ndarray, diagonal: np.ndarray, size: float, name: str) -> None:
    if size == 0:
        return
    entries = _subsample(kernel)
    if abs(diagonal).max() <= 1e-3 * entries.max() and entries.min() >= -1e-3 * size:
        raise InputError(
            f"{name} has a zero diagonal, so it looks like a distance matrix and is not positive "
            "semi-definite. Turn distances D into a kernel first, as with exp(-D / D.mean())."
        )
    if diagonal.min() < min(0.0, entries.min()) - 1e-3 * size:
        raise _not_definite(name)
    slack = _rounding(entries, size) * np.sqrt(len(entries))
    # The coefficients of a model add up to 0, so a constant added to every entry changes nothing.
    entries -= entries.mean(axis=0)
    entries -= entries.mean(axis=1, keepdims=True)
    entries[np.diag_indices(len(entries))] += slack
    if lapack.dpotrf(entries.T, overwrite_a=True)[1]:
        raise _not_definite(name)


def check_eigenvalue(kernel: np.ndarray, eigenvalue: float, name: str) -> None:
    """Refuse a kernel known to have an eigenvalue this low, unless rounding can explain it."""
    entries = _subsample(kernel)
    if eigenvalue < -_rounding(entries, abs(entries).max()) * np.sqrt(len(kernel)):
        raise _not_definite(name)


def _subsample(kernel: np.ndarray) -> np.ndarray:
    if len(kernel) <= _TESTED_WHOLE:
        return kernel.astype(np.float64)
    # Runs of neighbours share cache lines; the runs are spread over the whole matrix.
    spacing = len(kernel) // _SAMPLED_RUNS
    covered = kernel[: _SAMPLED_RUNS * spacing, : _SAMPLED_RUNS * spacing]
    runs = covered.reshape(_SAMPLED_RUNS, spacing, _SAMPLED_RUNS, spacing)[:, :_RUN, :, :_RUN]
    return runs.astype(np.float64).reshape(_SAMPLED_RUNS * _RUN, -1)


def _rounding(entries: np.ndarray, size: float) -> float:
    """The error we allow an entry: three digits, or one unit if all are whole and not tiny."""
    is_whole = size >= 10 and (entries == entries.round()).all()
    return max(1e-3 * size, 1.0 if is_whole else 0.0)


def _not_definite(name: str) -> InputError:
    return InputError(
        f"{name} is not positive semi-definite (PSD), so it is not a kernel. "
        "Set its negative eigenvalues to zero, or use another similarity."
    )
