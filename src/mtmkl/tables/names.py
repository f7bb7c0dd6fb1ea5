"""Names, made fit for a figure, a sentence or a terminal."""

from mtmkl.errors import InputError
from mtmkl.registry import row


def label_of(method: str) -> str:
    try:
        return row(method).label
    except InputError:  # one of the user's own estimators
        return label(method)


def label(name: str, longest: int = 40) -> str:
    """One printable line, shortened in the middle if it would crowd out all else."""
    name = "".join(sign if sign.isprintable() else "?" for sign in " ".join(name.split()))
    half = longest // 2
    return name if len(name) <= longest else f"{name[: half - 1]}…{name[-half:]}"
