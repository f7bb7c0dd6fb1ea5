"""The labels of the images below one folder, as every format records them."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from mtmkl.datasets.collecting import LabelCollector
from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.files import kind_of, read_text, start_of
from mtmkl.datasets.load.loader import Loader
from mtmkl.datasets.matching import NameIndex, path_parts
from mtmkl.datasets.parts import part_in_name, part_in_path
from mtmkl.datasets.table import Table
from mtmkl.datasets.wording import counted, some
from mtmkl.errors import InputError


class NoLabelsError(InputError):
    """Nothing says anything about the images."""


class ImageLabels(LabelCollector):
    def __init__(self, root: Path, images: list[Path], loader: Loader) -> None:
        super().__init__(loader.options)
        self.loader, self.tables = loader, list[Table]()
        self.root = root.absolute()
        self.index = NameIndex(image.relative_to(root).as_posix() for image in images)
        self.samples: dict[str, None] = {}
        """The images that the labels mention, in their order."""
        self.files: list[Path] = []
        """The other files where the labels lie."""
        self.used: set[Path] = set()
        self.unreadable: dict[Path, InputError] = {}
        self._listed: set[str] = set()
        self._matched = ("", "")
        """A reference and its image, which show where a missing image should be."""

    def include(self, sample: str) -> None:
        self.samples[sample] = None
        self.implied_parts.setdefault(sample, part_in_path(Path(sample).parent))

    def imply_part(self, sample: str, source: Path) -> None:
        if (part := part_in_path(source)) is not None:
            self.implied_parts[sample] = part

    def locate(self, reference: str, label_file: Path, place: str = "") -> str:
        """Add the sample that a label file means. A missing image stays in, to be listed later."""
        fits, path = self.index.candidates(reference), "/".join(path_parts(reference))
        if len(fits) > 1:  # '1.jpg' may occur in every part; the label file's own part settles it.
            folder = label_file.absolute().parent
            part = part_in_path(Path(label_file.name, folder.name))
            near = [name for name in fits if (self.root / name).is_relative_to(folder)]
            alike = [name for name in fits if part_in_path(Path(name).parent) == part is not None]
            reference = next((own[0] for own in (near, alike) if len(own) == 1), reference)
        if not (sample := self.index.find(reference, f"{label_file}{place}") or path):
            raise InputError(f"{label_file}{place}: {reference!r} is not the name of an image.")
        self._matched = (path, sample) if fits else self._matched
        self.include(sample)
        return sample

    def find_each(self, files: list[Path], suffix: str, signature: str) -> list[Path]:
        """One file an image. A damaged one that is named like an image must not be passed over."""
        files = [path for path in files if kind_of(path) == suffix]
        sound = {path for path in files if re.search(signature, start_of(path))}
        return [p for p in files if p in sound or (sound and self.index.candidates(p.stem))]

    def read_each(
        self, files: list[Path], read: Callable[[Path], tuple[str, Iterable]]
    ) -> dict[Path, str]:
        """Each file's image. ``read`` gives the image that it names, and (class, value) pairs."""
        common = os.path.commonpath([path.absolute().parent for path in files])
        source_of, failures = dict[str, Path](), []
        for path in map(Path.absolute, files):
            own = path.relative_to(self.root if path.is_relative_to(self.root) else common)
            name = own.with_suffix("").as_posix()
            try:
                stated, pairs = read(path)
                # The file's own name counts first: the stated one goes stale on renaming.
                names = (f"/{name}".replace("/labels/", "/images/")[1:], name, path.stem, stated)
                reference = next(filter(self.index.candidates, names), stated or path.stem)
                if reference not in names[:3] and self.index.candidates(stated):
                    self.notice("Where no image is named like a label file, the name in it counts.")
                sample = self.locate(reference, path)
                if source_of.setdefault(sample, path) != path:
                    raise InputError(f"{path} and {source_of[sample]} both describe {sample!r}.")
                self.imply_part(sample, own.parent)
                for class_name, value in pairs:
                    self.add(sample, class_name, value)
            except InputError as error:
                failures.append(str(error))
        if failures:
            heading = [f"{len(failures):,} label files cannot be read:"] if failures[1:] else []
            raise InputError("\n".join(heading + failures[:10]))
        return {path: sample for sample, path in source_of.items()}

    def keep_listed(self, files: Iterable[Path], settings: str = "") -> set[str]:
        """Read only the images in lists such as train.txt, or in those that ``settings`` names."""
        lists = [p for p in files if part_in_name(p.stem) is not None or p.name in settings]
        for path in sorted(lists, key=lambda path: path.stem != "trainval"):
            lines = read_text(path, self.options.encoding).splitlines()
            for sample in [fits[0] for fits in map(self.index.candidates, lines) if len(fits) == 1]:
                self._listed.add(sample)
                self.imply_part(sample, Path(path.name))
                self.used.add(path)
        if self._listed and (others := sorted(self.index.names.keys() - self._listed)):
            self.notice(f"Passed over images that {some(lists)} do not list: {some(others, 3)}.")
        return self._listed

    def to_images(self, format_name: str) -> Dataset:
        if self.index.names.keys().isdisjoint(self.samples):
            raise InputError(
                f"None of the labelled images, such as {some(self.samples, 3)}, is in {self.root}, "
                f"which holds {some(self.index.names, 3)}."
            )
        unlisted, on_disk = self._settle_unlisted(), self.index.names.keys()
        is_cut = self._listed and on_disk - self._listed
        names = sorted(self._listed.intersection(self.samples) if is_cut else self.samples)
        dataset = self.to_dataset(format_name, names)
        common = posixpath.commonpath([*map(posixpath.dirname, on_disk & names)] or [""]) or "."
        paths = (name if name in on_disk else self._expected(name) for name in dataset.names)
        dataset.names = [posixpath.relpath(path, common) for path in paths]
        dataset.image_root, dataset.has_ids = self.root / common, True
        dataset.skipped = {posixpath.relpath(name, common): "has no labels" for name in unlisted}
        return dataset

    def _expected(self, reference: str) -> str:
        """Where a missing image would be, judging by one that was found."""
        theirs, ours = (name.split("/")[:-1] for name in self._matched)
        while theirs and ours and theirs[-1] == ours[-1]:
            del theirs[-1], ours[-1]
        return posixpath.join(*ours, reference.removeprefix("/".join(theirs) + "/"))

    def _settle_unlisted(self) -> list[str]:
        """Make negatives of the images that no label mentions, or return them as left out."""
        unlisted = sorted((self._listed or self.index.names.keys()) - self.samples.keys())
        if self.options.unlisted == "negative":
            self.samples |= dict.fromkeys(unlisted)
            return []
        # Other folders hold other things: masks, thumbnails, an unlabelled test set.
        used = set(map(posixpath.dirname, self.samples))
        if others := sorted(set(map(posixpath.dirname, unlisted)) - used):
            folders = some(self.root / folder for folder in others)
            self.notice(f"Passed over the images in {folders}, which have no labels.")
        if beside := [name for name in unlisted if posixpath.dirname(name) in used]:
            self.warn(
                f"Left out {counted(len(beside), 'image')} that the labels never mention: "
                f"{some(beside, 3)}. If they show none of the classes, use --unlisted negative."
            )
        return beside
