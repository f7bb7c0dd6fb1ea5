"""What the solver accepts, what it refuses, and that it can be stopped."""

import signal
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from mkl_problems import make_problem
from numpy.testing import assert_allclose, assert_array_equal

from mtmkl import InputError, mkl_path
from mtmkl.solvers import mkl_paths, svm


def memory_mapped(kernel, folder):
    path = folder / f"{id(kernel)}.npy"
    np.save(path, kernel)
    return np.load(path, mmap_mode="r")


LAYOUTS = {
    "lists": lambda kernel, _: kernel.tolist(),
    "float32": lambda kernel, _: kernel.astype(np.float32),
    "big-endian": lambda kernel, _: kernel.astype(">f8"),
    "Fortran": lambda kernel, _: np.asfortranarray(kernel),
    "corner of a larger array": lambda kernel, _: np.pad(kernel, 3)[3:-3, 3:-3],
    "strided": lambda kernel, _: np.dstack([kernel, -kernel])[..., 0],
    "rows backwards in memory": lambda kernel, _: kernel[::-1].copy()[::-1],
    "DataFrame": lambda kernel, _: pd.DataFrame(kernel),
    "read-only memory map": memory_mapped,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_fit_and_is_left_unchanged(layout, tmp_path):
    kernels, _, y = make_problem(0, n=41)
    given = [LAYOUTS[layout](kernel, tmp_path) for kernel in kernels]
    before = np.array(given)
    [expected], [found] = (mkl_path(stack, y, [1], tol=1e-6) for stack in (kernels, given))
    assert_allclose(found.weights, expected.weights, atol=1e-4)
    assert_allclose(found.dual_coef, expected.dual_coef, atol=1e-3)
    assert_array_equal(np.array(given), before)


def changed(kernel, row, column, value):
    kernel = kernel.copy()
    kernel[row, column] = value
    return kernel


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda kernel: changed(kernel, 200, 7, np.nan), "NaN or infinity, first at row 200"),
        (lambda kernel: changed(kernel, 7, 200, np.inf), "NaN or infinity"),
        (lambda kernel: changed(kernel, 150, 31, kernel[31, 150] + 0.01), "not symmetric"),
        (lambda kernel: kernel[:-1, :-1], r"shape \(200, 200\); expected \(201, 201\)"),
        (lambda kernel: kernel[0], "expected a matrix"),
        (lambda kernel: -kernel, "not positive semi-definite"),
        (lambda kernel: kernel - 0.5 * np.eye(len(kernel)), "not positive semi-definite"),
        (lambda kernel: (kernel > 0.5).astype(int), "not positive semi-definite"),
        (lambda kernel: 2 - 2 * kernel, "distance matrix"),
        (lambda kernel: np.full(kernel.shape, "a"), "not a matrix of numbers"),
    ],
)
def test_a_bad_kernel_is_refused_by_name(spoil, message):
    kernels, _, y = make_problem(0, n=201)
    kernels[2] = spoil(kernels[2])
    with pytest.raises(InputError, match=f"Kernel 2 .*{message}"):
        mkl_path(kernels, y, [1])


def test_a_kernel_rounded_for_a_text_file_is_accepted():
    kernels, _, y = make_problem(0, n=201)
    assert mkl_path([kernel.round(4) for kernel in kernels], y, [1])[0].gap <= 1e-3


def test_a_large_kernel_is_refused_for_one_impossible_pair():
    kernels, _, y = make_problem(0, n=450, m=2)
    kernels[1][10, 300] = kernels[1][300, 10] = 1.5
    with pytest.raises(InputError, match="Kernel 1 is not positive semi-definite"):
        mkl_path(kernels, y, [1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"p": 0.5}, "from 1 to inf"),
        ({"p": np.nan}, "from 1 to inf"),
        ({"tol": 0}, "between 0 and 1"),
        ({"Cs": [1, 0]}, "positive and finite"),
        ({"Cs": [np.inf]}, "positive and finite"),
        ({"Cs": []}, "Cs has shape"),
        ({"y": np.arange(40) % 2}, "1 and -1"),
        ({"y": np.ones(40)}, "both labels"),
        ({"y": [1, -1]}, "expected 40 rows"),
        ({"sample_weight": -np.ones(40)}, "not negative"),
        ({"kernels": []}, "no kernels"),
        ({"kernels": np.ones((40, 40, 3))}, "moveaxis"),
    ],
)
def test_a_bad_setting_is_refused(settings, message):
    kernels, _, y = make_problem(0)
    with pytest.raises(InputError, match=message):
        mkl_path(**{"kernels": kernels, "y": y, "Cs": [1], **settings})


@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_a_fit_does_not_copy_the_kernels(p):
    kernels, _, y = make_problem(0, n=500, m=15)
    kernels = np.array(kernels, dtype=np.float32)
    mkl_path(kernels, y, [1], p)  # compile first
    tracemalloc.start()
    mkl_path(kernels, y, [1, 4], p)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.3 * kernels.nbytes


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_every_thread(n_jobs, monkeypatch):
    kernels, _, y = make_problem(0)
    take_steps, interrupt, calls = svm.take_steps, threading.Lock(), []

    def interrupting(*arguments):
        calls.append(None)
        if len(calls) > 200 and interrupt.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return take_steps(*arguments)

    monkeypatch.setattr(svm, "take_steps", interrupting)
    # A shell starts background jobs with Ctrl-C ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threads = threading.active_count()
    try:
        with pytest.raises(KeyboardInterrupt):
            mkl_paths(kernels, np.c_[y, y], np.geomspace(0.1, 9, 5000), tol=1e-8, n_jobs=n_jobs)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert len(calls) < 2500 and threading.active_count() <= threads


def test_imports_stay_light():
    script = """
import sys, mtmkl
mtmkl.mkl_path
assert not {"sklearn", "pandas"} & set(sys.modules)
mtmkl.MKLClassifier, mtmkl.MKLRegressor, mtmkl.MultiTaskMKL
assert not {"snakemake", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
