"""Matching the names in a label file to the image files that they mean."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from urllib.parse import unquote

from mtmkl.datasets.images import is_image
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError


def path_parts(reference: str) -> tuple[str, ...]:
    """The folders and file name of a path, however a system or a web address writes it."""
    text = unicodedata.normalize("NFC", reference.strip())
    if "://" in text:
        text = unquote(text.partition("?")[0])
    return tuple(part for part in re.split(r"[\\/]", text) if part not in ("", ".", ".."))


def _stem(file_name: str) -> str:
    path = PurePosixPath(file_name)
    return path.stem if is_image(path) else file_name


def _number(file_name: str) -> str | None:
    """An id without its leading zeros and '.0', which spreadsheets drop and add."""
    match = re.fullmatch(r"([0-9]+)(\.0+)?", _stem(file_name))
    return match.group(1).lstrip("0") if match else None


def _keys(file_name: str) -> list[tuple[str, str | None]]:
    """The ways to look a file name up, from the strictest to the loosest."""
    folded = file_name.casefold()
    return [("name", folded), ("stem", _stem(folded)), ("number", _number(folded))]


class NameIndex:
    """Finds the one known name that a reference fits."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._exact = set(self.names)
        self._by_key: dict[tuple[str, str | None], list[str]] = defaultdict(list)
        self._folders: dict[str, tuple[str, ...]] = {}
        for name in self.names:
            *folders, file_name = path_parts(name) or ("",)
            self._folders[name] = tuple(folder.casefold() for folder in folders)
            for key in _keys(file_name):
                if key[1] is not None:
                    self._by_key[key].append(name)
        self._folder_names = {name for path in self._folders.values() for name in path}
        self._foreign_folder_of: dict[str, tuple[str, ...]] = {}

    def candidates(self, reference: str) -> list[str]:
        """The names that fit a reference best; several if it is ambiguous."""
        if reference in self._exact:
            return [reference]
        *given, file_name = path_parts(reference) or ("",)
        folders = tuple(folder.casefold() for folder in given)
        for key in _keys(file_name):
            fits = {name: self._fit(name, folders) for name in self._by_key.get(key, ())}
            best = max(fits.values(), default=-1)
            if best >= 0:
                names = [name for name, fit in fits.items() if fit == best]
                same_case = [name for name in names if path_parts(name)[-1] == file_name]
                return same_case or names
        return []

    def _fit(self, name: str, folders: tuple[str, ...]) -> int:
        """How many trailing folders agree; -1 if the reference points into another of ours."""
        shared = 0
        for ours, theirs in zip(reversed(self._folders[name]), reversed(folders), strict=False):
            if ours != theirs:
                return -1 if theirs in self._folder_names else shared
            shared += 1
        return shared

    def find(self, reference: str, where: str) -> str | None:
        """The name that a reference means, or None. ``where`` starts the error message."""
        names = self.candidates(reference)
        if len(names) > 1:
            raise InputError(
                f"{where}: {reference!r} fits {some(names)}. "
                "Write the name with its folder and extension, or remove the copies."
            )
        if not names:
            return None
        # 'a/1.jpg' and 'b/1.jpg' are two images, even if only one '1.jpg' is here.
        folders = tuple(part.casefold() for part in path_parts(reference)[:-1])
        if folders:
            first = self._foreign_folder_of.setdefault(names[0], folders)
            if first[-1] != folders[-1]:
                raise InputError(
                    f"{where}: {reference!r} and a name in the folder {'/'.join(first)!r} "
                    f"both fit {names[0]!r}. Put the images in the folders that the labels name."
                )
        return names[0]
