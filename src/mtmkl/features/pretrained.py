"""Image vectors from a pretrained vision model. It needs torch."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mtmkl.errors import InputError
from mtmkl.extras import require_pretrained_extra

# Safetensors hold numbers only, whereas the older weight files are pickles.
WEIGHTS = "model.safetensors"
USUAL_SIDE = 224
# A revision ends in the recipe of its vectors, so that a stored model keeps those that it had.
POOLED = "+pooled"  # the model's own preprocessing and pooled embedding
TOKENS = "+processor"  # its own preprocessing; first token and mean patch. Only in stored models
SQUEEZED = ""  # the whole image; first token and mean patch, which DINOv2's own classifier reads


def model_revision(name: str) -> str:
    """The model's present commit on Hugging Face, or a hash of its folder; and its recipe."""
    folder = locate(name)
    state = _digest(folder) if folder == Path(name) else folder.name
    return state + (SQUEEZED if _is_plain_dinov2(folder) else POOLED)


def locate(name: str, state: str | None = None) -> Path:
    """The folder of a model: ``name`` itself, or its copy from Hugging Face, completed if need be.

    Without the ``state`` of an earlier use, the model is checked before its weights are fetched.
    """
    require_pretrained_extra(name)
    is_local = Path(name).is_absolute()
    if state and not is_local:
        with suppress(InputError):  # a whole copy needs no network, which compute nodes may lack
            cached = _download(name, state, ["*.json"], offline=True)
            if not _missing_files(cached):
                return cached
    folder = Path(name) if is_local else _download(name, state, ["*.json"])
    if not state:
        _check_settings(name, folder)
    if not is_local:
        _download(name, folder.name, _weight_files(folder))
    if missing := _missing_files(folder):
        raise InputError(f"The pretrained model {name!r} has no {missing[0]} in {folder}.")
    if state and is_local and state != _digest(folder):
        raise InputError(f"The pretrained model in {name} has changed since it was first used.")
    return folder


def _download(name: str, commit: str | None, files: list[str], offline: bool = False) -> Path:
    """Without a network, the folder that comes back may hold only some of the files."""
    from huggingface_hub import snapshot_download

    try:
        return Path(
            snapshot_download(name, revision=commit, allow_patterns=files, local_files_only=offline)
        )
    except Exception as error:  # the HTTP client has error classes of its own
        raise InputError(
            f"Cannot get the pretrained model {name!r} from Hugging Face ({_reason(error)}). "
            "Check the name and the network, or give the path of a folder that holds the model."
        ) from error


def _check_settings(name: str, folder: Path) -> None:
    """Have the library build the model, without weights, and its image processor."""
    import torch

    try:
        config = _config(folder)
        _image_processor(folder)
        with torch.device("meta"):
            _transformers().AutoModel.from_config(config, trust_remote_code=False)
    except Exception as error:
        raise InputError(
            f"Cannot use the pretrained model {name!r} ({_reason(error)}). It must be a vision "
            "model that transformers or timm knows, such as facebook/dinov2-small."
        ) from error


def _missing_files(folder: Path) -> list[str]:
    files = ["config.json", *_weight_files(folder)]
    missing = [file for file in files if not (folder / file).is_file()]
    return missing if _preprocessing(folder) else [*missing, "preprocessor_config.json"]


def _weight_files(folder: Path) -> list[str]:
    shards = _settings(folder / f"{WEIGHTS}.index.json").get("weight_map")
    return sorted(set(shards.values())) if shards and not (folder / WEIGHTS).exists() else [WEIGHTS]


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted([*folder.glob("*.json"), *folder.glob("*.safetensors")]):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _is_plain_dinov2(folder: Path) -> bool:
    flags = ("do_center_crop", "do_rescale", "do_normalize")
    is_plain = all(_preprocessing(folder).get(flag, True) for flag in flags)
    return is_plain and _settings(folder / "config.json").get("model_type") == "dinov2"


def _preprocessing(folder: Path) -> dict[str, Any]:
    """The image processor's settings, wherever transformers or timm has put them."""
    return (
        _settings(folder / "processor_config.json").get("image_processor")
        or _settings(folder / "preprocessor_config.json")
        or _settings(folder / "config.json").get("pretrained_cfg", {})
    )


def _settings(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes())) if file.exists() else {}
    except (TypeError, ValueError) as error:
        raise InputError(f"The pretrained model's {file} is damaged: {error}") from error


def _reason(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0].removesuffix(".")


def _transformers() -> Any:
    import transformers

    transformers.logging.set_verbosity_error()  # a classifier's head is unused on purpose
    transformers.logging.disable_progress_bar()
    return transformers


def _config(folder: Path) -> Any:
    config = _transformers().AutoConfig.from_pretrained(folder, trust_remote_code=False)
    # timm may save the size of its head here, which clashes with transformers' asking for no head.
    (getattr(config, "model_args", None) or {}).pop("num_classes", None)
    return config


def _image_processor(folder: Path) -> Any:
    """Pillow's where there is a choice: torchvision's resizes a little differently."""
    processors = _transformers().AutoImageProcessor
    return processors.from_pretrained(folder, trust_remote_code=False, backend="pil")


class Embedder:
    """Turns a uint8 RGB image into one vector, on a GPU if there is one."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        state, plus, recipe = (revision or model_revision(name)).partition("+")
        self._recipe = plus + recipe
        if self._recipe not in (POOLED, TOKENS, SQUEEZED):
            raise InputError(f"The vectors of {name!r} were made by a later release of mtmkl.")
        folder = locate(name, state)
        self._preprocessing = _preprocessing(folder)
        try:
            missing = self._load(folder)
            image = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
            first, second = self(image), self(image)
        except Exception as error:  # each file format has error classes of its own
            raise InputError(f"Cannot load the pretrained model in {folder}: {error}") from error
        if not np.isfinite(first).all():
            raise InputError(
                f"The weights in {folder} do not fit the model of its config.json: "
                + (f"they lack {min(missing)}, for one." if missing else "they give no numbers.")
            )
        if not np.allclose(first, second, atol=1e-5):
            raise InputError(
                f"The pretrained model {name!r} is random: one image gave two vectors."
            )

    def _load(self, folder: Path) -> list[str]:
        """Load the model, and name the weights that its files lack."""
        import torch

        network, loaded = _transformers().AutoModel.from_pretrained(
            folder,
            config=_config(folder),
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
        # In place of random numbers, so that the vector shows whether it depends on any of them.
        for key, weights in network.state_dict().items():
            if key in loaded["missing_keys"] and weights.is_floating_point():
                weights.fill_(torch.nan)
        if hasattr(network, "text_model"):
            del network.text_model
        # ViT's pooler is a layer that its classifier skips, and is often saved without training.
        if hasattr(getattr(network, "pooler", None), "dense"):
            network.pooler = None
        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self._forward = network.to(self._device).eval()
        if hasattr(network.config, "vision_config"):  # one tower of several
            self._forward = getattr(network, "vision_model", network)
        if self._recipe == POOLED:  # with CLIP's projection
            self._forward = getattr(network, "get_image_features", self._forward)
        self._has_class_token = any(
            key.endswith(("cls_token", "class_embedding")) for key in network.state_dict()
        )
        self._processor, self._registers, self._extra_inputs = None, 0, {}
        if self._recipe != SQUEEZED:
            self._processor = _image_processor(folder)
            self._registers = getattr(network.config, "num_register_tokens", 0)
        if network.config.model_type == "vit_mae":  # it would hide and shuffle patches
            network.config.mask_ratio = 0.0
            order = torch.arange(network.embeddings.patch_embeddings.num_patches)
            self._extra_inputs = {"noise": order[None]}
        return list(loaded["missing_keys"])

    def __call__(self, image: np.ndarray) -> np.ndarray:
        import torch

        picture = Image.fromarray(image)
        if self._processor:
            inputs = self._processor(picture, return_tensors="pt")
        else:
            pixels = torch.from_numpy(self._squeezed(picture))
            inputs = {"pixel_values": pixels.permute(2, 0, 1)[None]}
        if self._recipe == TOKENS:
            inputs = {"pixel_values": inputs["pixel_values"]}
        inputs = {**inputs, **self._extra_inputs}
        with torch.inference_mode():
            output = self._forward(**{key: value.to(self._device) for key, value in inputs.items()})
        parts = self._pool(output, inputs.get("pixel_attention_mask"))
        return np.concatenate([part / (np.linalg.norm(part) or 1) for part in parts])

    def _pool(self, output: Any, is_patch: Any) -> list[np.ndarray]:
        """The parts of the vector. ``is_patch`` tells patches from padding, if there is any."""
        if self._recipe == POOLED and output.get("pooler_output") is not None:
            pooled = output.pooler_output[0].squeeze().cpu().numpy()
            if pooled.ndim == 1 and np.isfinite(pooled).all():  # else its weights were missing
                return [pooled]
        states = output.last_hidden_state[0].cpu().numpy()
        if states.ndim == 3:  # a convolutional network's (channels, rows, columns)
            return [states.mean(axis=(1, 2))]
        if self._recipe != POOLED:
            return [states[0], states[1 + self._registers :].mean(axis=0)]
        if self._has_class_token:
            return [states[0]]
        return [(states if is_patch is None else states[is_patch[0].numpy() > 0]).mean(axis=0)]

    def _squeezed(self, picture: Image.Image) -> np.ndarray:
        """Squeezed and not cropped: an object at the edge has a label too."""
        expects = self._preprocessing
        size = expects.get("crop_size") or expects.get("size") or USUAL_SIDE
        side = min(filter(None, size.values())) if isinstance(size, dict) else size
        square = np.asarray(picture.resize((side, side), Image.Resampling.BICUBIC), np.float32)
        mean, spread = expects.get("image_mean", 0), expects.get("image_std", 1)
        return (square / 255 - np.array(mean, np.float32)) / np.array(spread, np.float32)
