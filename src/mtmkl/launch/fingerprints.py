"""Short hashes of code and of input files. A rule that carries one reruns when it changes."""

import ast
import hashlib
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from mtmkl.datasets.marks import OUTPUT_MARK
from mtmkl.launch import PACKAGE

# These change what is printed, and nothing that is written.
WITHOUT_EFFECT = ("mtmkl", "mtmkl.errors", "mtmkl.steps.runner")


def code_fingerprint(module: str) -> str:
    """A hash of a module and all of ours that it imports, without comments and docstrings."""
    seen, pending = set(WITHOUT_EFFECT), [module]
    digests = []
    while pending:
        name = pending.pop()
        if name not in seen:
            seen.add(name)
            digest, imported = _read_module(name)
            digests.append(digest)
            pending += imported
    return _digest(sorted(digests))


def _source_of(module: str) -> Path | None:
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    return next(
        (path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None
    )


@cache
def _read_module(module: str) -> tuple[str, list[str]]:
    source = _source_of(module)
    if source is None:
        raise ModuleNotFoundError(module)
    tree = ast.parse(source.read_bytes())
    imported = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] == "mtmkl":
            members = (f"{node.module}.{alias.name}" for alias in node.names)
            imported += [each if _source_of(each) else str(node.module) for each in members]
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    templates = sorted(source.parent.glob("templates/*"))
    return _digest([ast.unparse(tree), *(each.read_text("utf-8") for each in templates)]), imported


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
            for name in sorted(entries) if OUTPUT_MARK not in entries else ():
                if not name.startswith("."):
                    yield from _status_lines(entries[name], seen)
    except OSError:
        yield f"{path!a} cannot be read"  # the check says why


def _digest(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]
