"""lp-norm multiple kernel learning along a path of C, for one problem or many."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Real
from threading import Event

import numpy as np
from numpy.typing import ArrayLike

from mtmkl.errors import InputError
from mtmkl.solvers.path import MAX_ITER, MKLSolution, Options, PathSolver
from mtmkl.solvers.stack import KernelStack
from mtmkl.solvers.svm import Tasks
from mtmkl.solvers.weight_bounds import WEIGHT_ERROR
from mtmkl.threads import map_in_threads


def mkl_path(
    kernels: Iterable[ArrayLike] | KernelStack,
    y: ArrayLike,
    Cs: ArrayLike,
    p: float = 2.0,
    tol: float = 1e-3,
    *,
    sample_weight: ArrayLike | None = None,
    max_iter: int = MAX_ITER,
) -> list[MKLSolution]:
    """Solve binary lp-norm MKL for each C, each solve starting from the last.

    Parameters
    ----------
    kernels : sequence of m arrays of shape (n, n)
        Symmetric and positive semi-definite. They are used as given, and not copied if all are
        float32 or all float64.
    y : array-like of shape (n,)
        The labels, 1 or −1.
    Cs : array-like of shape (c,)
        The costs of the hinge loss, in any order.
    p : float
        The norm on the kernel weights, from 1 (few kernels) to `inf` (their plain sum).
    tol : float
        The relative duality gap to reach. The solver goes on until each kernel's share of the
        weights is within 0.02 of the exact one, too.
    sample_weight : array-like of shape (n,), optional
        Factors on C.
    max_iter : int
        The most SVM solves for one C. A `ConvergenceWarning` says if they were too few.

    Returns
    -------
    list of MKLSolution
        One for each C, in the order of `Cs`.
    """
    y = np.asarray(y)
    if y.ndim != 1 or set(y.tolist()) != {1, -1}:
        raise InputError("y must have shape (n,) and hold both labels, 1 and -1, and no other.")
    return mkl_paths(
        kernels, y[:, None], Cs, p, tol, sample_weight=sample_weight, max_iter=max_iter
    )[0]


def mkl_paths(
    kernels: Iterable[ArrayLike] | KernelStack,
    labels: ArrayLike,
    Cs: ArrayLike,
    p: float = 2.0,
    tol: float = 1e-3,
    *,
    allowed: ArrayLike | None = None,
    n_jobs: int | None = 1,
    sample_weight: ArrayLike | None = None,
    max_iter: int = MAX_ITER,
) -> list[list[MKLSolution]]:
    """Solve k binary problems over the same kernels, each as `mkl_path` does.

    Parameters
    ----------
    kernels : sequence of m arrays of shape (n, n)
        As for `mkl_path`.
    labels : array-like of shape (n, k)
        1 or −1; 0 leaves that sample out of that class. A class with one sign only gets a
        constant score.
    Cs : array-like of shape (c,) or (k, c)
        The costs: one grid for all classes, or one for each.
    p, tol, sample_weight, max_iter
        As for `mkl_path`.
    allowed : array-like of bool, of shape (k, m), optional
        The kernels that each class may use. The others get weight 0.
    n_jobs : int
        Threads over classes. They share the kernels and change the result by rounding at most.

    Returns
    -------
    list of list of MKLSolution
        Indexed as [class][C].
    """
    stack = KernelStack.of(kernels)
    costs = checked_sample_weight(sample_weight, stack.n_samples)
    tasks = Tasks.classification(_checked_labels(labels, stack.n_samples).T, costs)
    return solve_paths(stack, tasks, Cs, Options(p, tol, max_iter, n_jobs), allowed)


def solve_paths(
    stack: KernelStack,
    tasks: Tasks,
    Cs: ArrayLike,
    options: Options,
    allowed: ArrayLike | None = None,
) -> list[list[MKLSolution]]:
    """Solve any tasks, as [task][C]."""
    p, tol = options.p, options.tol
    check_settings(p, tol, options.max_iter)
    grids = _checked_grids(Cs, len(tasks))
    allowed = _checked_mask(allowed, len(tasks), len(stack))

    usable = allowed
    if p == np.inf:
        # The weights are known, so the kernels that every task uses are added up once.
        common = stack.dense[allowed[:, stack.dense].all(axis=0)]
        if len(common) > 1 and tol >= 100 * np.finfo(stack.dtype).eps:
            stack = stack.merged(common)
            usable = np.insert(np.delete(allowed, common, axis=1), 0, True, axis=1)
    factorised = stack.factorised()

    def solve(first: int, group: Tasks, stop: Event) -> list[list[MKLSolution]]:
        chosen = usable[first]
        solver = PathSolver(factorised.select(chosen), stack.select(chosen), group, options, stop)
        paths = solver.path(grids[first])
        return [[_on_all_kernels(solved, allowed[first], p) for solved in path] for path in paths]

    groups = [tasks] if options.shared else [tasks[[task]] for task in range(len(tasks))]
    paths = [path for group in map_in_threads(solve, groups, options.n_jobs) for path in group]
    if failure := _failure([solved for path in paths for solved in path], options):
        from sklearn.exceptions import ConvergenceWarning  # slow to import, and rarely needed

        warnings.warn(f"MKL did not converge: {failure}", ConvergenceWarning, stacklevel=3)
    return paths


def _on_all_kernels(solved: MKLSolution, allowed: np.ndarray, p: float) -> MKLSolution:
    weights = np.zeros(len(allowed))
    weights[allowed] = 1.0 if p == np.inf else solved.weights
    return replace(solved, weights=weights)


def _failure(solutions: Sequence[MKLSolution], options: Options) -> str | None:
    worst = max(solutions, key=lambda solved: solved.gap)
    if not worst.gap <= options.tol:
        return (
            f"at C={worst.C:g} the duality gap is {worst.gap:.2g}, above tol={options.tol:g}. "
            "Normalise the kernels, lower C, or raise tol or max_iter. A very small tol also needs "
            "float64 kernels."
        )
    worst = max(solutions, key=lambda solved: solved.share_error)
    if not (options.scores_only or worst.share_error <= WEIGHT_ERROR):
        return (
            f"at C={worst.C:g} the duality gap is within tol, but a kernel's share of the weights "
            f"may be off by {worst.share_error:.2g}. To read the weights, raise max_iter or p, or "
            "use float64 kernels."
        )
    return None


def _checked_labels(labels: ArrayLike, n_samples: int) -> np.ndarray:
    """Labels (n, k) in {1, −1, 0}."""
    labels = np.asarray(labels)
    if labels.ndim != 2 or len(labels) != n_samples or not labels.size:
        raise InputError(
            f"The labels have shape {labels.shape}; expected {n_samples} rows, as in the kernels, "
            "and one column a class."
        )
    if not np.isin(labels, (1, -1, 0)).all():
        raise InputError("The labels must be 1, -1, or 0 for a sample that is left out.")
    return labels


def checked_sample_weight(sample_weight: ArrayLike | None, n_samples: int) -> np.ndarray:
    """Weights (n,) that are finite, not negative and not all zero; ones if there are none."""
    if sample_weight is None:
        return np.ones(n_samples)
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_samples, weights)
    if weights.shape != (n_samples,):
        raise InputError(f"sample_weight has shape {weights.shape}; expected ({n_samples},).")
    if not np.isfinite(weights).all() or weights.min() < 0:
        raise InputError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise InputError("sample_weight is zero for every sample; at least one must be positive.")
    return weights


def check_settings(p: float = 2.0, tol: float = 1e-3, max_iter: int = MAX_ITER) -> None:
    if not (isinstance(p, Real) and p >= 1):
        raise InputError(f"p is {p!r}; the norm on the kernel weights must be from 1 to inf.")
    if not 0 < tol < 1:
        raise InputError(f"tol is {tol}; a relative duality gap must lie between 0 and 1.")
    if not 1 <= max_iter < np.inf:
        raise InputError(f"max_iter is {max_iter}; it must be a whole number, at least 1.")


def _checked_grids(Cs: ArrayLike, n_tasks: int) -> np.ndarray:
    grids = np.atleast_2d(np.asarray(Cs, dtype=np.float64))
    if grids.ndim != 2 or len(grids) not in (1, n_tasks) or not grids.size:
        raise InputError(f"Cs has shape {np.shape(Cs)}; expected (c,) or ({n_tasks}, c), c ≥ 1.")
    if not (np.isfinite(grids) & (grids > 0)).all():
        raise InputError(f"Every C must be positive and finite; got {Cs!s}.")
    return np.broadcast_to(grids, (n_tasks, grids.shape[1]))


def _checked_mask(allowed: ArrayLike | None, n_tasks: int, n_kernels: int) -> np.ndarray:
    shape = (n_tasks, n_kernels)
    mask = np.ones(shape, dtype=bool) if allowed is None else np.asarray(allowed, dtype=bool)
    if mask.shape != shape:
        raise InputError(f"allowed has shape {mask.shape}; expected {shape}: classes by kernels.")
    if not mask.any(axis=1).all():
        raise InputError(f"allowed leaves class {mask.any(axis=1).argmin()} with no kernel.")
    return mask
