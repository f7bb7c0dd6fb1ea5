"""Scaling a kernel to unit variance in feature space."""

import numpy as np


def feature_space_variance(kernel: np.ndarray, sample_weight: np.ndarray | None = None) -> float:
    """The mean squared distance of the points from their centre: trace(K)/n − ΣK/n².

    `kernel` is the (n, n) training block. A sample weight of 2 counts a row twice.
    """
    if sample_weight is None:
        return float(kernel.diagonal().mean(dtype=np.float64) - kernel.mean(dtype=np.float64))
    weights = sample_weight / np.sum(sample_weight, dtype=np.float64)
    # einsum converts in small buffers, where a matrix product would copy a float32 kernel.
    return float(weights @ (kernel.diagonal() - np.einsum("ij,j->i", kernel, weights)))


def unit_variance_scale(kernel: np.ndarray, sample_weight: np.ndarray | None = None) -> float:
    """The factor that gives the (n, n) training block unit variance in feature space.

    Multiply the blocks of new rows by the same factor. A constant kernel keeps its scale.
    """
    variance = feature_space_variance(kernel, sample_weight)
    rounding = 4 * np.finfo(np.result_type(kernel, np.float32)).eps * abs(kernel.diagonal()).max()
    return 1.0 / variance if variance > rounding else 1.0
