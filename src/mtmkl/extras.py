"""The optional dependencies."""

from importlib.util import find_spec

from mtmkl.errors import InputError

DEVICES = ("auto", "cpu", "cuda", "torch:cpu")  # the last runs a GPU's code without one, for tests


def require_pretrained_extra(model: str) -> None:
    if missing := [name for name in ("torch", "transformers") if find_spec(name) is None]:
        raise InputError(
            f"The pretrained model {model!r} needs {' and '.join(missing)}. Install mtmkl with its "
            "'pretrained' extra; in a checkout: pip install -e '.[pretrained]'"
        )


def resolve_device(wanted: object) -> str:
    """What ``device=wanted`` means on this machine. Only "cpu" never loads torch."""
    if not isinstance(wanted, str) or wanted not in DEVICES:
        raise InputError(f'device must be "auto", "cpu" or "cuda", not {wanted!r}.')
    if wanted == "cpu":
        return wanted
    try:
        import torch
    except ImportError as error:
        if wanted == "auto":
            return "cpu"
        raise InputError(
            f"The device {wanted!r} needs torch. Install mtmkl with its 'gpu' extra; in a "
            "checkout: pip install -e '.[gpu]'"
        ) from error
    if wanted == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if wanted == "cuda" and not torch.cuda.is_available():
        raise InputError(
            f"The device 'cuda' was asked for, but torch {torch.__version__} finds no GPU on this "
            "machine. The device 'auto' takes one only if it is there."
        )
    return wanted
