"""Small helpers for messages."""

from collections.abc import Iterable


def some(values: Iterable[object], most: int = 6) -> str:
    """The first few values, quoted, and how many more there are."""
    texts = [repr(str(value)[:300]) for value in values]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(count: int, noun: str) -> str:
    """'1 image', '2 images', '3 classes'."""
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{count:,} {noun if count == 1 else plural}"
