"""The labels of the images below one folder, as every format records them."""

import os
import posixpath
from collections.abc import Callable, Iterable
from pathlib import Path

from mtmkl.datasets.collecting import Labels
from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.files import read_text
from mtmkl.datasets.matching import NameIndex, path_parts
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.parts import part_in_name, part_in_path
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError

MOST_FAILURES_SHOWN = 10


class ImageLabels(Labels):
    def __init__(self, root: Path, images: list[Path], options: ReadOptions) -> None:
        super().__init__(options)
        self.root = root.absolute()
        self.index = NameIndex(image.relative_to(root).as_posix() for image in images)
        self.files: list[Path] = []
        """The other files where the labels lie."""
        self.used: set[Path] = set()
        self.unreadable: dict[Path, InputError] = {}
        self._listed: set[str] | None = None
        self._matched = ("", "")
        """A reference and its image, which show where a missing image should be."""

    def locate(self, reference: str, label_file: Path, place: str = "") -> str:
        """Add the item that a label file means. A missing image stays in, to be listed later."""
        fits, path = self.index.candidates(reference), "/".join(path_parts(reference))
        part = part_in_path(Path(label_file.name, label_file.parent.name))
        if len(fits) > 1:  # '1.jpg' may occur in every part; the label file's own part settles it.
            near = [
                name
                for name in fits
                if (self.root / name).is_relative_to(label_file.absolute().parent)
            ]
            alike = [name for name in fits if part_in_path(Path(name).parent) == part is not None]
            reference = next((each[0] for each in (near, alike) if len(each) == 1), reference)
        item = self.index.find(reference, f"{label_file}{place}") or path
        if not item:
            raise InputError(f"{label_file}{place}: {reference!r} is not the name of an image.")
        self._matched = (path, item) if fits else self._matched
        self.add_item(item)
        self.implied_parts[item] = part_in_path(Path(item).parent)
        return item

    def read_each(self, files: list[Path], read: Callable[[Path], tuple[str, Iterable]]) -> None:
        """One file an image. ``read`` gives the image that it names, and (class, value) pairs."""
        files = [path.absolute() for path in files]
        common = Path(os.path.commonpath([path.parent for path in files]))
        source_of: dict[str, Path] = {}
        failures = []
        for path in files:
            own = path.relative_to(self.root if path.is_relative_to(self.root) else common)
            name = own.with_suffix("").as_posix()
            try:
                stated, pairs = read(path)
                # The file's own name counts first: the stated one goes stale on renaming.
                names = (f"/{name}".replace("/labels/", "/images/")[1:], name, path.stem, stated)
                reference = next(filter(self.index.candidates, names), stated or path.stem)
                if reference not in names[:3] and self.index.candidates(stated):
                    self.notice("Where no image is named like a label file, the name in it counts.")
                item = self.locate(reference, path)
                if source_of.setdefault(item, path) != path:
                    raise InputError(f"{path} and {source_of[item]} both describe {item!r}.")
                self.imply_part(item, own.parent)
                for class_name, value in pairs:
                    self.add(item, class_name, value)
            except InputError as error:
                failures.append(str(error))
        if failures:
            heading = [f"{len(failures):,} label files cannot be read:"] * (len(failures) > 1)
            raise InputError("\n".join(heading + failures[:MOST_FAILURES_SHOWN]))

    def imply_part(self, item: str, source: Path) -> None:
        if (part := part_in_path(source)) is not None:
            self.implied_parts[item] = part

    def keep_listed(self, files: Iterable[Path]) -> set[str]:
        """Read only the images that lists such as train.txt name, if there are such lists."""
        listed: set[str] = set()
        lists = [path for path in files if part_in_name(path.stem) is not None]
        for path in sorted(lists, key=lambda path: path.stem != "trainval"):
            lines = read_text(path, self.options.encoding).splitlines()
            for item in [fits[0] for fits in map(self.index.candidates, lines) if len(fits) == 1]:
                listed.add(item)
                self.imply_part(item, Path(path.name))
                self.used.add(path)
        if listed and (others := [name for name in self.index.names if name not in listed]):
            self._listed = listed
            self.notice(f"Passed over images that {some(lists)} do not list: {some(others, 3)}.")
        return listed

    def to_images(self, format_name: str) -> Dataset:
        found = [name for name in self.index.names if name in self.items]
        if not found:
            raise InputError(
                f"None of the labelled images, such as {some(self.items, 3)}, is in {self.root}, "
                f"which holds {some(self.index.names, 3)}."
            )
        unlisted = self._settle_unlisted() if self._listed is None else []
        names = sorted(name for name in self.items if name in (self._listed or self.items))
        dataset, on_disk = self.to_dataset(format_name, names), set(self.index.names)
        common = posixpath.commonpath([posixpath.dirname(name) for name in on_disk & set(names)])
        paths = (name if name in on_disk else self._expected(name) for name in dataset.names)
        dataset.names = [posixpath.relpath(path, common or ".") for path in paths]
        dataset.image_root, dataset.has_ids = (self.root / common).absolute(), True
        dataset.skipped = {posixpath.relpath(n, common or "."): "has no labels" for n in unlisted}
        return dataset

    def _expected(self, reference: str) -> str:
        """Where a missing image would be, judging by one that was found."""
        theirs, ours = (name.split("/")[:-1] for name in self._matched)
        while theirs and ours and theirs[-1] == ours[-1]:
            del theirs[-1], ours[-1]
        return posixpath.join(*ours, reference.removeprefix("/".join(theirs) + "/"))

    def _settle_unlisted(self) -> list[str]:
        """Make negatives of the images that no label mentions, or return them as left out."""
        unlisted = [name for name in self.index.names if name not in self.items]
        if self.options.unlisted == "negative":
            for name in unlisted:
                self.add_item(name)
            return []
        # Other folders hold other things: masks, thumbnails, an unlabelled test set.
        used = set(map(posixpath.dirname, self.items))
        if others := sorted({posixpath.dirname(name) for name in unlisted} - used):
            folders = some(self.root / folder for folder in others)
            self.notice(f"Passed over the images in {folders}, which have no labels.")
        if beside := [name for name in unlisted if posixpath.dirname(name) in used]:
            self.warn(
                f"Left out {counted(len(beside), 'image')} that the labels never mention: "
                f"{some(beside, 3)}. If they show none of the classes, use --unlisted negative."
            )
        return beside
