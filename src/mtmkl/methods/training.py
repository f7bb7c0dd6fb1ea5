"""All that a method may see. No test sample comes here."""

import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from mtmkl.evaluation.tasks import Task
from mtmkl.evaluation.time_series import periods
from mtmkl.kernels.kernels import Kernel, ViewKernels
from mtmkl.kernels.views import View
from mtmkl.solvers.devices import Device, device_named
from mtmkl.solvers.multiclass.kernel_lists import KernelList, OnDemand

Result = TypeVar("Result")


@dataclass(frozen=True)
class Settings:
    """The methods' part of the config; config.yaml says what each one means."""

    Cs: Sequence[float] = (1.0,)
    tol: float = 1e-3
    width: float = 1
    unit_variance: bool = True
    stage1_C: float | None = None
    output_width: float = 1
    standardise_outputs: bool = False
    block_norms: Sequence[float] = (1.1,)
    nus: Sequence[float] = (0.5,)
    online_epochs: int = 100
    epochs: int = 30
    estimators: dict[str, dict[str, Any]] = field(default_factory=dict)
    kernel_bytes: float = np.inf
    """Kernels larger than this are read again for each pass, by the methods that can."""
    landmarks: int | None = None
    """How many training samples the others are measured against; None for exact kernels."""
    exact_samples: int = 0
    """On landmarks, the automatic method also fits so many samples exactly."""
    device: str = "cpu"


class Samples(NamedTuple):
    views: list[View]
    y: np.ndarray


class Memo:
    """Work that several methods need. It is done once, and each of them is charged its time.

    Get what a piece of work needs before it, and not inside it, or that would be charged twice.
    """

    def __init__(self) -> None:
        self._done: dict[Hashable, tuple[Any, float]] = {}
        self._charged: set[Hashable] = set()
        self._saved_seconds = 0.0

    def get(self, key: Hashable, make: Callable[[], Result]) -> Result:
        if key not in self._done:
            started = time.process_time()
            self._done[key] = make(), time.process_time() - started
        elif key not in self._charged:
            self._saved_seconds += self._done[key][1]
        self._charged.add(key)
        return self._done[key][0]

    def seconds(self, key: Hashable) -> float:
        return self._done[key][1]

    def put(self, key: Hashable, result: object, seconds: float) -> None:
        """Work that an earlier job has done."""
        self._done[key] = result, seconds

    def stopwatch(self, free: Sequence[Hashable] = ()) -> Callable[[], float]:
        """A function that gives the CPU seconds from now on, had nothing but ``free`` been done."""
        self._charged = set(free)
        started = time.process_time() + self._saved_seconds
        return lambda: time.process_time() + self._saved_seconds - started


@dataclass(frozen=True, eq=False)
class TrainingSet:
    views: list[View]
    y: np.ndarray
    """(n, classes) in {1, −1, 0}, where 0 is unknown; a regression's values, with NaN."""
    task: Task
    groups: np.ndarray | None = None
    """(n,): held-out scores leave whole groups out."""
    order: np.ndarray | None = field(default=None, kw_only=True)
    """(n,): the samples' dates or times, if they have any."""
    covariates: Sequence[str] = field(default=(), kw_only=True)
    """The names of the views that the automatic method always keeps."""
    offsets: np.ndarray | None = field(default=None, kw_only=True)
    """Like `targets`: the part that needs no kernel, since the covariates explain it."""
    folds: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    """(n,), for the methods that cross-validate a first stage."""
    weights: np.ndarray | None = None
    """(n,) sample weights, from the estimators that take them."""
    settings: Settings = field(default_factory=Settings)
    seed: Sequence[int] = (0,)
    validation: Samples | None = None
    """Further samples, on which candidates are scored. Without them, `held_outs` are."""
    held_outs: Sequence[np.ndarray] = ()
    """Masks (n,), each left out in turn."""
    test_count: int = 0
    memo: Memo = field(default_factory=Memo, init=False)
    whole: "tuple[TrainingSet, np.ndarray] | None" = None
    """What this is a part of, and which rows of it."""

    @property
    def targets(self) -> np.ndarray:
        """What least squares fits, with NaN where it is unknown or its sample has no weight."""
        targets = self.task.targets(self.y)
        if self.weights is not None:
            targets[self.weights == 0] = np.nan
        return targets

    @property
    def unexplained(self) -> np.ndarray:
        return self.targets if self.offsets is None else self.targets - self.offsets

    @cached_property
    def group_numbers(self) -> np.ndarray:
        """What is held out together, from 0 up: the groups, or periods of time if they are fewer.

        A single group cannot be left out, so then each sample is its own.
        """
        in_time = None if self.order is None else periods(self.order, self.task.targets(self.y))
        given = (own for own in (self.groups, in_time) if own is not None)
        numbered = (np.unique(own, return_inverse=True)[1] for own in given)
        return min(filter(np.any, numbered), key=np.max, default=np.arange(len(self.y)))

    @property
    def sample_weights(self) -> np.ndarray:
        """Positive, with mean 1 over the samples that count."""
        if self.weights is None:
            return np.ones(len(self.y))
        counts = self.weights > 0
        return np.where(counts, self.weights / self.weights[counts].mean(), 1)

    @property
    def costs(self) -> np.ndarray:
        """Each target's weight in the task's loss."""
        return self.task.costs(self.targets, self.sample_weights)

    @property
    def device(self) -> Device:
        return device_named(self.settings.device)

    @property
    def class_numbers(self) -> np.ndarray:
        return self.y.argmax(axis=1)

    def samples(self, rows: np.ndarray) -> Samples:
        return Samples([view[rows] for view in self.views], self.y[rows])

    def only(self, rows: np.ndarray) -> Self:
        """These samples, with nothing learnt from the others."""
        views, y = self.samples(rows)
        return replace(
            self,
            views=views,
            y=y,
            groups=None if self.groups is None else self.groups[rows],
            order=None if self.order is None else self.order[rows],
            offsets=None if self.offsets is None else self.offsets[rows],
            weights=None if self.weights is None else self.weights[rows],
            folds=self.folds[rows] if len(self.folds) else self.folds,
            held_outs=(),
            whole=None,
        )

    def without(self, held_out: np.ndarray) -> Self:
        """The samples outside a mask. Their `kernels` are cut from these, and not made again."""
        kept = np.flatnonzero(~held_out)
        return replace(self.only(kept), whole=(self, kept))

    def kernels(self) -> tuple[ViewKernels, KernelList]:
        """The settings' kernel on each view, and the training blocks."""
        return self.memo.get("kernels", self._make_kernels)

    def with_kernels(self, kernels: ViewKernels, blocks: KernelList) -> Self:
        """For a caller that has made its own `kernels`."""
        self.memo.get("kernels", lambda: (kernels, blocks))
        return self

    def average_kernel(self) -> tuple[ViewKernels, np.ndarray]:
        """The mean of the kernels, each at unit variance, and its training block."""
        equal = np.full(len(self.views), 1 / len(self.views))
        return self.memo.get(
            "average", lambda: ViewKernels.fit_mixture(self.views, equal, self.settings.width)
        )

    def _make_kernels(self) -> tuple[ViewKernels, KernelList]:
        count, size, settings = len(self.views), len(self.y), self.settings
        if self.whole is not None:
            (kernels, blocks), rows = self.whole[0].kernels(), self.whole[1]
            cut = (block.take(rows, axis=1)[rows] for block in blocks)
            return kernels.on(rows), np.fromiter(cut, np.dtype((np.float32, (size, size))), count)
        if 4 * count * size**2 <= settings.kernel_bytes:
            return ViewKernels.fit(self.views, settings.width, settings.unit_variance)
        fits = [Kernel.fit(view, settings.width, settings.unit_variance)[0] for view in self.views]
        return ViewKernels(tuple(fits)), OnDemand(count, lambda at: fits[at].block(self.views[at]))
