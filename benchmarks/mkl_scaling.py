"""How the time and memory of lp-norm MKL grow with the samples and with the kernels.

    python benchmarks/mkl_scaling.py

The kernels are generated and of full rank. The largest case needs 4 GB.
"""

import time
import tracemalloc

from paper_problem import GRID, generated_kernels
from threadpoolctl import threadpool_limits

from mtmkl import mkl_path
from mtmkl.launch.provenance import processor

SIZES = [(n, 8) for n in (1250, 2500, 5000, 10_000)] + [(1250, m) for m in (25, 50, 100, 200)]


def measure(n: int, m: int) -> str:
    kernels, labels = generated_kernels(n, m, n_classes=1)
    size = sum(kernel.nbytes for kernel in kernels)
    cells = [f"{n:,}", str(m), f"{size / 1e6:,.0f} MB"]
    for p in (2, 1):
        tracemalloc.start()
        started = time.process_time()
        mkl_path(kernels, labels[:, 0], GRID, p)
        seconds, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        cells += [f"{seconds:.2f} s", f"{1 + peak / size:.2f}×"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    measure(500, 2)  # compile
    print(f"{processor()}, one thread; nine values of C\n")
    print("| n | m | Kernels | p = 2: time | memory | p = 1: time | memory |\n" + "|--:" * 7 + "|")
    for n, m in SIZES:
        print(measure(n, m), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
