"""Short hashes of code and of input files. A rule that carries one reruns when it changes."""

import hashlib
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from mtmkl import registry
from mtmkl.datasets.marks import OUTPUT_MARK
from mtmkl.launch.ledger import LEDGER
from mtmkl.sources import sources_of

# These say how a step is started and how files are stored, and change no number.
WITHOUT_EFFECT = ("mtmkl", "mtmkl.errors", "mtmkl.memory", "mtmkl.steps.runner", "mtmkl.storage")
# Strings are matched so that a # inside one is kept. A parser would add half a second to each run.
COMMENT_OR_STRING = re.compile(
    r"""(?:\A|(?<=[^(\[,]\n)) *\"{3}.*?\"{3}|\#[^\n]*"""
    r"""|(?P<string>\"{3}.*?\"{3}|'{3}.*?'{3}|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')""",
    re.DOTALL,
)


def step_version(name: str) -> str:
    """The step mtmkl.steps.NAME for the runner, with a hash so that an edit reruns its rule."""
    return f"{name} --code {code_fingerprint('mtmkl.steps.' + name.rpartition('.')[0])}"


def code_fingerprint(module: str) -> str:
    """A hash of a module and all of ours that it imports, without comments and docstrings."""
    files = sources_of(module, WITHOUT_EFFECT)
    if not files:
        raise ModuleNotFoundError(module)
    return _digest(sorted(map(_code_digest, files)))


def methods_fingerprint(names: Collection[str], estimators: Mapping[str, Mapping[str, str]]) -> str:
    """Methods are loaded by name, so no step imports them. A user's own file counts too."""
    real = [name.removesuffix("_shuffled") for name in names]
    codes = {registry.row(name, estimators=estimators).code for name in (*names, *real)}
    modules = sorted(f"mtmkl.methods.{code.partition(':')[0]}" for code in codes)
    files = [entry["class"].rpartition(":")[0] for entry in estimators.values()]
    own = files_fingerprint(file for file in files if file.endswith(".py"))
    return _digest([*map(code_fingerprint, modules), own])


@cache
def _code_digest(file: Path) -> str:
    code = COMMENT_OR_STRING.sub(r"\g<string>", file.read_text(encoding="utf-8"))
    lines = [line.rstrip() for line in code.splitlines() if line.strip()]
    templates = sorted(file.parent.glob("templates/*"))
    return _digest([*lines, *(each.read_text("utf-8") for each in templates)])


def files_fingerprint(paths: Iterable[str]) -> str:
    """A hash of the names, sizes and times of these files and of all files in these folders."""
    seen: set[tuple[int, int]] = set()
    return _digest(line for path in paths for line in _status_lines(path, seen))


def _status_lines(path: str, seen: set[tuple[int, int]]) -> Iterator[str]:
    try:
        status = os.stat(path)  # noqa: PTH116 - Path objects would double the time
        if not os.path.isdir(path):  # noqa: PTH112
            # The change time also catches a replacement that keeps the modification time.
            yield f"{path!a} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        elif (status.st_dev, status.st_ino) not in seen:
            seen.add((status.st_dev, status.st_ino))
            entries = {entry.name: entry.path for entry in os.scandir(path)}
            ours = _outputs_in(path) if OUTPUT_MARK in entries else set()
            for name in sorted(entries.keys() - ours):
                if not name.startswith("."):
                    yield from _status_lines(entries[name], seen)
    except OSError:
        yield f"{path!a} cannot be read"  # the check says why


def _outputs_in(folder: str) -> set[str]:
    """A run's own files and folders. It may lie in the data, or write beside the images."""
    return {"logs", *(file.name.removesuffix(".json") for file in Path(folder, LEDGER).glob("*"))}


def _digest(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]
