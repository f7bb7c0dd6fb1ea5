"""Vectors from pretrained models. They need the `pretrained` extra, and DINOv2 the network."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from textures import texture

from mtmkl import InputError, extras
from mtmkl.features import pretrained

IMAGE = np.dstack([texture((90, 140), seed) for seed in range(3)])


def test_without_torch_the_error_names_the_extra(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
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


SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "patch_size": 8}
SQUARE = {"height": 32, "width": 32}


@pytest.fixture
def transformers():
    pytest.importorskip("torch", reason="needs the pretrained extra").manual_seed(0)
    return pytest.importorskip("transformers", reason="needs the pretrained extra")


def saved(folder, network, processor):
    network.eval().save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


def unit(*parts):
    return np.concatenate([(part / part.norm()).detach().numpy() for part in parts])


def states_of(network, processor):
    return network(**processor(Image.fromarray(IMAGE), return_tensors="pt")).last_hidden_state[0]


@pytest.mark.parametrize("crops", [True, False])
def test_the_processors_flags_are_followed_and_registers_left_out(crops, transformers, tmp_path):
    shape = transformers.Dinov2WithRegistersConfig(**SMALL, image_size=32, num_register_tokens=3)
    network = transformers.Dinov2WithRegistersModel(shape)
    processor = transformers.BitImageProcessorPil(
        size={"shortest_edge": 48}, crop_size=SQUARE, do_center_crop=crops
    )
    name = saved(tmp_path, network, processor)
    states = states_of(network, processor)
    vector = pretrained.Embedder(name, pretrained.model_revision(name))(IMAGE)
    assert_allclose(vector, unit(states[0], states[4:].mean(0)), atol=1e-5)


def test_a_bgr_model_whose_settings_are_nested_as_transformers_5_saves_them(transformers, tmp_path):
    shape = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1])
    network = transformers.ResNetModel(shape)
    processor = transformers.MobileViTImageProcessorPil(do_flip_channel_order=True)
    name = saved(tmp_path, network, processor)
    settings = tmp_path / "preprocessor_config.json"
    nested = {"image_processor": json.loads(settings.read_text())}
    settings.rename(tmp_path / "processor_config.json").write_text(json.dumps(nested))
    expected = unit(states_of(network, processor).mean((1, 2)))
    assert_allclose(pretrained.Embedder(name)(IMAGE), expected, atol=1e-5)


def test_a_masked_autoencoder_sees_every_patch(transformers, tmp_path):
    network = transformers.ViTMAEModel(transformers.ViTMAEConfig(**SMALL, image_size=32))
    processor = transformers.ViTImageProcessorPil(size=SQUARE)
    embed = pretrained.Embedder(saved(tmp_path, network, processor))
    network.config.mask_ratio = 0.0
    states = states_of(network, processor)
    assert_allclose(embed(IMAGE), unit(states[0], states[1:].mean(0)), atol=1e-5)
    assert np.array_equal(embed(IMAGE), embed(IMAGE))


def test_missing_weights_are_refused_unless_the_vector_has_no_use_for_them(transformers, tmp_path):
    shape = transformers.ViTConfig(**SMALL, image_size=32)
    without_pooler = transformers.ViTForImageClassification(shape)
    name = saved(tmp_path, without_pooler, transformers.ViTImageProcessorPil(size=SQUARE))
    assert pretrained.Embedder(name)(IMAGE).shape == (32,)
    shape.num_hidden_layers = 2
    shape.save_pretrained(name)
    with pytest.raises(InputError, match=r"do not fit the model.*\.1\."):
        pretrained.Embedder(name)


def test_a_released_model_file_keeps_its_squeezed_images(tiny_network, transformers):
    import torch

    name = str(tiny_network)
    released = pretrained.model_revision(name).removesuffix(pretrained.OWN_PROCESSOR)
    square = np.float32(Image.fromarray(IMAGE).resize((32, 32), Image.Resampling.BICUBIC)) / 255
    network = transformers.ResNetModel.from_pretrained(name)
    states = network(torch.from_numpy(square).permute(2, 0, 1)[None]).last_hidden_state[0]
    assert_allclose(
        pretrained.Embedder(name, released)(IMAGE), unit(states.mean((1, 2))), atol=1e-5
    )
