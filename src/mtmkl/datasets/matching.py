"""Matching the names in one file to the images or ids that they mean."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from urllib.parse import unquote

from mtmkl.datasets.images import IMAGE_SUFFIXES
from mtmkl.datasets.wording import some
from mtmkl.errors import InputError

# Label Studio serves files under these paths, and puts eight hex digits before an upload's name.
SERVED = re.compile(r".*(/\?d=|/data/upload/([0-9]+/)?)")
UPLOADED = re.compile(r"^[0-9a-f]{8}-(?=.*\.[A-Za-z]{3,4}$)")
NO_PART_OF_AN_ID = re.compile(r"^x(?=[0-9])0*|^0+(?=.)|[\W_]")


@lru_cache(maxsize=1 << 16)
def path_parts(reference: str) -> tuple[str, ...]:
    """The folders and file name of a path, however a system or a web address writes it."""
    text = reference.strip()
    if "://" in text or SERVED.match(text):
        text = unquote(SERVED.sub("", text).partition("?")[0])
    parts = unicodedata.normalize("NFC", text).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", "..")) or ("",)


def names_an_image(cell: str) -> bool:
    return cell[cell.rfind(".") :].lower() in IMAGE_SUFFIXES


def matched_text(pattern: str, text: str) -> str | None:
    """What a user's pattern finds in a text: its groups if it has any, else all that it matches."""
    match = re.search(pattern, text)
    return match and ("-".join(filter(None, match.groups())) or match[0])


def shortened(ids: Iterable[str], pattern: str | None) -> list[str]:
    return [matched_text(pattern, name) or name for name in ids] if pattern else list(ids)


def loosely(ids: Iterable[str], pattern: str | None = None) -> set[str]:
    """Without all that spreadsheets, R or a path may have changed in them."""
    stems = (spellings(name)[-1] for name in shortened(ids, pattern))
    return {NO_PART_OF_AN_ID.sub("", stem) for stem in stems}


def overlap(ours: Collection[str], theirs: Collection[str], pattern: str | None = None) -> float:
    """The fraction of the shorter list's ids that the longer seems to have."""
    fewer, more = sorted((set(shortened(ids, pattern)) for ids in (ours, theirs)), key=len)
    if 2 * len(fewer & more) <= len(fewer):
        return len(loosely(fewer) & loosely(more)) / max(1, len(fewer))
    return len(fewer & more) / len(fewer)


def suggested_pattern(ours: list[str], theirs: list[str]) -> str | None:
    """One under which the ids would match: their first letters or fields, or a last number."""
    short = min(ours[-1], theirs[0], key=len)
    fields = [f"^[^{s}]+" + f"[{s}][^{s}]+" * short.count(s) for s in "-_. "]
    for pattern in (f"^.{{{len(short)}}}", *fields, "[0-9]+$"):
        own, other = (set(shortened(ids, pattern)) for ids in (ours, theirs))
        if len(other) == len(set(theirs)) and 2 * len(own & other) > min(len(ours), len(other)):
            return pattern
    return None


def respelt(ids: list[str], known: Collection[str], where: str) -> list[str]:
    """Each id as ``known`` spells it, if just one there is the same but for its spelling."""
    given, exact = set(ids), set(known)
    if given <= exact or not (free := [name for name in known if name not in given]):
        return ids
    index, by_r_name = NameIndex(free), defaultdict(list)
    for name in free:
        by_r_name[_r_name(name)].append(name)

    def meant(name: str) -> str:
        in_r = _r_name(name)
        renamed = [own for own in by_r_name.get(in_r, ()) if in_r in (name, own)]
        if renamed[1:]:
            raise InputError(f"{where}: {name!r} fits {some(renamed)}. Write the ids alike.")
        return index.find(name, where) or next(iter(renamed), name)

    return [name if name in exact else meant(name) for name in ids]


def _r_name(name: str) -> str:
    """What R's read.csv makes of a name in a header."""
    return ("" if name[:1].isalpha() else "X") + re.sub(r"[^\w.]", ".", name)


def spellings(name: str) -> tuple[str, str, str]:
    """A file name without case; also without suffix; also without what spreadsheets change."""
    folded = path_parts(name)[-1].casefold()
    stem = folded.rpartition(".")[0] if names_an_image(folded) else folded
    number = re.fullmatch(r"([0-9]+)(\.0+)?", stem)
    return folded, stem, number[1].lstrip("0") or "0" if number else stem.replace(" ", "_")


class NameIndex:
    """Finds the one known name that a reference fits."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = dict.fromkeys(names)
        self._foreign_folder_of: dict[str, str] = {}

    @cached_property
    def _alike(self) -> dict[str, list[str]]:
        alike = defaultdict(list)
        for name in self.names:
            alike[spellings(name)[-1]].append(name)
        return alike

    @cached_property
    def _folder_names(self) -> set[str]:
        return {folder for name in self.names for folder in path_parts(name.casefold())[:-1]}

    def candidates(self, reference: str) -> list[str]:
        """The names that fit a reference best; several if it is ambiguous."""
        if reference in self.names:
            return [reference]
        file_name, given, ranks = path_parts(reference)[-1], spellings(reference), {}
        for name in self._alike.get(given[-1], ()):
            if (depth := self._shared_folders(name, reference)) >= 0:
                same = [own == its for own, its in zip(spellings(name), given, strict=True)]
                ranks[name] = (same, depth, path_parts(name)[-1] == file_name)
        if not ranks and UPLOADED.match(file_name):
            return self.candidates(UPLOADED.sub("", file_name))
        best = max(ranks.values(), default=None)
        return [name for name, rank in ranks.items() if rank == best]

    def _shared_folders(self, name: str, reference: str) -> int:
        """How many trailing folders agree; -1 if the reference points into another of ours."""
        ours, theirs = (path_parts(path.casefold())[-2::-1] for path in (name, reference))
        for depth, (own, its) in enumerate(zip(ours, theirs, strict=False)):
            if own != its:
                return -1 if its in self._folder_names else depth
        return min(len(ours), len(theirs))

    def find(self, reference: str, where: str) -> str | None:
        """The name that a reference means, or None. ``where`` starts the error message."""
        if len(names := self.candidates(reference)) > 1:
            cure = "Write the name with its folder and extension, or remove the copies."
            raise InputError(f"{where}: {reference!r} fits {some(names)}. {cure}")
        # 'a/1.jpg' and 'b/1.jpg' are two images, even if only one '1.jpg' is here.
        for folder in path_parts(reference.casefold())[-2:-1] if names else ():
            if (first := self._foreign_folder_of.setdefault(names[0], folder)) != folder:
                raise InputError(
                    f"{where}: {reference!r} and a name in the folder {first!r} both fit "
                    f"{names[0]!r}. Put the images in the folders that the labels name."
                )
        return names[0] if names else None
