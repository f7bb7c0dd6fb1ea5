"""Output kernels: how alike two samples are in their stage-1 scores."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mtmkl.errors import InputError
from mtmkl.kernels.low_rank import LowRankKernel, factorise
from mtmkl.kernels.normalisation import unit_variance_scale

# Half a unit in the last place of a float32 just below 1.
_FLOAT32_ROUNDING = 2.0**-25

# The tuned kernels, beside a feature kernel of unit variance; docs/findings.md has the search.
TUNED_WIDTH = 8  # of one class's kernel, in variances of its scores
TUNED_VARIANCE = 0.03
JOINT_WIDTH = 0.6  # of the kernel on all scores, in mean squared distances
JOINT_VARIANCE = 0.3


@dataclass(frozen=True)
class OutputKernels:
    """Equation 1 for each class's scores, and perhaps a joint kernel on all the scores together."""

    train_scores: np.ndarray
    """(n, k), held out."""
    scales: np.ndarray
    """A factor on each kernel: (k,), or (k + 1,) with the joint one last."""
    joint_width: float | None = None

    @classmethod
    def literal(cls, train_scores: np.ndarray) -> Self:
        """As in the paper."""
        return cls(train_scores, np.ones(train_scores.shape[1]))

    @classmethod
    def tuned(cls, train_scores: np.ndarray) -> Self:
        """Kernels of set variances. The scores are in the units that `tuned_units` gives."""
        factors = (low_rank_output_kernel(scores).factor for scores in train_scores.T)
        variances = np.array([factor.var(axis=1).sum() for factor in factors])
        scales = TUNED_VARIANCE / np.where(variances > 1e-6, variances, 1)
        width = JOINT_WIDTH * 2 * float(train_scores.var(axis=0).sum()) or 1.0
        joint = joint_kernel(train_scores, train_scores, width)
        scales = np.append(scales, JOINT_VARIANCE * unit_variance_scale(joint))
        return cls(train_scores, scales, width)

    def __len__(self) -> int:
        return len(self.scales)

    def scaled(self, factor: float) -> Self:
        return replace(self, scales=self.scales * factor)

    def unscaled(self, dtype: Any = np.float32) -> list[LowRankKernel | np.ndarray]:
        """The (n, n) kernels of the training samples, which a solver multiplies by `scales`."""
        scores = self.train_scores
        kernels: list[LowRankKernel | np.ndarray] = list(map(low_rank_output_kernel, scores.T))
        if self.joint_width is not None:
            kernels.append(joint_kernel(scores, scores, self.joint_width, dtype))
        return kernels

    def blocks(self, scores: np.ndarray, dtype: Any = np.float32) -> Iterator[np.ndarray]:
        """Each kernel in turn, (rows, n), between these scores (rows, k) and the training ones."""
        for at, scale in enumerate(self.scales.tolist()):
            if at < scores.shape[1]:
                block = output_kernel(scores[:, at], self.train_scores[:, at], dtype)
            else:
                assert self.joint_width is not None
                block = joint_kernel(scores, self.train_scores, self.joint_width, dtype)
            block *= scale
            yield block


def tuned_units(train_scores: np.ndarray) -> np.ndarray:
    """What to divide each class's scores by, so that equation 1 has the tuned width."""
    spread = train_scores.std(axis=0)
    # The scores of a class with one sign are constant, but for rounding.
    return np.sqrt(TUNED_WIDTH) * np.where(spread > 1e-9, spread, 1)


def output_kernel(
    scores: np.ndarray, train_scores: np.ndarray | None = None, dtype: Any = np.float32
) -> np.ndarray:
    """exp(−(s − s′)²) between `scores` (rows,) and `train_scores` (n,), as (rows, n).

    It is `joint_kernel` on one column, at twice the speed.
    """
    scores = np.asarray(scores, dtype=dtype)
    others = scores if train_scores is None else np.asarray(train_scores, dtype=dtype)
    kernel = np.subtract.outer(scores, others)
    return _decay(np.square(kernel, out=kernel))


def joint_kernel(
    scores: np.ndarray, train_scores: np.ndarray, width: float, dtype: Any = np.float32
) -> np.ndarray:
    """exp(−‖s − s′‖² / width) between `scores` (rows, k) and `train_scores` (n, k)."""
    from scipy.spatial.distance import cdist  # slow to import

    kernel = np.empty((len(scores), len(train_scores)), dtype)
    rows_at_once = 256  # cdist gives float64, of which all rows would triple the memory
    for first in range(0, len(scores), rows_at_once):
        rows = slice(first, first + rows_at_once)
        kernel[rows] = cdist(scores[rows], train_scores, "sqeuclidean") / width
    return _decay(kernel)


def _decay(distances: np.ndarray) -> np.ndarray:
    """exp(−distances), in place."""
    # Past this the result would be a subnormal number, which slows every product with it.
    np.minimum(distances, 60, out=distances)
    return np.exp(np.negative(distances, out=distances), out=distances)


def low_rank_output_kernel(train_scores: np.ndarray) -> LowRankKernel:
    """`output_kernel(train_scores)` to float32 rounding, in about 15 n numbers instead of n²."""
    scores = np.asarray(train_scores, dtype=np.float32).astype(np.float64)
    if not np.isfinite(scores).all():
        raise InputError("The scores of an output kernel hold NaN or infinity.")
    kernel = factorise(
        np.ones(len(scores)),
        lambda pivot: output_kernel(scores[pivot], scores, np.float64),
        max_error=_FLOAT32_ROUNDING,
        max_rank=len(scores),
    )
    assert kernel is not None  # n pivots leave nothing over
    return kernel
