"""Image vectors from a pretrained vision model. Only this module needs torch."""

import hashlib
import json
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

from mtmkl.errors import InputError

# Safetensors hold numbers only, whereas the older weight files are pickles.
MODEL_FILES = ["*.json", "*.safetensors"]
USUAL_SIDE = 224


def locate(name: str, revision: str | None = None) -> Path:
    """The folder of a model: ``name`` itself, or its copy from Hugging Face, fetched if need be."""
    if missing := [each for each in ("torch", "transformers") if find_spec(each) is None]:
        raise InputError(
            f"The pretrained model {name!r} needs {' and '.join(missing)}. Install mtmkl with its "
            "'pretrained' extra; in a checkout: pip install -e '.[pretrained]'"
        )
    folder = Path(name) if Path(name).is_absolute() else _download(name, revision)
    for pattern in ("config.json", "preprocessor_config.json", "*.safetensors"):
        if not any(folder.glob(pattern)):
            raise InputError(
                f"The pretrained model {name!r} has no {pattern}. It must be a vision model for "
                "the transformers library, such as facebook/dinov2-small."
            )
    return folder


def model_revision(name: str) -> str:
    """The model's present commit on Hugging Face; for a folder, a hash of its files."""
    folder = locate(name)
    if folder != Path(name):
        return folder.name
    digest = hashlib.sha256()
    for path in sorted(path for pattern in MODEL_FILES for path in folder.glob(pattern)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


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
        if revision and folder == Path(name) and model_revision(name) != revision:
            raise InputError(f"The pretrained model in {name} has changed since it was first used.")

        import torch
        import transformers

        transformers.logging.set_verbosity_error()  # a classifier's head is unused on purpose
        transformers.logging.disable_progress_bar()
        try:
            network = transformers.AutoModel.from_pretrained(
                folder, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
            )
        except Exception as error:  # each file format has error classes of its own
            raise InputError(f"Cannot load the pretrained model in {folder}: {error}") from error
        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self._network = getattr(network, "vision_model", network).to(self._device).eval()
        expects = json.loads((folder / "preprocessor_config.json").read_text(encoding="utf-8"))
        self._mean = np.array(expects.get("image_mean", 0), np.float32)
        self._spread = np.array(expects.get("image_std", 1), np.float32)
        size = expects.get("crop_size") or expects.get("size") or USUAL_SIDE
        self._side = min(filter(None, size.values())) if isinstance(size, dict) else size

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """A transformer's first token and mean token, or a convolutional network's mean output."""
        import torch

        # Squeezed and not cropped: an object at the edge has a label too.
        square = Image.fromarray(image).resize((self._side,) * 2, Image.Resampling.BICUBIC)
        pixels = (np.asarray(square, np.float32) / 255 - self._mean) / self._spread
        batch = torch.from_numpy(pixels).permute(2, 0, 1)[None].to(self._device)
        with torch.inference_mode():
            states = self._network(pixel_values=batch).last_hidden_state[0].cpu().numpy()
        parts = [states.mean(axis=(1, 2))] if states.ndim == 3 else [states[0], states[1:].mean(0)]
        return np.concatenate([part / (np.linalg.norm(part) or 1) for part in parts])
