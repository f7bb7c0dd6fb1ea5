"""From kernel blocks and coefficients to scores. Every kernel model scores through here."""

from collections.abc import Iterable

import numpy as np


def combine_blocks(
    weights: np.ndarray,
    coefficients: np.ndarray,
    intercepts: np.ndarray,
    blocks: Iterable[np.ndarray],
) -> np.ndarray:
    """The scores (rows, k): Σ_j weights[j] · K_j · coefficients + intercepts.

    `weights` are (m,) for all k outputs, or (k, m). `coefficients` are (k, n), or (m, k, n) where
    each kernel has its own. Each (rows, n) block is used once and then dropped, so a generator
    needs memory for only one.
    """
    if weights.ndim == 1 and coefficients.ndim == 2:
        weights, blocks = np.ones(1), [_mixed(weights, blocks)]
    by_kernel = np.broadcast_to(weights, (len(intercepts), weights.shape[-1])).T
    scores = None
    for position, (own_weights, block) in enumerate(zip(by_kernel, blocks, strict=True)):
        if scores is None:
            scores = np.tile(intercepts.astype(np.float64), (len(block), 1))
        users = np.flatnonzero(own_weights)
        own = coefficients[position] if coefficients.ndim == 3 else coefficients
        # In the block's precision, so that NumPy makes no float64 copy of it.
        units = float32_units(own[users].T)
        products = block @ (own[users].T / units).astype(np.result_type(block, np.float32))
        scores[:, users] += products * (units * own_weights[users])
    assert scores is not None
    return scores


def float32_units(columns: np.ndarray) -> np.ndarray:
    """For each column a power of two, 1 for ordinary sizes, in which float32 can square it."""
    largest = np.fmax.reduce(abs(columns), axis=0, initial=0, dtype=np.float64)
    return np.ldexp(1.0, 32 * np.round(np.frexp(largest)[1] / 32).astype(int).clip(-31, 31))


def _mixed(weights: np.ndarray, blocks: Iterable[np.ndarray]) -> np.ndarray:
    """Adding up first takes one matrix product in place of m."""
    if isinstance(blocks, np.ndarray):
        return np.tensordot(weights.astype(blocks.dtype), blocks, axes=1)
    weighted = (weight * block for weight, block in zip(weights.tolist(), blocks, strict=True))
    total = next(weighted)
    for block in weighted:
        total += block
    return total
