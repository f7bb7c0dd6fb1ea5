"""lp-norm MKL against a scikit-learn loop, on the multi-task experiment or on public tables.

    python benchmarks/mkl_speed.py [RUN]
    python benchmarks/mkl_speed.py --tables FOLDER

RUN is the output folder of a `voc` run, whose second stage is timed. Without it, a problem of the
same size is generated. FOLDER is described in table_problems.py.
Both solvers get the same dense float32 kernels and nine values of C, and stop at the same gap.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from paper_problem import GRID, Problem, exact_mkl, from_run, generated
from sklearn.svm import SVC
from table_problems import table_problems
from threadpoolctl import threadpool_limits

from mtmkl import MKLClassifier, mkl_path
from mtmkl.kernels.output import OutputKernels
from mtmkl.launch.provenance import processor
from mtmkl.solvers import MKLSolution, mkl_paths
from mtmkl.solvers.stack import KernelStack

TOL = 1e-3
PEER_SECONDS = 60
FIRST_CALL = """
import time, numpy as np
from mtmkl import mkl_path
points = np.random.default_rng(0).random((2, 50, 3), np.float32)
started = time.process_time()
mkl_path(points @ points.mT, np.arange(50) % 2 * 2 - 1, [1.0], p=1)
print(time.process_time() - started)
"""


def timed(
    work: Callable[[], Any], repeats: int = 1, clock: Any = time.process_time
) -> tuple[float, Any]:
    """The least seconds of some repeats, and the result."""
    seconds = []
    for _ in range(repeats):
        started = clock()
        result = work()
        seconds.append(clock() - started)
    return min(seconds), result


def gaps(
    outputs: np.ndarray, weights: np.ndarray, coef: np.ndarray, y: np.ndarray, C: float, p: float
) -> tuple[float, float]:
    """From outputs K_j a: the relative gap of MKL and of its SVM, at the best intercept."""
    norms, scores = outputs @ coef, weights @ outputs
    intercept = np.sort(y - scores)[np.sum(y > 0) - 1]
    primal = weights @ norms / 2 + C * np.maximum(0, 1 - y * (scores + intercept)).sum()
    dual_norm = np.linalg.norm(norms, np.inf if p == 1 else p / (p - 1))
    return 1 - (coef @ y - dual_norm / 2) / primal, 1 - (coef @ y - weights @ norms / 2) / primal


def scikit_learn_loop(kernels: np.ndarray, y: np.ndarray, p: float) -> list[float]:
    """SVC and the analytic update of the weights. Returns the gap at each C that it finished.

    The weights carry over from C to C, and SVC's tolerance is tightened only when it is in the way.
    """
    deadline = time.process_time() + PEER_SECONDS
    weights, finished = np.full(len(kernels), len(kernels) ** (-1 / p)), []
    for C in GRID:
        svm_tol = 1e-3
        while time.process_time() < deadline:
            combined = np.tensordot(weights.astype(np.float32), kernels, 1)
            svm = SVC(kernel="precomputed", C=C, tol=svm_tol).fit(combined, y)
            coef = np.zeros(len(y))
            coef[svm.support_] = svm.dual_coef_[0]
            outputs = kernels @ coef.astype(np.float32)
            gap, svm_gap = gaps(outputs, weights, coef, y, C, p)
            if gap <= TOL:
                finished.append(gap)
                break
            if svm_gap > TOL / 2:
                svm_tol = max(svm_tol / 10, 1e-7)
            weights = (weights**2 * np.maximum(outputs @ coef, 0)) ** (1 / (p + 1))
            # Subnormal weights would slow the peer's arithmetic.
            weights = np.maximum(weights / np.linalg.norm(weights, p), 1e-12)
    return finished


def worst_gap(path: list[MKLSolution], kernels: np.ndarray, y: np.ndarray, p: float) -> float:
    """Our gap, worked out afresh in float64 from the dense kernels."""
    coefs = np.array([solved.dual_coef for solved in path])
    outputs = np.stack([coefs @ kernel for kernel in kernels], axis=1)
    return max(
        gaps(rows, solved.weights, solved.dual_coef, y, solved.C, p)[0]
        for rows, solved in zip(outputs, path, strict=True)
    )


def streaming_seconds(path: list[MKLSolution], kernels: np.ndarray) -> float:
    """The time to read, at the speed of BLAS, the rows that this path needed.

    That is every kernel once, to check it; and in each round the support vectors' rows of the
    kernels of full rank, once to add up those in use and once to evaluate all. The rough
    Newton step that may open a C is not counted.
    """
    m, n, _ = kernels.shape
    full_rank = KernelStack.of(kernels).factorised().dense
    rows = m * n + sum(
        (solved.n_iter + (solved is path[0]))  # the first C starts with one rough round more
        * np.count_nonzero(solved.dual_coef)
        * (len(full_rank) + np.count_nonzero(solved.weights[full_rank]))
        for solved in path
    )
    one_pass, _ = timed(lambda: kernels.reshape(-1, n) @ kernels[0, 0], 5)
    return one_pass * rows / (m * n)


def compare_one_class(problem: Problem, task: int, p: float) -> None:
    kernels, y = problem.one_class(task)
    ours, path = timed(partial(mkl_path, kernels, y, GRID, p, TOL), 3)
    peer, finished = timed(partial(scikit_learn_loop, kernels, y, p))
    more = "" if len(finished) == len(GRID) else "over "
    print(
        f"| {problem.classes[task]} | {p:g} | {ours:.2f} s | {worst_gap(path, kernels, y, p):.1e} "
        f"| {more}{peer:.1f} s | {len(finished)} of {len(GRID)} | {more}{peer / ours:.0f}× "
        f"| {ours / streaming_seconds(path, kernels):.1f}× |",
        flush=True,
    )


def compare_on_tables(folder: Path) -> None:
    """At p = 2. Each solver's time is its best of three, taken in turns."""
    print(f"{processor()}\n")
    print("| Data | Kernels | n | m | mtmkl | Its worst gap | Loop | Ratio |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    ratios = []
    for name, kind, kernels, y in table_problems(folder):
        ours = peer = np.inf
        for _ in range(3):
            seconds, path = timed(partial(mkl_path, kernels, y, GRID, 2, TOL))
            peer_seconds, finished = timed(partial(scikit_learn_loop, kernels, y, 2))
            ours, peer = min(ours, seconds), min(peer, peer_seconds)
        ratios.append(peer / ours)
        more = "" if len(finished) == len(GRID) else "over "
        print(
            f"| {name} | {kind} | {len(y):,} | {len(kernels)} | {1e3 * ours:,.0f} ms "
            f"| {worst_gap(path, kernels, y, 2):.1e} | {more}{1e3 * peer:,.0f} ms "
            f"| {more}{peer / ours:.1f}× |",
            flush=True,
        )
    print(f"\nGeometric mean {np.exp(np.log(ratios).mean()):.1f}×, median {np.median(ratios):.1f}×")


def compare_all_classes(problem: Problem, p: float) -> None:
    def fit(n_jobs: int = 1) -> list[list[MKLSolution]]:
        outputs = OutputKernels.literal(problem.scores)
        second = replace(exact_mkl(problem.features, problem.labels, p), outputs=outputs)
        stack, allowed = second.stack, second.allowed
        return mkl_paths(stack, problem.labels, GRID, p, TOL, allowed=allowed, n_jobs=n_jobs)

    one, paths = timed(fit, clock=time.perf_counter)
    two, _ = timed(partial(fit, n_jobs=2), clock=time.perf_counter)
    gap = max(solved.gap for path in paths for solved in path)
    print(f"| {p:g} | {one:.1f} s | {two:.1f} s | {one / two:.2f}× | {gap:.1e} |", flush=True)


def report_memory(problem: Problem, task: int) -> None:
    kernels, y = problem.one_class(task)
    for name, fit in {
        "`mkl_path`, p = 2": partial(mkl_path, kernels, y, GRID, 2),
        "`mkl_path`, p = 1": partial(mkl_path, kernels, y, GRID, 1),
        "`MKLClassifier`, a list": partial(MKLClassifier().fit, list(kernels), y),
        "`MKLClassifier`, C-ordered (n, n, m)": partial(MKLClassifier().fit, np.dstack(kernels), y),
    }.items():
        tracemalloc.start()
        fit()
        peak = 1 + tracemalloc.get_traced_memory()[1] / kernels.nbytes
        tracemalloc.stop()
        print(f"| {name} | {peak:.2f}× |", flush=True)


def report_compilation() -> None:
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
        first, later = (
            float(subprocess.check_output([sys.executable, "-c", FIRST_CALL], env=environment))
            for _ in range(2)
        )
    print(f"\nFirst call: {first:.1f} s to compile; {later:.2f} s in later processes.")


def main(problem: Problem) -> None:
    by_size = np.argsort((problem.labels > 0).sum(axis=0), kind="stable")
    rarest, median, commonest = by_size[[0, len(by_size) // 2, -1]]
    count = len(problem.features) + len(by_size) - 1
    print(f"{processor()}; {problem.origin}: n = {len(problem.labels)}, {count} kernels\n")
    print(
        "| Class | p | mtmkl | Its worst gap | Loop | C it finished | Ratio | mtmkl ÷ streaming |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for task, p in [(rarest, 2), (median, 2), (commonest, 2), (median, 1)]:
        compare_one_class(problem, task, p)
    print(f"\n| p, all {len(by_size)} classes | One job | Two jobs | Ratio | Worst gap |")
    print("|--:|--:|--:|--:|--:|")
    for p in (2, 1, np.inf):
        compare_all_classes(problem, p)
    print("\n| Fit | Kernels plus peak allocation, ÷ kernels |\n|---|--:|")
    report_memory(problem, median)
    report_compilation()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("run", nargs="?", type=Path)
    parser.add_argument("--tables", type=Path)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        if arguments.tables:
            compare_on_tables(arguments.tables)
        else:
            main(from_run(arguments.run) if arguments.run else generated())
