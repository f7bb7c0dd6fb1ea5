"""Matching the names in one file to the images or ids that they mean."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from urllib.parse import unquote

from mtmkl.datasets.images import IMAGE_SUFFIXES
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError


@lru_cache(maxsize=1 << 16)
def path_parts(reference: str) -> tuple[str, ...]:
    """The folders and file name of a path, however a system or a web address writes it."""
    text = unicodedata.normalize("NFC", reference.strip())
    if "://" in text or "/?d=" in text:  # The second is how Label Studio serves local files.
        text = unquote(text.rpartition("/?d=")[2].partition("?")[0])
    return tuple(part for part in re.split(r"[\\/]", text) if part not in ("", ".", ".."))


def names_an_image(cell: str) -> bool:
    return cell[cell.rfind(".") :].lower() in IMAGE_SUFFIXES


def extract(pattern: str, text: str) -> str | None:
    """What a user's pattern finds in a text: its groups if it has any, else all that it matches."""
    match = re.search(pattern, text)
    return match and ("-".join(filter(None, match.groups())) or match[0])


def _stem(file_name: str) -> str:
    return file_name.rpartition(".")[0] if names_an_image(file_name) else file_name


def _number(file_name: str) -> str | None:
    """An id without its leading zeros and '.0', which spreadsheets drop and add."""
    match = re.fullmatch(r"([0-9]+)(\.0+)?", _stem(file_name))
    return match.group(1).lstrip("0") if match else None


def _keys(file_name: str, is_reference: bool = False) -> list[tuple[str, str | None]]:
    """The ways to look a file name up, from the strictest to the loosest."""
    folded = file_name.casefold()
    uploaded = re.sub(r"^[0-9a-f]{8}-(?=.*\.[a-z]{3,4}$)", "", folded)  # Label Studio's prefix.
    keys = {"name": folded, "stem": _stem(folded), "number": _number(folded)}
    return [*keys.items(), *([("name", uploaded)] if is_reference else [])]


class NameIndex:
    """Finds the one known name that a reference fits."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._exact = set(self.names)
        self._foreign_folder_of: dict[str, tuple[str, ...]] = {}

    @cached_property
    def _by_key(self) -> dict[tuple[str, str | None], list[str]]:
        by_key: dict[tuple[str, str | None], list[str]] = defaultdict(list)
        for name in self.names:
            for key in _keys((path_parts(name) or ("",))[-1]):
                by_key[key] += [] if key[1] is None else [name]
        return by_key

    @cached_property
    def _folder_names(self) -> set[str]:
        return {folder for name in self.names for folder in path_parts(name.casefold())[:-1]}

    def candidates(self, reference: str) -> list[str]:
        """The names that fit a reference best; several if it is ambiguous."""
        if reference in self._exact:
            return [reference]
        *given, file_name = path_parts(reference) or ("",)
        folders = tuple(folder.casefold() for folder in given)
        for key in _keys(file_name, is_reference=True):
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
        for ours, theirs in zip(path_parts(name.casefold())[-2::-1], folders[::-1], strict=False):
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
