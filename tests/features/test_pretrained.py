"""Vectors from pretrained models. They need the `pretrained` extra, and DINOv2 the network."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from textures import texture

from mtmkl import InputError
from mtmkl.features import pretrained

IMAGE = np.dstack([texture((90, 140), seed) for seed in range(3)])


def test_without_torch_the_error_names_the_extra(monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"needs torch and transformers.*\[pretrained\]"):
        pretrained.locate("facebook/dinov2-small")


def test_dinov2_gives_what_its_own_preprocessing_and_pooling_give(dinov2):
    import torch
    import transformers

    folder = pretrained.locate(*dinov2)
    processor = transformers.BitImageProcessorPil.from_pretrained(folder)
    whole = {"size": {"height": 224, "width": 224}, "do_center_crop": False}
    with torch.no_grad():
        output = transformers.Dinov2Model.from_pretrained(folder)(
            **processor(Image.fromarray(IMAGE), return_tensors="pt", **whole)
        )
    parts = [output.pooler_output[0], output.last_hidden_state[0, 1:].mean(dim=0)]
    expected = np.concatenate([(part / part.norm()).numpy() for part in parts])
    assert_allclose(pretrained.Embedder(*dinov2)(IMAGE), expected, atol=1e-4)


def test_a_convolutional_model_in_a_folder(tiny_network):
    vector = pretrained.Embedder(str(tiny_network))(IMAGE)
    assert vector.shape == (16,)
    assert np.linalg.norm(vector) == pytest.approx(1)


def test_a_changed_damaged_or_incomplete_folder_is_refused(tiny_network):
    name, settings = str(tiny_network), tiny_network / "preprocessor_config.json"
    revision = pretrained.model_revision(name)
    settings.write_text(json.dumps({"size": 48}))
    with pytest.raises(InputError, match="has changed"):
        pretrained.Embedder(name, revision)
    (tiny_network / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(InputError, match="Cannot load"):
        pretrained.Embedder(name)
    settings.unlink()
    with pytest.raises(InputError, match=r"has no preprocessor_config\.json"):
        pretrained.Embedder(name)
