"""Which of our source files a module's behaviour rests on."""

import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# Far quicker than a parser, and every job pays for this.
IMPORT = re.compile(r"^ *from (mtmkl[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def sources_of(module: str, without: Collection[str] = ()) -> list[Path]:
    """The files of a module and of all of ours that it imports, directly or not."""
    found: dict[str, Path] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in found and name not in without and (file := _file_of(name, PACKAGE)):
            found[name] = file
            pending += _imports(file)
    return sorted(found.values())


@cache
def _file_of(module: str, root: Path) -> Path | None:
    package, *parts = module.split(".")
    stem = root.joinpath(*parts)
    files = (stem / "__init__.py", stem.with_suffix(".py")) if package == "mtmkl" else ()
    return next((file for file in files if file.is_file()), None)


@cache
def _imports(file: Path) -> list[str]:
    return [
        f"{module}.{name}" if _file_of(f"{module}.{name}", PACKAGE) else module
        for module, names in IMPORT.findall(file.read_text(encoding="utf-8"))
        for name in re.findall(r"\w+", re.sub(r"#.*| as \w+", "", names))
    ]
