"""Fisher vectors (Perronnin, Sánchez and Mensink 2010).

An image's local descriptors are projected on principal axes and joined by their positions. The
vector says how those points would pull the means and deviations of a Gaussian mixture.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mtmkl.features.cells import Tilings, cell_of_positions
from mtmkl.features.mixture import GaussianMixture

SAMPLE_PER_GAUSSIAN = 500
POINTS_FOR_HALF_WEIGHT = 10
# A stored vector's root mean square. Rounding it to whole numbers adds 1% to its variance.
LEVELS = 3


@dataclass(frozen=True, eq=False)
class FisherEncoder:
    centre: np.ndarray
    axes: np.ndarray
    """(descriptor's length, axes)"""
    mixture: GaussianMixture

    @classmethod
    def learn(
        cls,
        descriptors: np.ndarray,
        places: np.ndarray,
        axes: int,
        size: int,
        rng: np.random.Generator,
    ) -> Self:
        """From a sample of descriptors, and their `places` in their images."""
        centre = descriptors.mean(axis=0, dtype=np.float64)
        centred = descriptors - centre
        leading = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1][:, :axes]
        # LAPACK leaves the signs open, and the start of the mixture depends on them.
        leading *= np.sign(leading[abs(leading).argmax(axis=0), np.arange(leading.shape[1])])
        projection = centre.astype(np.float32), leading.astype(np.float32, order="C")
        points = _points(descriptors, places, *projection)
        return cls(*projection, GaussianMixture.learn(points, size, rng))

    def as_array(self) -> np.ndarray:
        """One record, which is stored as a vocabulary of words is."""
        mixture = self.mixture
        parts = {"centre": self.centre, "axes": self.axes, "weights": mixture.weights}
        parts |= {"means": mixture.means, "variances": mixture.variances}
        fields = [(name, np.float32, part.shape) for name, part in parts.items()]
        return np.array([tuple(parts.values())], fields)

    @classmethod
    def from_array(cls, records: np.ndarray) -> Self:
        centre, axes, *mixture = records[0]
        return cls(centre, axes, GaussianMixture(*mixture))

    def __call__(
        self,
        descriptors: np.ndarray,
        positions: np.ndarray,
        shape: tuple[int, ...],
        tilings: Tilings,
    ) -> list[np.ndarray]:
        """An int8 vector for each tiling, cell after cell. Only its direction has a meaning."""
        points = _points(descriptors, places(positions, shape), self.centre, self.axes)
        cells = np.array([cell_of_positions(positions, shape, tiling) for tiling in tilings])
        counts = [rows * columns for rows, columns in tilings]
        # A region lies in one cell of each tiling, so that each point is added up only once.
        _, examples, regions = np.unique(
            np.ravel_multi_index(tuple(cells), counts), return_index=True, return_inverse=True
        )
        moments = self.mixture.moments(points, regions)[: len(examples)]
        vectors = []
        for own, count in zip(cells, counts, strict=True):
            members = (own[examples] == np.arange(count)[:, None]).astype(np.float32)
            by_cell = normalised(self.mixture, np.tensordot(members, moments, 1))
            levels = np.rint(by_cell.ravel() * (LEVELS * by_cell[0].size ** 0.5))
            vectors.append(levels.clip(-127, 127).astype(np.int8))
        return vectors


def places(positions: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Each (x, y) from −0.5 to 0.5 across the image."""
    return positions / np.array([shape[1], shape[0]], np.float32) - 0.5


def gradients(mixture: GaussianMixture, moments: np.ndarray) -> np.ndarray:
    """(cells, 2, Gaussians, d): the log-likelihood's, by mean and by deviation, whitened."""
    counts, sums, squares = mixture.split(moments)
    means, variances, weights = mixture.means, mixture.variances, mixture.weights[:, None]
    offsets = sums - counts * means
    spreads = squares - means * (sums + offsets) - counts * variances
    by_mean, by_deviation = np.sqrt(weights * variances), np.sqrt(2 * weights) * variances
    return np.stack([offsets / by_mean, spreads / by_deviation], axis=1)


def normalised(mixture: GaussianMixture, moments: np.ndarray) -> np.ndarray:
    """The gradients' signed square roots, at unit length in each cell that has points.

    Each Gaussian's part has the same length too, so that no texture outweighs the rest by
    repeating (Arandjelović and Zisserman 2013). A Gaussian with few points fades out.
    """
    signed, counts = gradients(mixture, moments), mixture.split(moments)[0][:, None]
    fading = counts / (counts + POINTS_FOR_HALF_WEIGHT)
    fading /= fading.sum(axis=2, keepdims=True).clip(min=1e-30)
    sizes = abs(signed)
    sizes *= fading / sizes.sum(axis=(1, 3), keepdims=True).clip(min=1e-30)
    return np.copysign(np.sqrt(sizes), signed)


def _points(
    descriptors: np.ndarray, places: np.ndarray, centre: np.ndarray, axes: np.ndarray
) -> np.ndarray:
    points = np.empty((len(descriptors), axes.shape[1] + 2), np.float32)
    np.matmul(descriptors, axes, out=points[:, :-2])
    points[:, :-2] -= centre @ axes
    points[:, -2:] = places
    return points
