"""The optional dependencies."""

from importlib.util import find_spec

from mtmkl.errors import InputError


def require_pretrained_extra(model: str) -> None:
    if missing := [name for name in ("torch", "transformers") if find_spec(name) is None]:
        raise InputError(
            f"The pretrained model {model!r} needs {' and '.join(missing)}. Install mtmkl with its "
            "'pretrained' extra; in a checkout: pip install -e '.[pretrained]'"
        )
