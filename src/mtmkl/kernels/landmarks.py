"""Kernels against a few of the training items, the landmarks, so that no array is n × n.

A block costs so many entries that a bank's mixture is made here in one compiled pass a family.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mtmkl.jit import compiled_fast
from mtmkl.kernels.bank import Bank, Family, compacted, present_in
from mtmkl.kernels.embeddings import Matrix as Points
from mtmkl.kernels.embeddings import inner_products, squared_lengths
from mtmkl.kernels.views import Matrix, Table, View

SHAPES = ("linear", "gaussian", "narrow", "exponential")
ENTRIES_AT_ONCE = 2**21  # so that a family's products are still in the cache when they are read
_SHRINK = 1 - 8 * np.finfo(np.float32).eps  # as in the bank: equal rows lie at exactly 0
f32 = np.float32


@dataclass(frozen=True, eq=False)
class Landmarks:
    """As `mtmkl.methods.ridge.Mixture`, of a bank whose items are the landmarks."""

    bank: Bank
    shares: np.ndarray
    products: float

    @property
    def names(self) -> list[str]:
        return self.bank.names

    def named_weights(self, weights: np.ndarray) -> np.ndarray:
        return weights * np.bincount(self.bank.view_of, self.shares)

    def blocks(self, views: Sequence[View]) -> Iterator[np.ndarray]:
        total = np.zeros((len(views[0]), len(self.bank.views[0])), f32)
        views = [compacted(view) for view in views]
        present = [present_in(view) for view in views]
        for term in self._terms:
            at = term.family.view
            if rows := np.flatnonzero(present[at]).tolist():
                term.add_to(total, views[at] if present[at].all() else views[at][rows], rows)
        _add_square(total, f32(self.products))
        yield total

    @cached_property
    def _terms(self) -> list["_Term"]:
        ends = np.cumsum([len(family.shapes) for family in self.bank.families])
        return [
            _Term(family, self.bank.views[family.view], shares * family.scales)
            for family, shares in zip(self.bank.families, np.split(self.shares, ends), strict=False)
            if (shares * family.scales).any()
        ]


class _Term:
    """The weighted sum of one family's kernels."""

    def __init__(self, family: Family, train: View, weights: np.ndarray) -> None:
        self.family, self.train = family, train
        self.weights = np.zeros(len(SHAPES), f32)
        self.weights[[SHAPES.index(shape) for shape in family.shapes]] = weights
        self.columns = np.zeros((4, len(train)), f32)
        """Each landmark's squared length, share in the centre, offset, and presence."""
        self.columns[1, family.anchors] = 1 / len(family.anchors)
        self.columns[2:] = weights @ family.offsets, family.present
        self.points: Points = None
        if family.embedding is not None:
            assert isinstance(train, Table)
            self.points = family.embedding(train.values, f32)
            self.columns[0] = _SHRINK * squared_lengths(self.points)

    def add_to(self, total: np.ndarray, view: View, rows: list[int]) -> None:
        step, unit = max(ENTRIES_AT_ONCE // len(self.train), 1), f32(1 / self.family.mean_distance)
        for first in range(0, len(rows), step):
            some = slice(first, first + step)
            products, lengths = self._compare(view[some])
            _add(total, np.array(rows[some]), products, lengths, unit, self.weights, self.columns)

    def _compare(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        """Inner products, and the rows' squared lengths. Distances d count as products −d/2."""
        if self.family.embedding is None:
            block = np.ascontiguousarray(view.against(self.train), f32)
            block *= -0.5 if view.is_distance else 1
            return block, np.zeros(len(view), f32)
        assert isinstance(view, Table)
        points = self.family.embedding(view.values, f32)
        products = np.ascontiguousarray(inner_products(points, self.points))
        return products, (_SHRINK * squared_lengths(points)).astype(f32)


def eligible(views: Sequence[View]) -> np.ndarray:
    """The mask of the items that others can be measured against, and so can be landmarks."""
    mask = np.ones(len(views[0]), bool)
    for view in views:
        if isinstance(view, Matrix) and view.columns is not None:
            mask &= np.isin(view.rows, view.columns)
    return mask


@compiled_fast
def _decay(x: np.float32) -> np.float32:
    """exp(−x) for x from 0 to 80, to float32's precision, in a form that can be vectorised."""
    halvings = np.int32(x * f32(1.442695) + f32(0.5))
    rest = f32(halvings) * f32(0.69314718) - x
    series = f32(1 / 24) + rest * (f32(1 / 120) + rest * f32(1 / 720))
    series = f32(1) + rest * (f32(1) + rest * (f32(0.5) + rest * (f32(1 / 6) + rest * series)))
    return series * np.int32((127 - halvings) << 23).view(f32)


@compiled_fast
def _add(
    total: np.ndarray,
    rows: np.ndarray,
    products: np.ndarray,
    lengths: np.ndarray,
    unit: np.float32,
    weights: np.ndarray,
    columns: np.ndarray,
) -> None:
    linear, gaussian, narrow, exponential = weights
    own_lengths, shares, offsets, present = columns[0], columns[1], columns[2], columns[3]
    values = np.empty(total.shape[1], f32)
    for at in range(len(rows)):
        inner, out, length, centre = products[at], total[rows[at]], lengths[at], f32(0)
        for column in range(len(values)):
            value = linear * inner[column]
            distance = unit * (length + own_lengths[column] - f32(2) * inner[column])
            distance = distance if distance > f32(0) else f32(0)
            distance = distance if distance < f32(20) else f32(20)
            if gaussian + narrow > 0:
                near = _decay(distance)
                value += near * (gaussian + narrow * near * near)
            if exponential > 0:
                value += exponential * _decay(f32(2) * np.sqrt(distance))
            values[column] = value
            centre += shares[column] * value
        for column in range(len(values)):
            out[column] += present[column] * (values[column] - centre - offsets[column])


@compiled_fast
def _add_square(total: np.ndarray, products: np.float32) -> None:
    entries = total.ravel()
    for at in range(len(entries)):
        entries[at] *= f32(1) + products * entries[at]
