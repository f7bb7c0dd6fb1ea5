"""A weighted bank's blocks on a GPU. Only the rows go there, and not the blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from mtmkl.kernels.kernels import weighted_sum
from mtmkl.kernels.views import Table, View
from mtmkl.methods.auto.bank import Family, WeightedBank, present_in
from mtmkl.methods.auto.embeddings import PiecewiseLinear, dense, inner_products, squared_lengths
from mtmkl.methods.auto.fused import SHRINK
from mtmkl.methods.auto.objective import with_products
from mtmkl.solvers.devices import CPU, Array, Device

_STRIP_ENTRIES = 2**25  # of the training block; about six such strips are held beside it


def on_device(kernel: WeightedBank, device: Device) -> "WeightedBank | DeviceBank":
    return kernel if device is CPU else DeviceBank(kernel, device)


class DeviceBank:
    """Gives the `blocks` and the `training_block` of `WeightedBank`, in float32."""

    def __init__(self, kernel: WeightedBank, device: Device) -> None:
        self.bank, self.products, self.device = kernel.bank, kernel.products, device
        used = kernel.weighted_families()
        self.families = [_Family(own, self.bank.views[own.view], device) for own, _ in used]
        self.weights = np.concatenate([np.zeros(0), *(weights for _, weights in used)])

    def blocks(self, views: Sequence[View]) -> Iterator[Array]:
        yield self._mixed([self.bank.prepared(at, view) for at, view in enumerate(views)])

    def training_block(self) -> Array:
        size = len(self.bank.views[0])
        whole = self.device.zeros((size, size), self.device.xp.float32)
        for first in range(0, size, step := max(_STRIP_ENTRIES // size, 1)):
            rows = slice(first, first + step)
            whole[rows] = self._mixed([view[rows] for view in self.bank.views], first)
        return whole

    def _mixed(self, views: Sequence[View], first: int | None = None) -> Array:
        if not self.families:  # every view is constant
            shape = len(views[0]), len(self.bank.views[0])
            return self.device.zeros(shape, self.device.xp.float32)
        blocks = (block for own in self.families for block in own.blocks(views, first))
        return with_products(weighted_sum(blocks, self.weights), self.products)


class _Family:
    """A family with its constants, and the training samples' points, on the device."""

    def __init__(self, family: Family, train: View, device: Device) -> None:
        constants = {name: getattr(family, name) for name in ("present", "anchors", "offsets")}
        self.family = replace(family, **{name: device.put(own) for name, own in constants.items()})
        self.train, self.device = train, device
        if family.embedding is not None:
            self.points, self.lengths = self._embedded(train)

    def blocks(self, views: Sequence[View], first: int | None) -> Iterator[Array]:
        """If these are the training samples from the `first` on, a missing view counts as noise."""
        view = views[self.family.view]
        absent, (products, distances) = ~present_in(view), self._compare(view)
        blocks = self.family.blocks_from(products, distances, self.device.put(absent))
        for block, scale in zip(blocks, self.family.scales, strict=True):
            if first is not None:
                block[np.flatnonzero(absent), first + np.flatnonzero(absent)] = float(scale > 0)
            yield block

    def _compare(self, view: View) -> list[Array]:
        put, float32 = self.device.put, self.device.xp.float32
        if self.family.embedding is None:
            pair = self.family.compare(view, self.train)
            return [None if part is None else put(part, float32) for part in pair]
        points, lengths = self._embedded(view)
        products = put(inner_products(points, self.points))
        if self.family.shapes == ("linear",):
            return [products, None]
        return [products, lengths[:, None] - 2 * products + self.lengths]

    def _embedded(self, view: View) -> tuple[Array, Array]:
        """The points and their squared lengths. Sparse points stay with SciPy."""
        embedding, put, xp = self.family.embedding, self.device.put, self.device.xp
        assert isinstance(view, Table) and embedding is not None
        if isinstance(embedding, PiecewiseLinear):  # 16 bins a column, so it is expanded there
            used, of_bin = np.unique(embedding.columns, return_inverse=True)
            values = put(dense(view.values[:, used]))[:, of_bin]
            filled = ((values - put(embedding.starts)) / put(embedding.widths)).clip(0, 1)
            points = xp.nan_to_num(filled - put(embedding.means)) * put(embedding.factors)
        elif sparse.issparse(points := embedding(view.values, np.float32)):
            return points, put(SHRINK * squared_lengths(points), xp.float32)
        points = put(points, xp.float32)
        return points, (points * points).sum(axis=1) * float(SHRINK)
