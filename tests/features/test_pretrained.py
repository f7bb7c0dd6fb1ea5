"""Vectors from pretrained models. They need the `pretrained` extra, and DINOv2 the network."""

import hashlib
import json
import shutil
from fnmatch import fnmatch

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from textures import texture

from mtmkl import InputError, extras
from mtmkl.features.pretrained import Embedder, locate, model_revision

IMAGE = np.dstack([texture((90, 140), seed) for seed in range(3)])
PICTURE = Image.fromarray(IMAGE)
LAYERS = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
SMALL = LAYERS | {"patch_size": 8, "image_size": 32}
TEXT = LAYERS | {"vocab_size": 8, "bos_token_id": 0, "eos_token_id": 2}
SWIN = {"image_size": 32, "embed_dim": 8, "depths": [1, 1], "num_heads": [1, 2], "window_size": 2}
RESNET = {"embedding_size": 8, "hidden_sizes": [16], "depths": [1]}
CONVNEXT = {"hidden_sizes": [8, 8, 8, 16], "depths": [1] * 4}
SQUARE = {"height": 32, "width": 32}
TOWERS = {"vision_config": SMALL, "text_config": TEXT}
NAFLEX = LAYERS | {"patch_size": 8, "num_patches": 16}

# The network's class and settings, and those of its image processor.
VIT = ("ViTImageProcessorPil", {"size": SQUARE})
CROPPED = {"size": {"shortest_edge": 48}, "crop_size": SQUARE}
PADDED = ("Siglip2ImageProcessorPil", {"patch_size": 8, "max_num_patches": 16})
MODELS = {
    "beit": ("BeitForImageClassification", SMALL, *VIT),
    "beit without its pooler": ("BeitForMaskedImageModeling", SMALL | {"vocab_size": 8}, *VIT),
    "clip": ("CLIPModel", TOWERS | {"projection_dim": 12}, "CLIPImageProcessorPil", CROPPED),
    "convnext": ("ConvNextForImageClassification", CONVNEXT, *VIT),
    "dinov2": ("Dinov2Model", SMALL, "BitImageProcessorPil", CROPPED),
    "dinov2 with registers": ("Dinov2WithRegistersModel", SMALL, "BitImageProcessorPil", CROPPED),
    "dinov3": (
        "DINOv3ViTModel",
        SMALL | {"num_register_tokens": 4},
        "DINOv3ViTImageProcessor",
        {"size": SQUARE},
    ),
    "dinov3 convnext": ("DINOv3ConvNextModel", CONVNEXT, "DINOv3ViTImageProcessor", {}),
    "ijepa": ("IJepaForImageClassification", SMALL, *VIT),
    "mae": ("ViTMAEModel", SMALL, *VIT),
    "naflex": ("Siglip2Model", TOWERS | {"vision_config": NAFLEX}, *PADDED),
    "naflex without a head": ("Siglip2VisionModel", NAFLEX | {"vision_use_head": False}, *PADDED),
    "resnet": ("ResNetForImageClassification", RESNET, "MobileViTImageProcessorPil", {}),  # BGR
    "siglip": ("SiglipModel", TOWERS, "SiglipImageProcessorPil", {"size": SQUARE}),
    "swin": ("SwinForImageClassification", SWIN, *VIT),
    "vit": ("ViTForImageClassification", SMALL, *VIT),
    "vit with a pooler": ("ViTModel", SMALL, *VIT),
}


@pytest.fixture
def build(tmp_path):
    """Saves one of MODELS, with random weights. Gives its folder, network and inputs for IMAGE."""
    torch = pytest.importorskip("torch", reason="needs the pretrained extra")
    transformers = pytest.importorskip("transformers", reason="needs the pretrained extra")

    def build(model, **saving):
        torch.manual_seed(0)
        network_class, shape, processor_class, settings = MODELS[model]
        network_class = getattr(transformers, network_class)
        network = network_class(network_class.config_class(**shape)).eval().requires_grad_(False)
        for weights in network.parameters():  # so that no layer is the identity
            weights += 0.1 * torch.randn_like(weights)
        processor = getattr(transformers, processor_class)(**settings)
        network.save_pretrained(tmp_path / model, **saving)
        processor.save_pretrained(tmp_path / model)
        return tmp_path / model, network, processor(PICTURE, return_tensors="pt")

    return build


def unit(*parts):
    return np.concatenate([(part / part.norm()).detach().numpy().ravel() for part in parts])


def assert_gives(folder, expected, revision=None):
    assert_allclose(Embedder(str(folder), revision)(IMAGE), expected, atol=1e-5)


def test_without_torch_the_error_names_the_extra(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"needs torch and transformers.*\[pretrained\]"):
        locate("facebook/dinov2-small")


def test_dinov2_gives_what_its_own_classifier_reads_from_the_whole_image(dinov2):
    import transformers

    folder = locate(*dinov2)
    processor = transformers.BitImageProcessorPil.from_pretrained(folder)
    whole = {"size": {"height": 224, "width": 224}, "do_center_crop": False}
    network = transformers.Dinov2ForImageClassification.from_pretrained(folder)
    read = classifiers_input(network, processor(PICTURE, return_tensors="pt", **whole))
    assert_allclose(Embedder(*dinov2)(IMAGE), unit(*read[0].chunk(2)), atol=1e-4)


def classifiers_input(network, inputs):
    read = []
    network.classifier.register_forward_pre_hook(lambda _, given: read.extend(given))
    network(**inputs)
    return read[0]


@pytest.mark.parametrize("model", ["beit", "convnext", "ijepa", "resnet", "swin", "vit"])
def test_a_classifier_gives_what_its_last_layer_reads(model, build):
    folder, network, inputs = build(model)
    assert_gives(folder, unit(classifiers_input(network, inputs)))


@pytest.mark.parametrize("model", ["clip", "siglip", "naflex"])
def test_an_image_and_text_model_gives_what_it_compares_with_text(model, build):
    import torch

    folder, network, inputs = build(model)
    assert_gives(folder, network(input_ids=torch.tensor([[0, 2]]), **inputs).image_embeds[0])


@pytest.mark.parametrize(
    "model",
    [
        "beit without its pooler",
        "dinov2 with registers",
        "dinov3",
        "dinov3 convnext",
        "mae",
        "vit with a pooler",
    ],
)
def test_a_backbone_gives_its_class_token(model, build):
    """In its place, DINOv3's ConvNeXt has its pooled output."""
    folder, network, inputs = build(model)
    network.config.mask_ratio = 0.0  # a masked autoencoder must see every patch
    backbone = getattr(network, "beit", network)
    assert_gives(folder, unit(backbone(**inputs).last_hidden_state[0, 0]))


def test_padding_is_no_part_of_the_mean_patch(build):
    folder, network, inputs = build("naflex without a head")
    patches = inputs["spatial_shapes"].prod()
    assert patches < inputs["pixel_values"].shape[1]
    assert_gives(folder, unit(network(**inputs).last_hidden_state[0, :patches].mean(0)))


@pytest.mark.parametrize("architecture", ["test_resnet", "test_vit", "test_mambaout"])
def test_a_model_of_timm_gives_what_timm_gives(architecture, tmp_path):
    timm = pytest.importorskip("timm", reason="needs the pretrained extra")
    network = timm.create_model(architecture).eval()
    timm.models.save_for_hf(network, tmp_path, safe_serialization=True)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    features = network.forward_features(transform(PICTURE)[None])
    assert_gives(tmp_path, unit(network.forward_head(features, pre_logits=True)))


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (3, 40), (40, 3)])
def test_a_thin_images_rows_are_not_taken_for_its_colours(shape, build):
    embed = Embedder(str(build("vit")[0]))
    thin, square = (np.full((*size, 3), [200, 90, 10], np.uint8) for size in (shape, (32, 32)))
    assert_allclose(embed(thin), embed(square), atol=1e-5)


def test_settings_that_are_nested_in_a_processors(build):
    folder, network, inputs = build("resnet")
    settings = folder / "preprocessor_config.json"
    nested = {"image_processor": json.loads(settings.read_text())}
    settings.rename(folder / "processor_config.json").write_text(json.dumps(nested))
    assert_gives(folder, unit(classifiers_input(network, inputs)))


def released_hash(folder):
    """As the releases wrote it into model.h5."""
    hashes = (hashlib.sha256(file.read_bytes()).digest() for file in sorted(folder.iterdir()))
    return hashlib.sha256(b"".join(hashes)).hexdigest()


@pytest.mark.parametrize(
    ("model", "registers"),
    [("clip", 0), ("siglip", 0), ("swin", 0), ("vit", 0), ("dinov2 with registers", 4)],
)
def test_a_stored_model_keeps_its_first_token_and_mean_patch(model, registers, build):
    folder, network, inputs = build(model)
    states = getattr(network, "vision_model", network.base_model)(**inputs).last_hidden_state[0]
    expected = unit(states[0], states[1 + registers :].mean(0))
    assert_gives(folder, expected, released_hash(folder) + "+processor")


def test_a_stored_model_keeps_its_squeezed_images(tiny_network):
    import torch
    import transformers

    square = np.float32(PICTURE.resize((32, 32), Image.Resampling.BICUBIC)) / 255
    network = transformers.ResNetModel.from_pretrained(tiny_network)
    states = network(torch.from_numpy(square).permute(2, 0, 1)[None]).last_hidden_state[0]
    assert_gives(tiny_network, unit(states.mean((1, 2))), released_hash(tiny_network))


def test_dinov2_keeps_its_revision_and_so_its_stored_features(build):
    folder, *_ = build("dinov2")
    assert model_revision(str(folder)) == released_hash(folder)
    with pytest.raises(InputError, match="later release"):
        Embedder(str(folder), released_hash(folder) + "+unknown")


def test_a_changed_damaged_or_incomplete_folder_is_refused(tiny_network):
    name, settings = str(tiny_network), tiny_network / "preprocessor_config.json"
    revision = model_revision(name)
    settings.write_text(json.dumps({"size": 48}))
    with pytest.raises(InputError, match="has changed"):
        Embedder(name, revision)
    (tiny_network / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(InputError, match="Cannot load"):
        Embedder(name)
    settings.unlink()
    with pytest.raises(InputError, match=r"image processor.*must be a vision model"):
        Embedder(name)


def test_missing_weights_are_refused(build):
    folder, network, _ = build("vit")
    network.config.num_hidden_layers = 2
    network.config.save_pretrained(folder)
    with pytest.raises(InputError, match=r"do not fit the model.*\.1\."):
        Embedder(str(folder))


class Hub:
    """Stands in for Hugging Face. Like it, without a network it gives whatever is in the cache."""

    def __init__(self, repository, cache):
        self.repository, self.snapshot = repository, cache / ("c0ffee" * 7)[:40]
        self.snapshot.mkdir(parents=True)
        self.is_reachable, self.requests = True, 0

    def __call__(self, name, revision, allow_patterns, local_files_only):
        self.requests += not local_files_only
        if self.is_reachable and not local_files_only:
            for file in self.repository.iterdir():
                if any(fnmatch(file.name, pattern) for pattern in allow_patterns):
                    shutil.copy(file, self.snapshot)
        return str(self.snapshot)


@pytest.fixture
def hub(build, tmp_path, monkeypatch):
    hub = Hub(build("vit", max_shard_size="10KB")[0], tmp_path / "cache")
    monkeypatch.setattr("huggingface_hub.snapshot_download", hub)
    return hub


@pytest.mark.parametrize("lost", ["config.json", "preprocessor_*", "*.index.json", "model-00002-*"])
def test_a_partly_cached_model_is_completed_or_refused(lost, hub):
    revision = model_revision("some/model")
    hub.requests = 0
    whole = Embedder("some/model", revision)(IMAGE)
    assert hub.requests == 0
    (file,) = hub.snapshot.glob(lost)
    file.unlink()
    hub.is_reachable = False
    for pinned in (revision, None):
        with pytest.raises(InputError, match=r"has no|Cannot use"):
            Embedder("some/model", pinned)
    hub.is_reachable = True
    assert np.array_equal(Embedder("some/model", revision)(IMAGE), whole)


@pytest.mark.parametrize(
    "config",
    [
        {"model_type": "bert"},
        {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}},
        {"architecture": "no_such_net", "num_classes": 2, "pretrained_cfg": {"crop_pct": 1.0}},
    ],
    ids=["text", "needs its own code", "unknown to timm"],
)
def test_a_model_that_cannot_be_used_is_refused_before_its_weights_are_fetched(config, hub):
    (hub.repository / "config.json").write_text(json.dumps(config))
    (hub.repository / "preprocessor_config.json").unlink()
    with pytest.raises(InputError, match="must be a vision model"):
        model_revision("some/model")
    assert (hub.snapshot / "config.json").exists() and not any(hub.snapshot.glob("*.safetensors"))
