"""Threads that share the kernels, and that Ctrl-C can stop."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def map_in_threads(
    work: Callable[[int, Piece, Event], Result], pieces: Sequence[Piece], n_jobs: int | None
) -> list[Result]:
    """work(position, piece, stop) for each piece, in order. `stop` is set if the caller leaves."""
    stop = Event()
    if n_jobs in (None, 1) or len(pieces) == 1:
        return [work(position, piece, stop) for position, piece in enumerate(pieces)]

    # Imported here, as most workflow jobs run one thread and start faster without them.
    from joblib import effective_n_jobs
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1), ThreadPoolExecutor(effective_n_jobs(n_jobs)) as pool:
        try:
            return list(pool.map(work, range(len(pieces)), pieces, [stop] * len(pieces)))
        finally:
            stop.set()


def blas_threads() -> int:
    """As many as NumPy's matrix products use now, so that the same limits hold for ours."""
    from threadpoolctl import threadpool_info

    blas = (pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
    return min(blas, default=1)
