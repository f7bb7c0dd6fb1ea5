"""One thread a worker; and models for the tests that have the `pretrained` extra."""

import json
import os

import pytest

from mtmkl import InputError
from mtmkl.features.pretrained import model_revision


def pytest_configure():
    """The workers fill the cores, and threads of BLAS beside them would double the time."""
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def dinov2():
    """Its name and revision."""
    try:
        return "facebook/dinov2-small", model_revision("facebook/dinov2-small")
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def tiny_network(tmp_path):
    """A folder with a small ResNet of random weights."""
    torch = pytest.importorskip("torch", reason="needs the pretrained extra")
    transformers = pytest.importorskip("transformers", reason="needs the pretrained extra")
    torch.manual_seed(0)
    folder = tmp_path / "my net"
    shape = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1])
    transformers.ResNetModel(shape).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps({"size": {"shortest_edge": 32}}))
    return folder
