"""Principal axes that come out the same, to the bit, on every processor.

LAPACK's eigenvectors do not. Here every matrix product is of whole numbers, and so exact.
"""

import numpy as np

from mtmkl.jit import compiled

CHOICES = range(32, 81, 8)
VARIANCE_KEPT = 0.75
ROUNDS = 6


def principal_axes(centred: np.ndarray, fraction_bits: int) -> np.ndarray:
    """Orthonormal rows, in fixed point, that keep most of the variance of whole-number data.

    Data that a few axes cannot describe keeps all of its own.
    """
    length = centred.shape[1]
    identity = np.eye(length) * 2**fraction_bits
    # With more axes than this, even noise would seem to have structure.
    choices = [count for count in CHOICES if count <= min(length / 3, len(centred) / 6)]
    if not choices:
        return identity
    scatter = centred.T @ centred
    scatter = np.rint(scatter * (2**20 / max(scatter.max(), 1)))
    # A fixed, well-mixed start: a slice of the identity could miss a whole colour channel.
    axes = np.arange(choices[-1] * length).reshape(-1, length) ** 2 % 1009 - 504.0
    for _ in range(ROUNDS):
        axes = np.rint(_orthonormalise(axes @ scatter) * 2**fraction_bits)
    variances = (np.rint(axes @ scatter / 2**fraction_bits) * axes).sum(axis=1) / 2**fraction_bits
    for count in choices:
        if variances[:count].sum() >= VARIANCE_KEPT * scatter.trace():
            return axes[:count]
    return identity


@compiled
def _orthonormalise(rows: np.ndarray) -> np.ndarray:
    """Gram–Schmidt in place; a row that the earlier ones span becomes zero."""
    for index, row in enumerate(rows):
        length_before = np.sqrt(_dot(row, row))
        for earlier in rows[:index]:
            overlap = _dot(row, earlier)
            for column in range(len(row)):
                row[column] -= overlap * earlier[column]
        length = np.sqrt(_dot(row, row))
        row *= 1 / length if length > 1e-9 * length_before else 0.0
    return rows


@compiled
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total
