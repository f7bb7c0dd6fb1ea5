"""X as precomputed kernels: a list, a dict, or one array with the kernels last."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from mtmkl.datasets.join.frames import aligned, row_ids
from mtmkl.errors import InputError
from mtmkl.kernels.checks import as_float_matrix, check_finite
from mtmkl.kernels.missing_rows import MissingRows
from mtmkl.memory import memory_bytes

FLOATS = [np.float64, np.float32]


def training_kernels(X: Any, names: Sequence[str] | None) -> tuple[list[Any], list[str]]:
    """The square kernels of X, and their names."""
    if isinstance(X, Mapping):
        return list(X.values()), [str(name) for name in X]
    kernels = _as_list(X)
    if isinstance(kernels, np.ndarray):
        if kernels.shape[0] != kernels.shape[1]:
            raise InputError(
                f"X has shape {kernels.shape}; expected (n, n, m), with the kernels last. "
                "Pass an (m, n, n) array as list(X), or as np.moveaxis(X, 0, -1). "
                "CalibratedClassifierCV cuts kernels correctly only with ensemble=False."
            )
        kernels = list(_kernels_first(kernels))
    if len(kernels) == 1 and len(set(np.shape(kernels[0]))) > 1:
        check_finite(as_float_matrix(kernels[0], "X"), "X")
        raise InputError(
            f"X has shape {np.shape(kernels[0])}; expected square kernels (n, n), as a list or as "
            "one array (n, n, m). If X holds features, name their columns with `views`."
        )
    if names is None:
        return kernels, [f"kernel_{at}" for at in range(len(kernels))]
    if len(names) != len(kernels):
        raise InputError(f"kernel_names has {len(names)} names; X holds {len(kernels)} kernels.")
    return kernels, [str(name) for name in names]


def new_blocks(
    X: Any,
    names: list[str],
    size: int,
    ids: pd.Index | None,
    estimator: str,
    missing_rows: Sequence[MissingRows] = (),
) -> list[np.ndarray]:
    """The (rows, size) kernels of X, in the order of ``names`` and of the training ``ids``."""
    expected = (
        f"expected {len(names)} kernels of shape (rows, {size}), or one array "
        f"(rows, {size}, {len(names)}): new rows against the training rows"
    )
    rows = row_ids(X)
    if isinstance(X, Mapping):
        by_name = {str(name): block for name, block in X.items()}
        if set(by_name) != set(names):
            raise InputError(f"X has the kernels {list(by_name)}; expected {names}.")
        X = [by_name[name] for name in names]
    blocks = _as_list(X)
    if isinstance(blocks, np.ndarray):
        if blocks.shape[1:] != (size, len(names)):
            raise InputError(f"X has shape {blocks.shape}; {expected}.")
        blocks = list(_kernels_first(blocks))
    if len(blocks) != len(names):
        raise InputError(f"X holds {len(blocks)} kernels; {expected}.")
    for at, name in enumerate(f"Kernel {name!r}" for name in names):
        blocks[at] = block = as_float_matrix(aligned(blocks[at], name, rows, ids), name)
        if missing_rows:
            blocks[at] = block = missing_rows[at].filled(block)
        check_finite(block, name)
        if block.shape[1] != size:
            raise InputError(
                f"X has {block.shape[1]} features, but {estimator} is expecting {size} features "
                f"as input. {name} has shape {block.shape}; {expected}."
            )
        if len(block) != len(blocks[0]):
            raise InputError(f"{name} has shape {block.shape}; expected {blocks[0].shape}.")
    return blocks


def refuse_if_too_large(n_bytes: int, what: str, cure: str) -> None:
    if n_bytes > memory_bytes():
        raise InputError(
            f"{what} need about {n_bytes / 1e9:,.1f} GB of memory, and there are "
            f"{memory_bytes() / 1e9:,.1f} GB. {cure}"
        )


def _as_list(X: Any) -> list[Any] | np.ndarray:
    """X as a list of matrices, or else as one array (rows, n, m)."""
    if isinstance(X, list | tuple) and (not X or _is_matrix(X[0])):
        return list(X)
    if isinstance(X, pd.DataFrame) and X.size:
        return [X]
    if getattr(X, "ndim", None) == 3:
        return np.asarray(X)
    return [check_array(X, dtype=FLOATS, ensure_all_finite=False)]


def _is_matrix(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and np.ndim(value[0]) == 1
    return getattr(value, "ndim", None) == 2


def _kernels_first(array: np.ndarray) -> np.ndarray:
    """(rows, n, m) as (m, rows, n) with contiguous rows; a copy only if they are not."""
    moved = np.moveaxis(array, 2, 0)
    if array.itemsize in array.strides[:2]:
        return moved
    refuse_if_too_large(
        2 * array.nbytes,
        f"X of shape {array.shape} and its copy with the kernels first",
        "Pass the kernels as a list, which is not copied.",
    )
    copy = np.empty(moved.shape, array.dtype)
    # A row at a time stays in the cache, which is several times faster than one strided copy.
    for row in range(len(array)):
        copy[:, row] = moved[:, row]
    return copy
