"""The code that a GPU runs, on torch's CPU device, against NumPy."""

import pickle
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from scipy import sparse

from mtmkl import AutoMKLClassifier, AutoMKLRegressor, cross_evaluate
from mtmkl.errors import InputError
from mtmkl.extras import resolve_device
from mtmkl.kernels import blocks
from mtmkl.kernels.views import Matrix, Table, Vectors
from mtmkl.methods import registry
from mtmkl.methods.auto import exact, nystroem, on_device
from mtmkl.methods.auto.bank import Bank, WeightedBank
from mtmkl.methods.auto.primal import WithPrimal
from mtmkl.solvers import devices
from mtmkl.solvers.devices import TorchDevice
from mtmkl.solvers.held_out import fit_held_out

torch = pytest.importorskip("torch", reason="needs the gpu extra")

TORCH = "torch:cpu"
VIEWS = {"first": slice(0, 3), "second": slice(3, 6)}
TRAIN, TEST = slice(240), slice(240, None)


@pytest.fixture(autouse=True)
def as_on_a_gpu(monkeypatch):
    """What only a CPU's tensors allow is an error, and small inputs are cut as large ones are.

    NumPy cannot read a tensor but through `get`, and one that is made without naming its device
    lies on another. Gives the shapes of what was copied to the host.
    """
    fetch, fetched = TorchDevice.get, []

    def refuse(*arguments, **more):
        raise TypeError("NumPy cannot read a GPU's memory.")

    def get(self, tensor):
        fetched.append(tuple(tensor.shape))
        return fetch(self, tensor).copy()

    for name in ("__array__", "__dlpack__"):
        monkeypatch.setattr(torch.Tensor, name, refuse)
    monkeypatch.setattr(TorchDevice, "get", get)
    monkeypatch.setattr(devices, "_PANEL", 70)
    monkeypatch.setattr(blocks, "ROWS_AT_ONCE", 100)
    monkeypatch.setattr(on_device, "_STRIP_ENTRIES", 20_000)
    with torch.device("meta"):
        yield fetched


def problem(task, missing=False):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 6))
    signal = np.c_[np.sin(2 * X[:, 0]) + X[:, 3], X[:, 1] * X[:, 4], X[:, 2] - X[:, 3]]
    signal += 0.3 * rng.normal(size=signal.shape)
    y = {
        "binary": 1.0 * (signal[:, 0] > 0),
        "multiclass": 1.0 * signal.argmax(axis=1),
        "multilabel": 1.0 * (signal > 0),
        "regression": signal,
    }[task]
    if missing:  # few targets are imputed, and many take an inverse of their own
        X[rng.random(X.shape) < 0.05] = X[rng.random(300) < 0.2, 3:] = np.nan
        y[rng.random(y.shape) < ([0, 0.1, 0.5] if y.ndim == 2 else 0.1)] = np.nan
    return AutoMKLRegressor if task == "regression" else AutoMKLClassifier, X, y


def scores_of(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def assert_same_fit(kind, X, y, views, landmarks, groups=None):
    ours, theirs = (
        kind(views, landmarks, device=device).fit(X[TRAIN], y[TRAIN], groups=groups)
        for device in (TORCH, "cpu")
    )
    expected = scores_of(theirs, X[TEST])
    assert expected.std() > 0.1
    np.testing.assert_allclose(scores_of(ours, X[TEST]), expected, atol=0.01 * expected.std())
    return ours


def test_the_guard_catches_what_would_fail_on_a_gpu():
    tensor = TorchDevice("cpu").put(np.ones(3))
    for mistake in (np.exp, np.ones(3).__iadd__, torch.ones(3).mul, lambda own: own * np.ones(3)):
        with pytest.raises((TypeError, RuntimeError)):
            mistake(tensor) + tensor


@pytest.mark.parametrize("landmarks", [None, 60])
@pytest.mark.parametrize("is_messy", [False, True], ids=["complete", "missing and grouped"])
@pytest.mark.parametrize("task", ["binary", "multiclass", "multilabel", "regression"])
def test_a_fit_is_numpys(task, is_messy, landmarks, as_on_a_gpu):
    groups = np.random.default_rng(1).integers(70, size=240) if is_messy else None
    assert_same_fit(*problem(task, is_messy), VIEWS, landmarks, groups)
    assert as_on_a_gpu
    # No block of the kernel comes back, but the landmarks' own.
    assert not [shape for shape in as_on_a_gpu if shape in ((100, 60), (240, 240))]


def test_a_fit_with_an_exact_subsample_is_numpys(monkeypatch, as_on_a_gpu):
    monkeypatch.setattr(registry, "EXACT_SAMPLES", 180)
    monkeypatch.setattr(registry, "LANDMARKS", 8)
    model = assert_same_fit(*problem("regression", False), VIEWS, "auto")
    assert model._model.coefficients.shape[1] == 188


@pytest.mark.parametrize("landmarks", [None, 60])
def test_a_fit_on_a_sparse_view_is_numpys(landmarks, monkeypatch):
    monkeypatch.setattr(nystroem, "TOL", 1e-4)  # so that one more step changes nothing
    rng = np.random.default_rng(0)
    X = sparse.random_array((300, 120), density=0.06, format="csr", rng=rng).ceil()
    model = assert_same_fit(AutoMKLRegressor, X, X @ rng.normal(size=120), None, landmarks)
    assert isinstance(model._model.kernels, WithPrimal) == bool(landmarks)


@pytest.mark.parametrize("landmarks", [None, 20])
def test_constant_views_give_the_mean(landmarks):
    X, y = np.ones((50, 2)), np.arange(50.0)
    model = AutoMKLRegressor(landmarks=landmarks, device=TORCH).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y.mean(), rtol=1e-3)


def test_blocks_are_the_banks_for_every_kind_of_view():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(300, 3))
    views = [
        Table("missing", problem("binary", missing=True)[1][:, 3:]),
        Table("words", sparse.random_array((300, 80), density=0.04, format="csr", rng=rng)),
        Table("constant", np.ones((300, 2))),
        Vectors("histograms", rng.poisson(2, (300, 20)).astype(np.float32), "chi2_shares"),
        Matrix.of("given", points @ points.T),
    ]
    bank = Bank.learn([view[TRAIN] for view in views], select=lambda X: rng.random(X.shape[1]))
    theirs = WeightedBank(bank, rng.dirichlet(np.ones(len(bank.kinds))), 0.3)
    ours = on_device.DeviceBank(theirs, device := TorchDevice("cpu"))
    np.testing.assert_allclose(device.get(*ours.blocks(views)), *theirs.blocks(views), atol=2e-4)
    found = device.get(ours.training_block())
    np.testing.assert_allclose(found, theirs.training_block(), atol=2e-4)


@pytest.mark.parametrize(("dtype", "penalty", "error"), [("f4", 0.3, 1e-4), ("f8", 1e-5, 1e-6)])
def test_the_inverse_in_panels_gives_lapacks_held_out_scores(dtype, penalty, error):
    _, X, y = problem("regression")
    kernel = np.exp(-((X[:, None] - X) ** 2).sum(axis=2) / 12).astype(dtype)
    rest = np.full(300, penalty), y, np.arange(300) // 3
    ours = fit_held_out(TorchDevice("cpu").put(kernel), *rest)
    np.testing.assert_allclose(ours.scores, fit_held_out(kernel, *rest).scores, atol=error)
    with pytest.raises(np.linalg.LinAlgError):
        fit_held_out(TorchDevice("cpu").put(-kernel), *rest)


def test_blocks_that_do_not_fit_are_made_again_to_the_same_model(monkeypatch):
    kind, X, y = problem("regression", missing=True)
    made, mixed = [], on_device.DeviceBank._mixed
    monkeypatch.setattr(on_device.DeviceBank, "_mixed", lambda *own: made.append(1) or mixed(*own))
    roomy = kind(VIEWS, 60, device=TORCH).fit(X, y)
    assert len(made) == 1 + 3  # the landmarks' own, and each block once
    monkeypatch.setattr(TorchDevice, "free_bytes", lambda self: 2 * 4 * 100 * 60)
    cramped = kind(VIEWS, 60, device=TORCH).fit(X, y)
    assert len(made) > 20
    np.testing.assert_array_equal(cramped.predict(X), roomy.predict(X))


def test_an_exact_fit_that_cannot_fit_is_refused_before_its_weights_are_learnt(monkeypatch):
    monkeypatch.setattr(TorchDevice, "free_bytes", lambda self: 2e9)
    monkeypatch.delattr(exact, "bank_of")
    X = np.random.default_rng(0).normal(size=(12_000, 2))
    with pytest.raises(InputError, match=r"12,000 samples needs 3.9 GB .* 2.0 GB free. Set land"):
        AutoMKLRegressor(landmarks=None, device=TORCH).fit(X, X[:, 0])


def test_running_out_of_memory_is_explained():
    with pytest.raises(InputError, match="Set or lower landmarks"), TorchDevice("cpu").in_use():
        raise torch.OutOfMemoryError


@contextmanager
def allowing(backend, precision):
    before, backend.fp32_precision = backend.fp32_precision, precision
    try:
        yield
        assert backend.fp32_precision == precision
    finally:
        backend.fp32_precision = before


@pytest.mark.parametrize("landmarks", [None, 60])
def test_the_callers_low_precision_is_suspended_and_restored(landmarks):
    kind, X, y = problem("regression")
    plain = kind(VIEWS, landmarks, device=TORCH).fit(X, y)
    with allowing(torch.backends.mkldnn.matmul, "bf16"), torch.autocast("cpu"):
        hasty = kind(VIEWS, landmarks, device=TORCH).fit(X, y)
    np.testing.assert_array_equal(hasty.predict(X), plain.predict(X))


def test_tf32_is_off_while_a_gpu_is_in_use():
    with allowing(torch.backends.cuda.matmul, "tf32"), TorchDevice("cuda").in_use():
        assert torch.backends.cuda.matmul.fp32_precision == "ieee"


def test_a_model_loads_and_predicts_without_torch(tmp_path):
    kind, X, y = problem("multilabel")
    models = [kind(VIEWS, count, device=TORCH).fit(X, y) for count in (None, 60)]
    for at, model in enumerate(models):
        model.save(tmp_path / f"{at}.h5")
    expected = [model.predict_proba(X) for model in models]
    (tmp_path / "models.pickle").write_bytes(pickle.dumps((models, X, expected)))
    (tmp_path / "torch.py").write_text("raise ImportError('torch is not installed')")
    script = """
import pickle, numpy, mtmkl
models, X, expected = pickle.load(open("models.pickle", "rb"))
for model, scores in zip([*models, *map(mtmkl.load, ["0.h5", "1.h5"])], 2 * expected):
    numpy.testing.assert_allclose(model.predict_proba(X), scores, atol=1e-5)
mtmkl.AutoMKLRegressor(device="auto").fit(X[:30], X[:30, 0])
mtmkl.AutoMKLRegressor(device="cuda").fit(X[:30], X[:30, 0])
"""
    ran = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert b"InputError: The device 'cuda' needs torch" in ran.stderr.splitlines()[-1]


def test_auto_takes_a_gpu_only_if_there_is_one(monkeypatch):
    for is_there, name in ((True, "cuda"), (False, "cpu")):
        monkeypatch.setattr(torch.cuda, "is_available", lambda is_there=is_there: is_there)
        assert resolve_device("auto") == name


@pytest.mark.parametrize(("device", "message"), [("cuda", "finds no GPU"), ("gpu", "must be")])
def test_a_device_that_is_not_there_is_refused(device, message, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    kind, X, y = problem("binary")
    with pytest.raises(InputError, match=message):
        kind(device=device).fit(None, None)  # before the data is looked at
    with pytest.raises(InputError, match=message):
        cross_evaluate(kind(device=device), X, y)


def test_an_estimator_from_before_devices_refits_on_the_cpu():
    kind, X, y = problem("binary")
    del (old := kind()).device
    assert pickle.loads(pickle.dumps(old)).fit(X[:40], y[:40]).get_params()["device"] == "cpu"
