"""Ridge regression on Nyström features, from blocks of the kernel against the landmarks.

With the landmarks' own kernel LLᵀ, a row's features are its kernel values times L⁻ᵀ, and a 1. One
pass sums their products for each fold. Complete targets are then solved for directly, for any
penalty and without any fold. The others take conjugate gradients, all in the same passes.

Sparse features may stand beside those of the landmarks. They too take conjugate gradients.

The blocks lie on a device, where the passes and the direct solves run. What goes to and from it in
a pass is the size of the coefficients, unless there are sparse features: those stay with SciPy.
"""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import eigh, lapack

from mtmkl.kernels.blocks import Blocks
from mtmkl.solvers.devices import CPU, Array, Device, device_of
from mtmkl.solvers.held_out import RidgeFit
from mtmkl.solvers.scoring import float32_units

logger = logging.getLogger("mtmkl")

FOLDS = 4
TOL = 0.01
"""Conjugate gradients stop at this preconditioned residual, relative to that of no fit."""
_MOST_PASSES = 100  # for one penalty
_REDUNDANT = 1e-4  # the variance below which a landmark adds only float32's rounding


@dataclass(frozen=True, eq=False)
class Whitening:
    kept: np.ndarray
    """The landmarks that the others are no mixture of."""
    inverse: np.ndarray
    """L⁻¹, for the kept ones in that order."""
    count: int

    @classmethod
    def of(cls, kernel: np.ndarray, redundant: float = _REDUNDANT) -> "Whitening":
        """By a pivoted Cholesky factorisation of the landmarks' kernel, of about unit variance."""
        factor, pivots, rank, _ = lapack.dpstrf(kernel, tol=redundant, lower=True)
        rank *= kernel.diagonal().max() > redundant  # LAPACK does not judge the first pivot
        inverse = lapack.dtrtri(factor[:rank, :rank], lower=True)[0] if rank else np.zeros((0, 0))
        return cls(pivots[:rank] - 1, np.tril(inverse).astype(np.float32), len(kernel))

    def private_variances(self, kernel: np.ndarray) -> np.ndarray:
        """For each landmark, the part of its own kernel value that the others cannot tell."""
        precisions = np.einsum("ij,ij->j", self.inverse, self.inverse)
        # A redundant landmark tells those that it is a mixture of.
        mixtures = (
            np.delete(kernel, self.kept, axis=0)[:, self.kept] @ self.inverse.T @ self.inverse
        )
        found = np.zeros(self.count, np.float32)
        found[self.kept] = 1 / (precisions + (mixtures**2).sum(axis=0) / _REDUNDANT)
        return found

    def coefficients(self, weights: np.ndarray) -> np.ndarray:
        """From weights (kept, k) on the features to those (landmarks, k) on the kernel."""
        found = np.zeros((self.count, weights.shape[1]), np.float32)
        found[self.kept] = self.inverse.T @ weights.astype(np.float32)
        return found


@dataclass(frozen=True, eq=False)
class Targets:
    values: np.ndarray
    """float32 (n, k), in `units` and less their `means`; NaN if missing."""
    means: np.ndarray
    units: np.ndarray
    weights: np.ndarray
    """(n,); 0 for a row without any target."""
    folds: np.ndarray
    emphasis: np.ndarray | None = None
    """float32 (n, k): factors on the weights, about 1 on average."""

    @classmethod
    def of(cls, targets: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> "Targets":
        """``groups`` are numbered from 0. They go to the folds in turn, the largest first."""
        known, sizes, units = ~np.isnan(targets), np.bincount(groups), float32_units(targets)
        targets = targets if (units == 1).all() else targets / units  # a copy may be large
        means = targets.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
        order = np.lexsort((np.random.default_rng(0).random(len(sizes)), -sizes))
        values = np.subtract(targets, means, out=np.empty(targets.shape, np.float32))
        weights = (weights * known.any(axis=1)).astype(np.float32)
        return cls(values, means, units, weights, (order.argsort() % FOLDS)[groups])

    @cached_property
    def is_complete(self) -> bool:
        """Whether all columns have the same rows and weights, and so the same Gram matrix."""
        has_missing = (np.isnan(self.values).any(axis=1) & (self.weights > 0)).any()
        return not has_missing and self.emphasis is None

    def costs(
        self, rows: slice = slice(None), columns: np.ndarray | slice | int = slice(None)
    ) -> np.ndarray:
        """The weight of each entry's squared error."""
        known = ~device_of(self.values).xp.isnan(self.values[rows, columns])
        costs = (known.T * self.weights[rows]).T
        return costs if self.emphasis is None else costs * self.emphasis[rows, columns]

    def on(self, device: Device) -> "Targets":
        """With what a pass reads on that device."""
        values, weights, folds = map(device.put, (self.values, self.weights, self.folds))
        emphasis = None if self.emphasis is None else device.put(self.emphasis)
        return replace(self, values=values, weights=weights, folds=folds, emphasis=emphasis)

    def only(self, columns: slice) -> "Targets":
        emphasis = None if self.emphasis is None else self.emphasis[:, columns]
        values, means, units = self.values[:, columns], self.means[columns], self.units[columns]
        return replace(self, values=values, means=means, units=units, emphasis=emphasis)


class Moments(NamedTuple):
    """For each fold, weighted sums over its rows. Those of different rows add up."""

    grams: np.ndarray
    """(folds, features, features)"""
    products: np.ndarray
    """(folds, features, k), with the targets."""

    @classmethod
    def of(
        cls, blocks: Blocks, whitening: Whitening, targets: Targets, device: Device = CPU
    ) -> "Moments":
        xp, size, targets = device.xp, len(whitening.kept) + 1, targets.on(device)
        kept, inverse = device.put(whitening.kept), device.put(whitening.inverse)
        grams = device.zeros((FOLDS, size, size), xp.float32)
        products = device.zeros((FOLDS, size, targets.values.shape[1]), xp.float64)
        for rows, block in blocks():
            weighted = xp.nan_to_num(targets.values[rows]) * targets.costs(rows)
            for fold in range(FOLDS):
                (own,) = xp.where((targets.folds[rows] == fold) & (targets.weights[rows] > 0))
                if not len(own):
                    continue
                roots = xp.sqrt(targets.weights[rows][own, None])
                whitened = device.times_triangle(device.columns(block[own], kept), inverse)
                features = xp.empty((len(own), size), dtype=xp.float32, device=device.name)
                xp.multiply(whitened, roots, out=features[:, :-1])
                features[:, -1:] = roots
                device.add_moments(grams[fold], products[fold], features, weighted[own] / roots)
        for gram in grams:
            xp.add(xp.tril(gram), xp.tril(gram, -1).T, out=gram)
        return cls(device.get(grams), device.get(products))

    def with_products_of(self, primal: sparse.csr_array, targets: Targets) -> "Moments":
        """These features come first. They have no Gram matrix."""
        if not primal.shape[1]:
            return self
        weighted, folds = np.nan_to_num(targets.values) * targets.costs(), targets.folds
        own = [primal[folds == fold].T @ weighted[folds == fold] for fold in range(FOLDS)]
        return self._replace(products=np.concatenate([own, self.products], axis=1))


def fit_on_landmarks(
    blocks: Blocks,
    whitening: Whitening,
    targets: Targets,
    moments: Moments,
    penalties: Sequence[float],
    shared: bool = False,
    tol: float = TOL,
    primal: sparse.csr_array | None = None,
    rescaled: bool = False,
    device: Device = CPU,
) -> RidgeFit:
    """Each column, or all together if ``shared``, goes down the falling ``penalties`` for as long
    as its held-out squared error falls. The scores are those of the fits without the row's fold.

    The coefficients are those of the landmarks, and then of the (n, d) ``primal`` features.
    If ``rescaled``, the error is that of the scores times their best factor.
    """
    primal = sparse.csr_array((len(targets.values), 0), dtype="f4") if primal is None else primal
    moments, width = moments.with_products_of(primal, targets), primal.shape[1]
    kind = _Direct if targets.is_complete and not width else _Iterative
    solver = kind(blocks, whitening, targets, moments, tol, primal, device)
    # Fits are (features, folds + 1, k): without each fold in turn, and then with all rows.
    best = np.zeros((moments.products.shape[1], FOLDS + 1, len(targets.means)))
    least, active = np.full(len(targets.means), np.inf), np.arange(len(targets.means))
    for penalty in penalties:
        fits, squares = solver.solve(penalty, active)
        products = moments.products[..., active]
        agreements = np.einsum("dfk,fdk->k", fits[:, :FOLDS], products)
        if shared:
            squares, agreements = (np.full(len(active), own.sum()) for own in (squares, agreements))
        # Many weak features are shrunk far at their best penalty, which a class's link undoes.
        slopes = agreements.clip(0) / (squares + 1e-300) if rescaled else 1
        errors = slopes * (slopes * squares - 2 * agreements)
        better = errors < least[active]
        active = active[better]
        best[..., active], least[active] = fits[..., better], errors[better]
        if not len(active):
            break

    coefficients = [whitening.coefficients(fit[width:-1]) for fit in best.swapaxes(0, 1)]
    intercepts, scores = best[-1] + targets.means, np.empty(targets.values.shape)
    by_fold = list(map(device.put, coefficients))
    for rows, block in blocks():
        for fold in range(FOLDS):
            own = targets.folds[rows] == fold
            scores[rows][own] = device.get(block[own] @ by_fold[fold]) + intercepts[fold]
    for fold in range(FOLDS if width else 0):
        scores[targets.folds == fold] += primal[targets.folds == fold] @ best[:width, fold]
    both = np.vstack([coefficients[-1], best[:width, -1]], dtype=np.float32)
    return RidgeFit(both.T, intercepts[-1], scores).times(targets.units)


@dataclass(eq=False)
class _Direct:
    blocks: Blocks
    whitening: Whitening
    targets: Targets
    moments: Moments
    tol: float
    primal: sparse.csr_array
    device: Device

    def solve(self, penalty: float, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The fits of these columns, and the weighted sums of their squared held-out scores."""
        grams, fits = self._grams, self._right_sides(columns)
        for at in range(FOLDS + 1):
            fits[:, at] = self._solve(grams[at] if at < FOLDS else 0, fits[:, at], penalty)
        held_out = fits[:, :FOLDS].swapaxes(0, 1)
        products = self.device.get(grams @ self.device.put(held_out.astype(np.float32)))
        return fits, (held_out * products).sum(axis=(0, 1))

    def _solve(
        self, without: Array, sides: np.ndarray, penalty: float, rounding: float = 1e-6
    ) -> np.ndarray:
        """``rounding`` covers that of the sums in float32."""
        device, system = self.device, self._gram - without
        diagonal = system.diagonal() * (1 + rounding) + device.put(self._diagonal(penalty))
        system[np.diag_indices(len(system))] = diagonal
        try:
            return device.get(device.solve(system, device.put(sides)))
        except np.linalg.LinAlgError:  # a far outlier can drown the other rows
            if rounding > 1:
                raise
            return self._solve(without, sides, penalty, 30 * rounding)

    @cached_property
    def _grams(self) -> Array:
        return self.device.put(self.moments.grams)

    @cached_property
    def _gram(self) -> Array:
        return self._grams.sum(axis=0, dtype=self.device.xp.float64)

    def _right_sides(self, columns: np.ndarray) -> np.ndarray:
        products = self.moments.products[..., columns]
        total = products.sum(axis=0)
        return np.stack([*(total - products), total], axis=1)

    def _diagonal(self, penalty: float) -> np.ndarray:
        """The intercept is free, unless no row is left to fit it."""
        return np.append(np.full(self.moments.products.shape[1] - 1, penalty), 1e-6)


class _Iterative(_Direct):
    """A column's Gram matrix is about that of all rows times the fraction that it knows, so one
    eigendecomposition preconditions every column, fold and penalty. For the primal features,
    their diagonal does."""

    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)  # type: ignore[arg-type]
        values, self._axes = eigh(self.moments.grams.sum(axis=0), driver="evd")
        targets, self._width = self.targets, self.primal.shape[1]
        self._targets = targets.on(self.device)
        self._values = np.r_[targets.weights @ self.primal**2, values.clip(0)][:, None, None]
        by_fold = [
            np.bincount(targets.folds, targets.costs(columns=column), FOLDS)
            for column in range(len(targets.means))
        ]
        known = np.transpose(by_fold) / targets.weights.sum()
        self._known = np.vstack([known.sum(axis=0) - known, known.sum(axis=0)])
        self._sides = self._right_sides(np.arange(len(targets.means)))
        # Each penalty starts from the last one's fits, of which it keeps the products too.
        self._fits, self._products = np.zeros((2, *self._sides.shape))

    def solve(self, penalty: float, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        diagonal, at = self._diagonal(penalty)[:, None, None], columns
        residuals = (self._sides - self._products - diagonal * self._fits)[..., at]
        enough = self.tol**2 * self._precondition(self._sides[..., at], penalty, at)[1]
        directions, sizes = self._precondition(residuals, penalty, at)
        for _ in range(_MOST_PASSES):
            going = (sizes > enough).any(axis=0)
            at, residuals, directions, sizes, enough = (
                part[..., going] for part in (at, residuals, directions, sizes, enough)
            )
            if not len(at):
                break
            products = self._times_grams(directions, at)
            curved = products + diagonal * directions
            steps = sizes / np.maximum((directions * curved).sum(axis=0), 1e-300)
            self._fits[..., at] += steps * directions
            self._products[..., at] += steps * products
            residuals -= steps * curved
            towards, new_sizes = self._precondition(residuals, penalty, at)
            directions = towards + new_sizes / np.maximum(sizes, 1e-300) * directions
            sizes = new_sizes
        else:
            logger.warning("The landmark solver had not converged after %d passes.", _MOST_PASSES)
        return self._fits[..., columns], self._held_out_squares(columns)

    def _precondition(
        self, residuals: np.ndarray, penalty: float, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """P⁻¹r and rᵀP⁻¹r"""
        found, own = residuals.astype(np.float32), slice(self._width, None)
        found[own] = np.tensordot(self._axes, found[own], (0, 0))
        found /= self._values * self._known[:, columns] + penalty
        found[own] = np.tensordot(self._axes, found[own], 1)
        return found.astype(np.float64), (found * residuals).sum(axis=0)

    def _scores(
        self, fits: np.ndarray, columns: np.ndarray
    ) -> Iterable[tuple[slice, Array, Array, Array]]:
        """For each block: its rows, itself, its scores (rows, fits, k) and costs (rows, k)."""
        flat = fits.reshape(len(fits), -1).astype(np.float32)
        put = self.device.put
        coefficients = put(self.whitening.coefficients(flat[self._width : -1]))
        intercepts = put(flat[-1])
        for rows, block in self.blocks():
            scores = block @ coefficients + intercepts
            if self._width:
                scores += put(self.primal[rows] @ flat[: self._width])
            costs = self._targets.costs(rows, columns)
            yield rows, block, scores.reshape(-1, *fits.shape[1:]), costs

    def _times_grams(self, fits: np.ndarray, columns: np.ndarray) -> np.ndarray:
        device, own = self.device, np.zeros((self._width, fits[0].size))
        total = device.zeros((self.whitening.count + 1, fits[0].size), device.xp.float64)
        for rows, block, scores, costs in self._scores(fits, columns):
            scores *= costs[:, None]
            scores[np.arange(len(block)), self.targets.folds[rows]] = 0
            total[:-1] += block.T @ scores.reshape(len(block), -1)
            total[-1] += scores.sum(axis=0).ravel()
            if self._width:
                own += self.primal[rows].T @ device.get(scores).reshape(len(block), -1)
        total = device.get(total)
        whitened = self.whitening.inverse @ total[self.whitening.kept].astype(np.float32)
        return np.vstack([own, whitened, total[-1]]).reshape(fits.shape)

    def _held_out_squares(self, columns: np.ndarray) -> np.ndarray:
        total = np.zeros(len(columns))
        for rows, _, scores, costs in self._scores(self._fits[:, :FOLDS, columns], columns):
            own = scores[np.arange(len(scores)), self.targets.folds[rows]]
            total += self.device.get((costs * own**2).sum(axis=0))
        return total
