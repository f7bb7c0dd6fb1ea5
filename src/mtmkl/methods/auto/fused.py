"""A bank's mixture in one compiled pass a family, for blocks with very many entries."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from threading import Event

import numpy as np

from mtmkl.jit import compiled_fast
from mtmkl.kernels.views import Table, View
from mtmkl.methods.auto.bank import Family, WeightedBank, present_in
from mtmkl.methods.auto.embeddings import PiecewiseLinear, Values, inner_products, squared_lengths
from mtmkl.methods.auto.piecewise_products import PiecewiseProducts
from mtmkl.threads import blas_threads, map_in_threads

SHAPES = ("linear", "gaussian", "narrow", "exponential")
ROWS_A_TASK = 1024  # whatever the threads, so that they change no result
ENTRIES_AT_ONCE = 2**19  # so that the sum stays in the cache while each family is added
SHRINK = 1 - 8 * np.finfo(np.float32).eps  # as in the bank: equal rows lie at exactly 0
f32 = np.float32


@dataclass(frozen=True, eq=False)
class FusedBank(WeightedBank):
    """Gives the blocks of `WeightedBank`, in float32."""

    def blocks(self, views: Sequence[View]) -> Iterator[np.ndarray]:
        yield self._mixed(views, self.bank.prepared, self.products)

    def training_block(self) -> np.ndarray:
        total = self._mixed(self.bank.views, lambda _, view: view, 0)
        for family, weights in self.weighted_families():
            absent = np.flatnonzero(~family.present)
            total[absent, absent] += weights @ (family.scales > 0)
        _add_square(total, f32(self.products))
        return total

    def _mixed(
        self, views: Sequence[View], prepared: Callable[[int, View], View], products: float
    ) -> np.ndarray:
        total, terms = np.zeros((len(views[0]), len(self.bank.views[0])), f32), self._terms
        parts = [slice(first, first + ROWS_A_TASK) for first in range(0, len(total), ROWS_A_TASK)]

        def fill(_: int, rows: slice, stop: Event) -> None:
            if not stop.is_set():
                own = [prepared(at, view[rows]) for at, view in enumerate(views)]
                _fill(total[rows], terms, own, products)

        map_in_threads(fill, parts, blas_threads() if len(parts) > 1 else 1)
        return total

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_terms"}

    @cached_property
    def _terms(self) -> list["_Term"]:
        return [
            _Term(family, self.bank.views[family.view], weights * family.scales)
            for family, weights in self.weighted_families()
        ]


class _Term:
    """The weighted sum of one family's kernels."""

    def __init__(self, family: Family, train: View, weights: np.ndarray) -> None:
        self.view, self.train, self.embedding = family.view, train, family.embedding
        by_shape = np.zeros(len(SHAPES), f32)
        by_shape[[SHAPES.index(shape) for shape in family.shapes]] = weights
        # Each landmark's squared length, weight in the centre, offset, and presence.
        columns = np.zeros((4, len(train)), f32)
        columns[1, family.anchors] = 1 / len(family.anchors)
        columns[2:] = weights @ family.offsets, family.present
        self.constants = f32(1 / family.mean_distance), by_shape, columns
        self.piecewise = None
        if self.embedding is not None:
            assert isinstance(train, Table)
            self.points = self.embedding(train.values, f32)
            columns[0] = _lengths(self.points)
            if isinstance(self.embedding, PiecewiseLinear) and PiecewiseProducts.pays(
                self.embedding
            ):
                self.piecewise = PiecewiseProducts(self.embedding, self.points)

    def measure(self, view: View) -> tuple[Callable[[np.ndarray], np.ndarray], np.ndarray]:
        """A function from rows to their inner products, and all rows' squared lengths."""
        if isinstance(view, Table):
            assert self.embedding is not None
            if self.piecewise and isinstance(self.embedding, PiecewiseLinear):
                filled = self.embedding.filled(view.values, f32)
                return self.piecewise.of(filled), _lengths(self.embedding.points(filled))
            points = self.embedding(view.values, f32)
            return lambda rows: np.ascontiguousarray(
                inner_products(points[rows], self.points)
            ), _lengths(points)
        # Once centred, −d/2 is the inner product of points at the squared distances d.
        factor = f32(-0.5 if view.is_distance else 1)
        return lambda rows: np.multiply(
            view[rows].against(self.train), factor, dtype=f32, order="C"
        ), np.zeros(len(view), f32)


def _fill(total: np.ndarray, terms: list[_Term], views: list[View], squares: float) -> None:
    present = [present_in(view) for view in views]
    measured = [(term, present[term.view], *term.measure(views[term.view])) for term in terms]
    step = max(ENTRIES_AT_ONCE // total.shape[1], 32)
    for first in range(0, len(total), step):
        strip = slice(first, first + step)
        for term, has_view, products, lengths in measured:
            if len(rows := first + np.flatnonzero(has_view[strip])):
                _add(total, rows, products(rows), lengths[rows], *term.constants)
        _add_square(total[strip], f32(squares))


def _lengths(points: Values) -> np.ndarray:
    return (SHRINK * squared_lengths(points)).astype(f32)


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
    own_lengths, in_centre, offsets, present = columns[0], columns[1], columns[2], columns[3]
    width = total.shape[1]
    values, distances = np.empty(width, f32), np.empty(width, f32)
    # Several short loops, since the processor can then overlap more of their rounds.
    for at in range(len(rows)):
        inner, out, length, centre = products[at], total[rows[at]], lengths[at], f32(0)
        for column in range(width):
            values[column] = linear * inner[column]
            distance = unit * (length + own_lengths[column] - f32(2) * inner[column])
            distance = distance if distance > f32(0) else f32(0)
            distances[column] = distance if distance < f32(20) else f32(20)
        if gaussian + narrow > 0:
            for column in range(width):
                near = _decay(distances[column])
                values[column] += near * (gaussian + narrow * near * near)
        if exponential > 0:
            for column in range(width):
                values[column] += exponential * _decay(f32(2) * np.sqrt(distances[column]))
        for column in range(width):
            centre += in_centre[column] * values[column]
        for column in range(width):
            out[column] += present[column] * (values[column] - centre - offsets[column])


@compiled_fast
def _add_square(total: np.ndarray, products: np.float32) -> None:
    entries = total.ravel()
    for at in range(len(entries)):
        entries[at] *= f32(1) + products * entries[at]
