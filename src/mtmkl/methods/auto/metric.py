"""Automatic relevance determination: a scale for each column, by the marginal likelihood.

The targets are taken for a Gaussian process whose kernel is a sum of terms, each on its own scaling
of the points. The parameters have a Gaussian prior, and stochastic variational inference finds
their posterior mean, which overfits far less than their mode. Each step sees a random block of
rows, so that all rows count at a small cost.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mtmkl.methods.auto.objective import LEAST_PENALTY
from mtmkl.solvers.held_out import Inverse
from mtmkl.threads import one_blas_thread

STEPS = 80
BLOCK_ROWS, _BLOCK_FRACTION = 500, 0.1  # a block has the larger of the two
_LEARNING_RATE, _MOMENTUM, _MEMORY = 0.12, 0.8, 0.99  # Adam's
# Prior deviations of the log scales: of a column in all terms, of it in one, and of a bin.
OF_COLUMN, OF_TERM, OF_BIN = 0.7, 0.35, 0.5
OF_MIXING = 0.7  # of the length that other columns add to one
_OF_WEIGHT, _OF_WIDTH, _OF_NOISE = 1.5, 1.5, 2.0
_USUAL_VARIANCE = np.exp(-1.5)  # of a term, and of the noise
_MOST_MIXED = 64  # columns
_SMOOTHING = 4e-4  # the exponential kernel has no slope at a distance of 0

Parameters = dict[str, np.ndarray]
"""In units of their prior deviations, so that the prior is standard normal."""


class Term(NamedTuple):
    shape: str
    """That of the kernel: linear, gaussian or exponential."""
    points: np.ndarray
    """float32 (n, features), centred and of unit total variance."""
    columns: np.ndarray
    """The column that each feature comes from."""
    is_binned: bool


class Metric(NamedTuple):
    maps: list[np.ndarray]
    """For each term, a factor for each feature, or a square matrix that mixes them too."""
    freedom: float
    """The effective number of parameters: the squared length of their posterior mean."""


@dataclass(frozen=True)
class Likelihood:
    terms: Sequence[Term]
    targets: np.ndarray
    """float32 (n, k), centred and of unit mean variance."""
    independent: float
    """The fraction of the k that are independent evidence."""
    groups: np.ndarray
    """Each has a random intercept, so that a column gains nothing by telling them apart."""
    sample_weights: np.ndarray

    def start(self) -> Parameters:
        width = 1 + max(term.columns.max() for term in self.terms)
        shapes: dict[str, tuple[int, ...]] = {"noise": (), "group": (), "column": (width,)}
        for at, term in enumerate(self.terms):
            shapes |= {f"weight{at}": (), f"column{at}": (width,)}
            if term.shape != "linear":
                shapes[f"width{at}"] = ()
            if term.is_binned:
                shapes[f"bin{at}"] = term.columns.shape
            elif term.shape != "linear" and width <= _MOST_MIXED:
                shapes[f"mixing{at}"] = width, width
        return {name: np.zeros(shape) for name, shape in shapes.items()}

    def scales_and_mixing(self, z: Parameters, at: int) -> tuple[np.ndarray, np.ndarray | None]:
        logs = (OF_COLUMN * z["column"] + OF_TERM * z[f"column{at}"])[self.terms[at].columns]
        logs += _OF_WIDTH * z.get(f"width{at}", 0) + OF_BIN * z.get(f"bin{at}", 0)
        if (mixing := z.get(f"mixing{at}")) is not None:
            mixing = (np.eye(len(logs)) + OF_MIXING / len(logs) ** 0.5 * mixing).astype(np.float32)
        return np.exp(logs / 2).astype(np.float32), mixing

    def gradient(self, z: Parameters, rows: np.ndarray) -> Parameters:
        """Of the negative log likelihood of these rows."""
        same_group = self.groups[rows, None] == self.groups[rows]
        has_groups = same_group.sum() > len(rows)
        of_group = has_groups * _USUAL_VARIANCE * np.exp(_OF_NOISE * z["group"])
        noise = _USUAL_VARIANCE * np.exp(_OF_NOISE * z["noise"]) / self.sample_weights[rows]
        system, parts = same_group * np.float32(of_group), []
        for at, term in enumerate(self.terms):
            scales, mixing = self.scales_and_mixing(z, at)
            scaled = term.points[rows] * scales
            points = scaled if mixing is None else scaled @ mixing
            weight = np.float32(_USUAL_VARIANCE * np.exp(_OF_WEIGHT * z[f"weight{at}"]))
            kernel, slopes = _kernel(term.shape, points, weight)
            system += kernel
            parts.append((scaled, mixing, points, kernel, slopes))
        system[np.diag_indices(len(rows))] += noise + LEAST_PENALTY + 1e-5 * system.diagonal()

        by_system = Inverse.of(system).matrix
        coefficients = by_system @ self.targets[rows]
        by_system *= self.targets.shape[1]
        by_system -= coefficients @ coefficients.T
        by_system *= self.independent / 2

        found = {name: np.zeros_like(value) for name, value in z.items()}
        found["noise"] += _OF_NOISE * noise @ by_system.diagonal()
        found["group"] += _OF_NOISE * of_group * by_system[same_group].sum()
        for at, (scaled, mixing, points, kernel, slopes) in enumerate(parts):
            found[f"weight{at}"] += _OF_WEIGHT * np.vdot(by_system, kernel)
            by_points = _through_kernel(by_system, slopes, points)
            if mixing is not None:
                found[f"mixing{at}"] += OF_MIXING / len(mixing) ** 0.5 * (scaled.T @ by_points)
                by_points = by_points @ mixing.T
            by_logs = np.einsum("ij,ij->j", by_points, scaled) / 2
            by_column = np.bincount(self.terms[at].columns, by_logs, len(z["column"]))
            found["column"] += OF_COLUMN * by_column
            found[f"column{at}"] += OF_TERM * by_column
            if f"width{at}" in z:
                found[f"width{at}"] += _OF_WIDTH * by_logs.sum()
            if f"bin{at}" in z:
                found[f"bin{at}"] += OF_BIN * by_logs
        return found


@one_blas_thread()
def learn_metric(likelihood: Likelihood) -> Metric:
    """Adam on the evidence lower bound of independent Gaussians, with antithetic draws."""
    rng, n, start = np.random.default_rng(0), len(likelihood.targets), likelihood.start()
    ends = np.cumsum([value.size for value in start.values()])

    def named(flat: np.ndarray) -> Parameters:
        pieces = zip(start.items(), np.split(flat, ends[:-1]), strict=True)
        return {name: piece.reshape(value.shape) for (name, value), piece in pieces}

    # The data settles the few scalars, so they start with next to no deviation.
    log_deviations = [np.full(own.size, -0.7 if own.ndim else -4) for own in start.values()]
    posterior = np.array([np.zeros(ends[-1]), np.concatenate(log_deviations)])
    (means, log_deviation), draw = posterior, np.zeros(ends[-1])
    momentum, squares = np.zeros((2, *posterior.shape))
    for step in range(1, STEPS + 1):
        rows = rng.permutation(n)[: max(BLOCK_ROWS, int(_BLOCK_FRACTION * n))]
        draw, deviations = rng.normal(size=len(draw)) if step % 2 else -draw, np.exp(log_deviation)
        try:
            slopes = likelihood.gradient(named(means + deviations * draw), rows)
        except np.linalg.LinAlgError:  # in float32, on targets without any noise
            named(means)["noise"] += _LEARNING_RATE
            continue
        slope = np.concatenate([own.ravel() for own in slopes.values()]) * (n / len(rows))
        gradient = np.array([slope + means, slope * draw * deviations + deviations**2 - 1])
        momentum += (1 - _MOMENTUM) * (gradient - momentum)
        squares += (1 - _MEMORY) * (gradient**2 - squares)
        rate = _LEARNING_RATE * min(1, 2.5 * (1 - (step - 1) / STEPS)) / (1 - _MOMENTUM**step)
        posterior -= rate * momentum / (np.sqrt(squares / (1 - _MEMORY**step)) + 1e-3)

    z = named(means)
    pairs = (likelihood.scales_and_mixing(z, at) for at in range(len(likelihood.terms)))
    maps = [scales if mixing is None else scales[:, None] * mixing for scales, mixing in pairs]
    return Metric(maps, sum(float((own**2).sum()) for own in z.values() if own.ndim))


def _kernel(shape: str, points: np.ndarray, weight: np.float32) -> tuple[np.ndarray, np.ndarray]:
    """The kernel, and how fast it falls with the squared distance; if linear, just the weight."""
    if shape == "linear":
        return (weight * points) @ points.T, np.array(weight)
    # One product gives the squared distances.
    lengths, ones = np.einsum("ij,ij->i", points, points), np.ones(len(points), np.float32)
    distances = np.c_[points, lengths, ones] @ np.c_[-2 * points, ones, lengths].T
    distances.clip(0, 30 if shape == "gaussian" else 900, out=distances)  # no subnormal numbers
    if shape == "exponential":
        distances = np.sqrt(distances + _SMOOTHING, out=distances)
    kernel = np.exp(np.log(weight) - distances)
    return kernel, kernel if shape == "gaussian" else kernel / (2 * distances)


def _through_kernel(by_kernel: np.ndarray, slopes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """From a symmetric derivative in a kernel to that in its points."""
    if not slopes.ndim:
        return 2 * slopes * (by_kernel @ points)
    pulls = by_kernel * slopes
    return 4 * (pulls @ points - pulls.sum(axis=1, keepdims=True) * points)
