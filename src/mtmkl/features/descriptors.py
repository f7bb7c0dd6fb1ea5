"""The descriptors that need no vocabulary."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from mtmkl.features.cells import Tilings
from mtmkl.features.covariance import region_covariance
from mtmkl.features.gabor import gabor
from mtmkl.features.lbp import lbp
from mtmkl.features.phog import phog


@dataclass(frozen=True)
class Descriptor:
    describe: Callable[[np.ndarray, Tilings], list[np.ndarray]]
    """From a float32 grey image in [0, 1] and tilings (rows, columns) to one vector a tiling."""
    distance: Literal["chi2", "euclidean"]
    """χ² is for histograms, which come as raw sums: the caller normalises them."""
    levels: int
    """How many of a pyramid's tilings, from the coarsest, the caller should ask for."""


DESCRIPTORS: dict[str, Descriptor] = {
    "phog360": Descriptor(partial(phog, degrees=360), "chi2", levels=4),
    "phog180": Descriptor(partial(phog, degrees=180), "chi2", levels=4),
    "covariance": Descriptor(region_covariance, "euclidean", levels=3),
    "lbp": Descriptor(lbp, "chi2", levels=3),
    "gabor": Descriptor(gabor, "euclidean", levels=1),
}
