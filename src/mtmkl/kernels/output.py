"""Output kernels: how alike two images are in the scores of one class (equation 1)."""

import numpy as np

from mtmkl.errors import InputError
from mtmkl.kernels.low_rank import LowRankKernel, factorise

# Half a unit in the last place of a float32 just below 1.
_FLOAT32_ROUNDING = 2.0**-25


def output_kernel(
    scores: np.ndarray, train_scores: np.ndarray | None = None, dtype: type = np.float32
) -> np.ndarray:
    """exp(−(s − s′)²) between `scores` (rows,) and `train_scores` (n,), as (rows, n)."""
    scores = np.asarray(scores, dtype=dtype)
    others = scores if train_scores is None else np.asarray(train_scores, dtype=dtype)
    kernel = np.subtract.outer(scores, others)
    np.square(kernel, out=kernel)
    # Past this the result would be a subnormal number, which slows every product with it.
    np.minimum(kernel, 60, out=kernel)
    return np.exp(np.negative(kernel, out=kernel), out=kernel)


def low_rank_output_kernel(train_scores: np.ndarray) -> LowRankKernel:
    """`output_kernel(train_scores)` to float32 rounding, in about 15 n numbers instead of n²."""
    scores = np.asarray(train_scores, dtype=np.float32).astype(np.float64)
    if not np.isfinite(scores).all():
        raise InputError("The scores of an output kernel hold NaN or infinity.")
    kernel = factorise(
        np.ones(len(scores)),
        lambda pivot: np.exp(-np.minimum((scores - scores[pivot]) ** 2, 60)),
        max_error=_FLOAT32_ROUNDING,
        max_rank=len(scores),
    )
    assert kernel is not None  # n pivots leave nothing over
    return kernel
