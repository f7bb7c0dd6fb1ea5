"""Image vectors from a pretrained vision model. Only this module needs torch."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mtmkl.errors import InputError
from mtmkl.extras import require_pretrained_extra

# Safetensors hold numbers only, whereas the older weight files are pickles.
MODEL_FILES = ["*.json", "*.safetensors"]
USUAL_SIDE = 224
# A revision with this ending takes the model's own preprocessing. One without it is of DINOv2, or
# from a model file of mtmkl 0.1.0, and takes the whole image, squeezed.
OWN_PROCESSOR = "+processor"


def locate(name: str, revision: str | None = None) -> Path:
    """The folder of a model: ``name`` itself, or its copy from Hugging Face, fetched if need be."""
    require_pretrained_extra(name)
    commit = revision and revision.removesuffix(OWN_PROCESSOR)
    folder = Path(name) if Path(name).is_absolute() else _download(name, commit)
    parts = {
        "config.json": (folder / "config.json").is_file(),
        "preprocessor_config.json": _preprocessing(folder),
        "*.safetensors": any(folder.glob("*.safetensors")),
    }
    for part, is_there in parts.items():
        if not is_there:
            raise InputError(
                f"The pretrained model {name!r} has no {part}. It must be a vision model for "
                "the transformers library, such as facebook/dinov2-small."
            )
    return folder


def model_revision(name: str) -> str:
    """The model's present commit on Hugging Face; for a folder, a hash of its files."""
    folder = locate(name)
    state = _digest(folder) if folder == Path(name) else folder.name
    return state if _is_plain_dinov2(folder) else state + OWN_PROCESSOR


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for pattern in MODEL_FILES for path in folder.glob(pattern)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _is_plain_dinov2(folder: Path) -> bool:
    flags = ("do_center_crop", "do_rescale", "do_normalize")
    is_plain = all(_preprocessing(folder).get(flag, True) for flag in flags)
    return is_plain and _settings(folder / "config.json").get("model_type") == "dinov2"


def _preprocessing(folder: Path) -> dict[str, Any]:
    """The image processor's settings, which transformers 5 may nest in those of a processor."""
    nested = _settings(folder / "processor_config.json").get("image_processor")
    return nested or _settings(folder / "preprocessor_config.json")


def _settings(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes())) if file.exists() else {}
    except (TypeError, ValueError) as error:
        raise InputError(f"The pretrained model's {file} is damaged: {error}") from error


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    # A revision that is already here needs no network, which compute nodes may lack.
    for offline in (True, False) if revision else (False,):
        try:
            return Path(
                snapshot_download(
                    name, revision=revision, allow_patterns=MODEL_FILES, local_files_only=offline
                )
            )
        except (OSError, ValueError) as error:
            reason = str(error).strip().splitlines()[0]
    raise InputError(
        f"Cannot get the pretrained model {name!r} from Hugging Face ({reason}). "
        "Check the name and the network, or give the path of a folder that holds the model."
    )


class Embedder:
    """Turns a uint8 RGB image into one vector, on a GPU if there is one."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        folder = locate(name, revision)
        if revision and folder == Path(name) and not revision.startswith(_digest(folder)):
            raise InputError(f"The pretrained model in {name} has changed since it was first used.")
        is_own = revision.endswith(OWN_PROCESSOR) if revision else not _is_plain_dinov2(folder)
        self._preprocessing = _preprocessing(folder)
        try:
            missing = self._load(folder, is_own)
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

    def _load(self, folder: Path, with_processor: bool) -> list[str]:
        """Load the model, and name the weights that its files lack."""
        import torch
        import transformers

        transformers.logging.set_verbosity_error()  # a classifier's head is unused on purpose
        transformers.logging.disable_progress_bar()
        network, loaded = transformers.AutoModel.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
        # In place of random numbers, so that the vector shows whether it depends on any of them.
        for key, weights in network.state_dict().items():
            if key in loaded["missing_keys"] and weights.is_floating_point():
                weights.fill_(torch.nan)
        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self._network = getattr(network, "vision_model", network).to(self._device).eval()
        self._processor, self._registers, self._extra_inputs = None, 0, {}
        if with_processor:
            self._processor = transformers.AutoImageProcessor.from_pretrained(
                folder, trust_remote_code=False, backend="pil"
            )
            self._registers = getattr(network.config, "num_register_tokens", 0)
        if network.config.model_type == "vit_mae":  # it would hide and shuffle patches
            network.config.mask_ratio = 0.0
            order = torch.arange(network.embeddings.patch_embeddings.num_patches)
            self._extra_inputs = {"noise": order[None].to(self._device)}
        return list(loaded["missing_keys"])

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """A transformer's first token and mean patch, or a convolutional network's mean output."""
        import torch

        picture = Image.fromarray(image)
        if self._processor:
            batch = self._processor(picture, return_tensors="pt")["pixel_values"]
        else:
            batch = torch.from_numpy(self._squeezed(picture)).permute(2, 0, 1)[None]
        with torch.inference_mode():
            output = self._network(pixel_values=batch.to(self._device), **self._extra_inputs)
        states = output.last_hidden_state[0].cpu().numpy()
        patches = states[1 + self._registers :]
        parts = [states.mean(axis=(1, 2))] if states.ndim == 3 else [states[0], patches.mean(0)]
        return np.concatenate([part / (np.linalg.norm(part) or 1) for part in parts])

    def _squeezed(self, picture: Image.Image) -> np.ndarray:
        """Squeezed and not cropped: an object at the edge has a label too."""
        expects = self._preprocessing
        size = expects.get("crop_size") or expects.get("size") or USUAL_SIDE
        side = min(filter(None, size.values())) if isinstance(size, dict) else size
        square = np.asarray(picture.resize((side, side), Image.Resampling.BICUBIC), np.float32)
        mean, spread = expects.get("image_mean", 0), expects.get("image_std", 1)
        return (square / 255 - np.array(mean, np.float32)) / np.array(spread, np.float32)
