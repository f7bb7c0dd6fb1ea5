"""Threads that share the kernels, and that Ctrl-C can stop."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import cache
from threading import Event
from typing import TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, for the controller to find)
from threadpoolctl import ThreadpoolController

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def map_in_threads(
    work: Callable[[int, Piece, Event], Result], pieces: Sequence[Piece], n_jobs: int | None
) -> list[Result]:
    """work(position, piece, stop) for each piece, in order. `stop` is set if the caller leaves."""
    stop = Event()
    if n_jobs in (None, 1) or len(pieces) == 1:
        return [work(position, piece, stop) for position, piece in enumerate(pieces)]

    # Imported here, as most workflow jobs run one thread and start faster without it.
    from joblib import effective_n_jobs

    with one_blas_thread(), ThreadPoolExecutor(effective_n_jobs(n_jobs)) as pool:
        try:
            return list(pool.map(work, range(len(pieces)), pieces, [stop] * len(pieces)))
        finally:
            stop.set()


def blas_threads() -> int:
    """As many as NumPy's matrix products use now, so that the same limits hold for ours."""
    return min((pool["num_threads"] for pool in _blas().info()), default=1)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For loops that turn between NumPy's BLAS and SciPy's, whose idle threads spin against each
    other: on two cores, such a loop takes twice as long with two threads as with one."""
    # A fit in another thread may have set the limit. Its 1 must not be what is restored.
    with _blas().limit(limits=1) if blas_threads() > 1 else nullcontext():
        yield


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
