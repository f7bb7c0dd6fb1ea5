"""One folder of images for each class, perhaps inside train and test folders."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from mtmkl.datasets.files import read_text
from mtmkl.datasets.formats.labels import ImageLabels
from mtmkl.datasets.parts import part_in_name
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

WRAPPERS = {"images", "imgs", "img", "jpegimages"}
UNLABELLED = {"predict", "pred", "prediction", "inference", "unlabeled", "unlabelled"}


def class_folders(names: Iterable[str]) -> dict[str, tuple[str, int | None]]:
    """The class and the split part that its folders give each image, if they give any."""
    common = posixpath.commonpath([posixpath.dirname(n) for n in names if "/" in n] or [""])
    inside: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for name in names:
        if len(parts := name.removeprefix(f"{common}/").split("/")) > 1:
            inside[parts[0]][name] = parts[1:-1]
    nested = [top for top in inside if any(inside[top].values())]
    tops = [top for top in inside if part_in_name(top) is not None]
    for top in (top for top in nested if top.lower() in WRAPPERS and not tops):
        return class_folders(list(inside[top]))
    others = [top for top in inside if top not in tops and top.lower() not in UNLABELLED | WRAPPERS]
    # A folder 'train' beside a folder 'bus' is a class, unless it has classes and most images.
    in_parts = sum(len(inside[top]) for top in tops if top in nested)
    in_others = sum(len(inside[top]) for top in others)
    if not tops or (others and in_parts <= (0 if len(tops) > 1 else 2 * in_others)):
        return {name: (top, None) for top in inside for name in inside[top]}
    classes: dict[str, tuple[str, int | None]] = {}
    for top in tops:
        below = inside[top]
        # A level that all the images share is no class: seg_train/seg_train, train/images.
        while len(level := {"".join(f[:1]) for f in below.values()}) == 1 and (
            level.pop().lower() in {top.lower(), *WRAPPERS}
        ):
            below = {name: folders[1:] for name, folders in below.items()}
        classes |= {name: (f[0], part_in_name(top)) for name, f in below.items() if f}
    return classes


def read(files: list[Path], labels: ImageLabels) -> None:
    classes = class_folders(labels.index.names)
    if len(known := {class_name for class_name, _ in classes.values()}) < 2:
        raise InputError(f"{labels.root} has no folder for each class. Give --labels.")
    for name, (class_name, part) in classes.items():
        labels.add(name, class_name)
        labels.samples[name], labels.implied_parts[name] = None, part
    if deep := [n for n, (top, _) in classes.items() if PurePosixPath(n).parent.name != top]:
        example = f"{deep[0]!r} is {classes[deep[0]][0]!r}"
        labels.notice(f"The classes are the outer folders {some(sorted(known))}: {example}.")
    # Lists give the folders' classes to images in no such folder, as in Tiny ImageNet.
    for path in (path for path in files if path.name.endswith("_annotations.txt")):
        labels.used.add(path)
        for cells in map(str.split, read_text(path, labels.options.encoding).splitlines()):
            for class_name in known.intersection(cells[1:2]):
                labels.add(labels.locate(cells[0], path), class_name)
