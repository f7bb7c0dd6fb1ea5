"""The words for the parts of a user's own split."""

import re
from pathlib import PurePath

TRAIN, VALIDATION, TEST = 0, 1, 2
PART_NAMES = ("train", "validation", "test")
PART_OF_WORD = {
    **dict.fromkeys(("train", "training", "trainval", "trn", "tr"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing", "tst", "te", "holdout"), TEST),
}


def part_in_name(name: str) -> int | None:
    """The part that a file or folder name such as 'seg_train' or 'val2017' speaks of."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    words = [word.removesuffix("set") for word in words if len(word) > 2]
    parts = {PART_OF_WORD[word] for word in words if word in PART_OF_WORD}
    return parts.pop() if len(parts) == 1 else None


def part_in_path(path: PurePath) -> int | None:
    """The part that the outermost telling folder or file name of a path speaks of."""
    return next((part for part in map(part_in_name, path.parts) if part is not None), None)
