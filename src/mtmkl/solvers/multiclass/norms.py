"""The two exponents that the literature calls p.

Ours is the norm on the kernel weights, from 1 to ∞. OBSCURE's is the norm on the lengths of
the blocks of w, from 1 to 2, and is called ``block_norm`` here. They name the same problems.
"""

import numpy as np

from mtmkl.errors import InputError


def p_from_block_norm(block_norm: float) -> float:
    if not 1 <= block_norm <= 2:
        raise InputError(
            f"block_norm must lie between 1 and 2, not {block_norm}. "
            "For the norm on the kernel weights, give p instead."
        )
    return np.inf if block_norm == 2 else block_norm / (2 - block_norm)


def block_norm_from_p(p: float) -> float:
    return 2.0 if np.isinf(p) else 2 * p / (p + 1)
