"""The words for the parts of a user's own split."""

import re
from pathlib import PurePath

TRAIN, VALIDATION, TEST = 0, 1, 2
PART_NAMES = ("train", "validation", "test")
PART_OF_WORD = {
    **dict.fromkeys(("training", "trainval", "train", "trn", "tr"), TRAIN),
    **dict.fromkeys(("validation", "validate", "valid", "val", "dev"), VALIDATION),
    **dict.fromkeys(("testing", "test", "tst", "te", "holdout"), TEST),
}
# A word alone, or joined to another as in 'Xtrain', 'trainX', 'Yte' and 'testlabels'.
PART_WORD = re.compile(
    rf"(?:(?<![A-Za-z])|(?<=\b[XYKxyk])|(?<=[a-z])(?=[A-Z]))((?i:{'|'.join(PART_OF_WORD)}))"
    r"(?i:_?set)?(?=[^a-z]|$|[xy]\b|data|label)[-_./ ]?|(?<=[a-z])(train|test)\b"
)


def part_in_name(name: str) -> int | None:
    """The part that a file or folder name such as 'seg_train' or 'val2017' speaks of."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    words = [word.removesuffix("set") for word in words if len(word) > 2]
    parts = {PART_OF_WORD[word] for word in words if word in PART_OF_WORD}
    return parts.pop() if len(parts) == 1 else None


def part_in_path(path: PurePath) -> int | None:
    """The part that the outermost telling folder or file name of a path speaks of."""
    return next((part for part in map(part_in_name, path.parts) if part is not None), None)


def split_off_parts(names: list[str]) -> list[tuple[str, str]]:
    """('X', 'train') for 'X_train' or 'train/X', provided that some name recurs in another part."""
    split = [(name, "") for name in names]
    for place, name in enumerate(names):
        if found := PART_WORD.search(name):
            part = PART_NAMES[PART_OF_WORD[(found[1] or found[2]).lower()]]
            split[place] = (PART_WORD.sub("", name).strip("-_./ ") or "features", part)
    in_parts = {pair for pair in split if pair[1]}
    return split if len(dict(in_parts)) < len(in_parts) else [(name, "") for name in names]
