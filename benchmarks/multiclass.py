"""The multiclass solvers on the kernels of a finished run, and OBSCURE's rate of convergence.

    python benchmarks/multiclass.py results/caltech [--per-class 30]

Settings are fixed, not searched, and times are CPU seconds of one thread.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from mtmkl.evaluation.class_splits import draw_class_split
from mtmkl.evaluation.metrics import mean_class_accuracy
from mtmkl.io.records import Labels
from mtmkl.io.storage import read_json
from mtmkl.kernels.kernels import ViewKernels
from mtmkl.kernels.store import KernelStore
from mtmkl.kernels.views import Matrix
from mtmkl.solvers.multiclass.dual import DualSolver
from mtmkl.solvers.multiclass.kernel_lists import combine
from mtmkl.solvers.multiclass.losses import make_loss
from mtmkl.solvers.multiclass.lp_beta import Experts
from mtmkl.solvers.multiclass.model import MulticlassModel, Solution
from mtmkl.solvers.multiclass.obscure import Obscure
from mtmkl.solvers.multiclass.one_vs_rest import average_path
from mtmkl.solvers.multiclass.silp import silp_path
from mtmkl.solvers.weights import p_from_block_norm

C, P, NU, TOL = 10.0, p_from_block_norm(1.1), 0.8, 1e-2
RATE_PER_CLASS, RATE_C, RATE_EPOCHS = 5, 1.0, (4, 16, 64, 256, 1024)


def solvers(kernels: np.ndarray, labels: np.ndarray) -> dict[str, Callable[[], object]]:
    count = labels.max() + 1
    signs = 2 * np.eye(count)[labels] - 1
    hinge, equal = make_loss("hinge", count), np.full(len(kernels), 1 / len(kernels))

    def stochastic() -> MulticlassModel:
        solver = Obscure(hinge, P)
        list(solver.run(kernels, labels, C, 100, 30, np.random.default_rng(0)))
        return solver.model()

    def lp_beta() -> MulticlassModel:
        folds = np.argsort(np.argsort(labels, kind="stable")) % 5
        return Experts(kernels, signs, [C] * len(kernels), folds, TOL).mix(NU)[0]

    def libsvm() -> MulticlassModel:
        svms = OneVsRestClassifier(SVC(C=C, kernel="precomputed", tol=2 * TOL))
        svms.fit(combine(kernels, equal).astype(np.float64), labels)
        coefficients = np.zeros((len(labels), count))
        for label, svm in enumerate(svms.estimators_):
            coefficients[svm.support_, label] = svm.dual_coef_[0]
        return MulticlassModel(
            equal, coefficients, np.hstack([svm.intercept_ for svm in svms.estimators_])
        )

    return {
        "OBSCURE, dual": lambda: DualSolver(kernels, labels, hinge, TOL).solve(C, P),
        "OBSCURE, stochastic": stochastic,
        "SILP": lambda: next(silp_path(kernels, signs, [C], TOL)),
        "SILP, not stabilised": lambda: next(silp_path(kernels, signs, [C], TOL, stride=1)),
        "LP-β": lp_beta,
        "Average kernel": lambda: average_path(kernels, signs, [C], TOL)[0],
        "Average kernel, scikit-learn": libsvm,
    }


def compare(views: list[Matrix], labels: np.ndarray, train: np.ndarray, test: np.ndarray) -> None:
    source, kernels = ViewKernels.fit([view[train] for view in views])
    test_kernels = np.array(list(source.blocks([view[test] for view in views])))
    for warm_up in solvers(kernels[:2, :30, :30].copy(), np.arange(30) % 3).values():
        warm_up()
    print(f"{len(train)} samples, {labels.max() + 1} classes, {len(kernels)} kernels, C = {C:g}\n")
    print(
        "| Solver | Seconds | Times the dual's | Rounds | Gap | Test accuracy |\n|---"
        + "|--:" * 5
        + "|"
    )
    first = None
    for name, solve in solvers(kernels, labels[train]).items():
        started, found = time.thread_time(), solve()
        seconds = time.thread_time() - started
        first = first or seconds
        model, proof = found, " | "
        if isinstance(found, Solution):
            model, proof = found.model, f"{found.rounds} | {found.gap:.4f}"
        accuracy = mean_class_accuracy(labels[test], model.scores(test_kernels).argmax(axis=1))
        timing = f"{seconds:.1f} | {seconds / first:.1f}"
        print(f"| {name} | {timing} | {proof} | {accuracy:.1%} |", flush=True)


def convergence_rate(kernels: np.ndarray, labels: np.ndarray) -> None:
    """The theorem's expression has an unstated constant, so compare slopes, not heights."""
    hinge, samples = make_loss("hinge", labels.max() + 1), len(labels)
    optimum = DualSolver(kernels, labels, hinge, tol=1e-4).solve(RATE_C, P)
    lower_bound, regularisation = optimum.objective * (1 - optimum.gap), 1 / (RATE_C * samples)
    solver, epoch, rows = Obscure(hinge, P), 0, []
    for stage in solver.run(
        kernels, labels, RATE_C, 100, RATE_EPOCHS[-1], np.random.default_rng(0)
    ):
        epoch += stage == "descent"
        if epoch in RATE_EPOCHS:
            steps, q = epoch * samples, solver.q
            excess = regularisation * (solver.objective(kernels, labels, RATE_C) - lower_bound)
            rate = min(q / (regularisation * steps), solver.radius * np.sqrt(q / steps))
            rows.append((steps, excess, len(kernels) ** (1 / q) * rate))
    print(f"\n{samples} samples, C = {RATE_C:g}\n")
    print("| Steps T | Distance from the optimum | F^(1/q) min(q/λT, R√(q/T)) |\n|--:|--:|--:|")
    for steps, excess, bound in rows:
        print(f"| {steps:,} | {excess:.2g} | {bound:.2g} |")
    logs = np.log(rows)
    slopes = np.polyfit(logs[:, 0], logs[:, 1:], 1)[0]
    print(f"| Slope against log T | {slopes[0]:.2f} | {slopes[1]:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="the folder of a multiclass run")
    parser.add_argument("--per-class", type=int, default=30)
    arguments = parser.parse_args()
    work = arguments.out / "work"
    stores = [
        work / "distances" / f"{name}.h5" for name in read_json(work / "plan.json")["kernels"]
    ]
    labels = Labels.load(work / "labels.h5").labels.argmax(axis=1)
    views = [Matrix.stored(KernelStore(store)) for store in stores]
    places, test = draw_class_split(labels, np.random.default_rng(0), arguments.per_class, 50)
    train, few = (np.flatnonzero(places < size) for size in (arguments.per_class, RATE_PER_CLASS))
    with threadpool_limits(1):
        compare(views, labels, train, test)
        convergence_rate(ViewKernels.fit([view[few] for view in views])[1], labels[few])


if __name__ == "__main__":
    main()
