"""One folder of images for each class, perhaps inside train and test folders."""

import posixpath
from pathlib import PurePosixPath

from mtmkl.datasets.collecting import ImageLabels
from mtmkl.datasets.parts import part_in_name
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError


def class_folders(names: list[str]) -> dict[str, tuple[str, int | None]]:
    """The class and the split part that its folders give each image, if they give any."""
    paths = _below_common_folder([name for name in names if "/" in name])
    tops = {path.parts[0] for path in paths.values() if len(path.parts) > 1}
    # A folder 'train' beside a folder 'bus' is a class.
    if not all(part_in_name(top) is not None for top in tops):
        return {name: (path.parts[0], None) for name, path in paths.items() if path.parent.name}
    classes: dict[str, tuple[str, int | None]] = {}
    for top in tops:
        inside = {name: path for name, path in paths.items() if path.parts[0] == top}
        for name, path in inside.items():
            # Downloads often repeat the folder: seg_train/seg_train/forest.
            folders = path.parts[2:-1] if path.parts[1:2] == (top,) else path.parts[1:-1]
            if path.parts[1:-1] == (top,) and len({each.parent for each in inside.values()}) > 1:
                folders = (top,)  # The class 'train' in the training folder.
            if folders:
                classes[name] = (folders[0], part_in_name(top))
    return classes


def read_folders(labels: ImageLabels) -> None:
    classes = class_folders(labels.index.names)
    if len({class_name for class_name, _ in classes.values()}) < 2:
        raise InputError(
            f"{labels.root} holds images, but neither labels nor a folder for each class. "
            "Name the label file with --labels."
        )
    nested = []
    for name, (class_name, part) in classes.items():
        labels.add(name, class_name)
        labels.implied_parts[name] = part
        if PurePosixPath(name).parent.name != class_name:
            nested.append(name)
    if nested:
        labels.notice(
            f"The outer folder was taken as the class of {counted(len(nested), 'image')} in "
            f"deeper folders: {nested[0]!r} is {classes[nested[0]][0]!r}. "
            f"The classes are {some(sorted({name for name, _ in classes.values()}))}."
        )


def _below_common_folder(names: list[str]) -> dict[str, PurePosixPath]:
    common = posixpath.commonpath([posixpath.dirname(name) for name in names] or [""])
    return {name: PurePosixPath(name).relative_to(common) for name in names}
