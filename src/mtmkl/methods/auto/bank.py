"""A small bank of kernels for each view, among which the held-out loss chooses.

Every kernel is centred and has unit variance. A sample that lacks a view lies at the centre of
that view's kernels, so the view says nothing about it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from mtmkl.kernels.kernels import weighted_sum
from mtmkl.kernels.ranges import without_contradicted
from mtmkl.kernels.views import Table, View
from mtmkl.methods.auto.embeddings import (
    Embedding,
    Select,
    Selected,
    has_values,
    inner_products,
    learn_embeddings,
    squared_lengths,
)
from mtmkl.methods.auto.objective import with_products
from mtmkl.methods.model import KernelModel
from mtmkl.solvers.devices import Array, device_of
from mtmkl.solvers.held_out import RidgeFit

Shapes = Mapping[str, tuple[str, ...]]
"""For each geometry of a view, the kernels that are made from it."""

SHAPES = {
    "standard": ("linear",),
    "robust": ("linear", "gaussian", "narrow", "exponential"),
    "counts": ("linear", "gaussian"),
    "cosine": ("linear", "gaussian"),
    "piecewise": ("linear", "gaussian"),
    "selected standard": ("linear",),
    "selected robust": ("gaussian", "narrow"),
    "selected piecewise": ("linear", "gaussian"),
    "distance": ("gaussian", "narrow"),
    "kernel": ("linear",),
}
LINEAR_SHAPES = dict.fromkeys(
    ("standard", "robust", "counts", "selected standard", "distance", "kernel"), ("linear",)
)
FEW_SHAPES = {
    **dict.fromkeys(
        ("standard", "counts", "piecewise", "selected standard", "kernel"), ("linear",)
    ),
    **dict.fromkeys(("robust", "distance"), ("gaussian",)),
}
LEARNT = "learnt"
"""Begins the kinds whose metric was learnt, and with it the kernel's width."""
_MOST_ANCHORS = 256
# Training samples; so few cost nothing, and scores then repeat to the last bit.
_FLOAT64_UP_TO = 150
_FARTHEST = 20  # in mean distances; beyond it exp() gives subnormal numbers, which are slow


@dataclass(frozen=True, eq=False)
class Family:
    """The kernels that share one geometry of one view, with their constants."""

    view: int
    kind: str
    shapes: tuple[str, ...]
    embedding: Embedding | None
    present: np.ndarray
    """The mask of the training samples that have the view."""
    anchors: np.ndarray
    """Some of those samples. Their mean is the centre."""
    mean_distance: float
    offsets: np.ndarray
    """(kernels, n): each training sample's product with the centre, less the centre's own."""
    scales: np.ndarray
    optimism: float = 0.0
    """By how many nats a sample its held-out loss is too low, since the targets shaped it."""

    @classmethod
    def learn(
        cls, at: int, view: View, kind: str, shapes: tuple[str, ...], embedding: Embedding | None
    ) -> "Family":
        present = present_in(view)
        samples = np.flatnonzero(present)
        # At random, since every k-th row may follow a period in the data.
        anchors = np.sort(np.random.default_rng(0).permutation(samples)[:_MOST_ANCHORS])
        offsets, scales = np.zeros((len(shapes), len(present))), np.zeros(len(shapes))
        family = cls(at, kind, shapes, embedding, present, anchors, 1.0, offsets, scales)
        if not len(samples):
            return family
        products, distances = family.compare(
            view if len(anchors) == len(view) else view[anchors], view
        )
        if distances is not None and not kind.startswith(LEARNT):
            family = replace(family, mean_distance=float(distances[:, present].mean()) or 1.0)
        for shape, block in enumerate(family._shaped(products, distances)):
            among, means = block[:, anchors], block.mean(axis=0, dtype=np.float64)
            offsets[shape, present] = means[present] - means[anchors].mean()
            variance = among.diagonal().mean(dtype=np.float64) - means[anchors].mean()
            if variance > 1e-6 * abs(among).max():
                scales[shape] = 1 / variance
        return family

    def blocks(self, view: View, train: View) -> Iterator[np.ndarray]:
        return self.blocks_from(*self.compare(view, train), ~present_in(view))

    def blocks_from(self, products: Array, distances: Array, absent: Array) -> Iterator[Array]:
        """On the device of these arrays, where the family's own must be too."""
        shaped, put = self._shaped(products, distances), device_of(absent).put
        for block, offsets, scale in zip(shaped, self.offsets, self.scales.tolist(), strict=True):
            centre = block[:, self.anchors].sum(axis=1) / max(len(self.anchors), 1)
            block -= centre[:, None]
            block -= put(offsets, block.dtype)
            block *= scale
            block[absent] = 0
            block[:, ~self.present] = 0
            yield block

    def compare(self, view: View, train: View) -> tuple[Any, Any]:
        """Inner products and squared distances, (rows, n). Either is None if it is not needed."""
        dtype = np.float64 if len(self.present) <= _FLOAT64_UP_TO else np.float32
        if self.embedding is None:
            block: Any = view.against(train).astype(dtype, order="C", copy=False)
            if not train.is_distance:
                return block, None
            # Once centred, −d/2 is the inner product of points at the squared distances d.
            return (block / -2, None) if self.shapes == ("linear",) else (None, block)
        assert isinstance(view, Table) and isinstance(train, Table)
        columns = self.embedding(train.values, dtype)
        rows = columns if view is train else self.embedding(view.values, dtype)
        products = inner_products(rows, columns)
        if self.shapes == ("linear",):
            return products, None
        # Shrinking the lengths by their rounding error puts equal rows at exactly 0.
        shrink = 1 - 8 * np.finfo(dtype).eps
        distances = -2 * products
        distances += shrink * squared_lengths(rows)[:, None]
        distances += shrink * squared_lengths(columns)
        return products, distances

    def _shaped(self, products: Array, distances: Array) -> Iterator[Array]:
        if distances is not None:
            xp = device_of(distances).xp
            distances /= self.mean_distance
            xp.clip(distances, 0, _FARTHEST, out=distances)
        for shape in self.shapes:
            if shape == "linear":
                yield products
                continue
            block = xp.sqrt(distances) if shape == "exponential" else 1 * distances
            block *= {"gaussian": -1, "narrow": -3, "exponential": -2}[shape]
            yield xp.exp(block, out=block)


@dataclass(frozen=True, eq=False)
class Bank:
    views: tuple[View, ...]
    families: tuple[Family, ...]

    @classmethod
    def learn(
        cls, views: Sequence[View], shapes: Shapes = SHAPES, select: Select | None = None
    ) -> "Bank":
        views = [view.compacted() for view in views]
        families = (
            Family.learn(at, view, kind, shapes[kind], embedding)
            for at, view in enumerate(views)
            for kind, embedding in _geometries(view, select).items()
            if kind in shapes
        )
        return cls(tuple(views), tuple(families))

    def on(self, rows: np.ndarray) -> "Bank":
        """The same kernels among some of the training samples, centred and scaled for those."""
        return self.among([view[rows] for view in self.views])

    def among(self, views: Sequence[View]) -> "Bank":
        """The same kernels among other samples."""
        families = (
            replace(
                Family.learn(old.view, views[old.view], old.kind, old.shapes, old.embedding),
                optimism=old.optimism,
            )
            for old in self.families
        )
        return Bank(tuple(views), tuple(families))

    def of_views(self, positions: np.ndarray) -> "Bank":
        """The kernels of the views at these rising positions."""
        new = {int(old): at for at, old in enumerate(positions)}
        families = (replace(old, view=new[old.view]) for old in self.families if old.view in new)
        return Bank(tuple(self.views[at] for at in positions), tuple(families))

    @property
    def names(self) -> list[str]:
        return [view.name for view in self.views]

    @property
    def view_of(self) -> np.ndarray:
        """The position of each kernel's view."""
        return np.array([family.view for family in self.families for _ in family.shapes])

    @property
    def kinds(self) -> list[str]:
        return [f"{family.kind} {shape}" for family in self.families for shape in family.shapes]

    @property
    def varies(self) -> np.ndarray:
        """The mask of the kernels that are not constant."""
        return np.concatenate([family.scales > 0 for family in self.families])

    def prepared(self, at: int, view: View) -> View:
        """New rows of a view, without the outliers. Only selected columns may be extrapolated."""
        train = self.views[at]
        if not isinstance(view, Table) or not isinstance(train, Table):
            return view
        ranges = train.ranges
        for family in self.families:
            if family.view == at and isinstance(family.embedding, Selected):
                ranges = ranges.extrapolating(family.embedding.columns)
        values = ranges.masked(view.compacted().values)
        return replace(view, values=without_contradicted(train.ranges, values, train.values))

    def blocks(self, views: Sequence[View]) -> Iterator[np.ndarray]:
        """Each kernel in turn, (rows, n), between these samples and the training ones."""
        for at, families in groupby(self.families, lambda family: family.view):
            view = self.prepared(at, views[at])
            for family in families:
                yield from family.blocks(view, self.views[at])

    def training_blocks(self) -> Iterator[np.ndarray]:
        """What a missing view would have told is unknown, not nothing: it counts as noise."""
        for family in self.families:
            view, absent = self.views[family.view], np.flatnonzero(~family.present)
            for block, scale in zip(family.blocks(view, view), family.scales, strict=True):
                block[absent, absent] = scale > 0
                yield block


@dataclass(frozen=True, eq=False)
class WeightedBank:
    """A bank's kernels as one: their weighted sum K, and `products` times its square K∘K."""

    bank: Bank
    weights: np.ndarray
    products: float

    @property
    def names(self) -> list[str]:
        return self.bank.names

    def named_weights(self, weights: np.ndarray) -> np.ndarray:
        return weights * np.bincount(self.bank.view_of, self.weights)

    def weighted_families(self) -> list[tuple[Family, np.ndarray]]:
        """Those that add anything, each with its kernels' weights."""
        ends = np.cumsum([len(family.shapes) for family in self.bank.families])
        pairs = zip(self.bank.families, np.split(self.weights, ends[:-1]), strict=True)
        return [(family, weights) for family, weights in pairs if (weights * family.scales).any()]

    def blocks(self, views: Sequence[View]) -> Iterator[np.ndarray]:
        yield with_products(weighted_sum(self.bank.blocks(views), self.weights), self.products)

    def training_block(self) -> np.ndarray:
        return with_products(weighted_sum(self.bank.training_blocks(), self.weights), self.products)

    def model(self, fit: RidgeFit) -> KernelModel:
        return KernelModel(self, np.ones(1), fit.coefficients, fit.intercepts)


def present_in(view: View) -> np.ndarray:
    """The mask of the samples that have the view."""
    return has_values(view.values) if isinstance(view, Table) else np.ones(len(view), bool)


def _geometries(view: View, select: Select | None) -> Mapping[str, Embedding | None]:
    if not isinstance(view, Table):
        return {"distance" if view.is_distance else "kernel": None}
    return learn_embeddings(view.values, select)
