"""Write api.md from the docstrings of the public names: python docs/generate_api.py"""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mtmkl
import mtmkl.solvers

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# API reference

Generated from the docstrings by `python docs/generate_api.py`. The [guide](library.md) has
examples. In the shapes of solvers and estimators, n counts training samples, m kernels and k
classes.
"""


def public_objects() -> dict[str, Any]:
    """Each public object under its shortest name."""
    found: dict[str, Any] = {}
    for module in (mtmkl, mtmkl.solvers, mtmkl.kernels, mtmkl.features, mtmkl.evaluation):
        for name in module.__all__:
            if getattr(module, name) not in found.values():
                found[f"{module.__name__}.{name}"] = getattr(module, name)
    return found


def signature(name: str, function: Any) -> str:
    bare = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    line = textwrap.fill(f"{name}{inspect.Signature(bare)}", 96, subsequent_indent="    ")
    return f"```python\n{line}\n```"


def markdown(docstring: str) -> Iterator[str]:
    """The text of a NumPy-style docstring, with its sections as lists."""
    text, *sections = re.split(r"^(\w[\w ]*)\n-+\n", docstring, flags=re.MULTILINE)
    yield text.strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        yield f"**{title}**"
        if title not in ("Parameters", "Attributes", "Returns"):
            yield body.strip()
            continue
        entries = []
        for head, description in re.findall(r"^(\S.*)((?:\n +.*)*)", body, flags=re.MULTILINE):
            names, _, kind = head.partition(" : ")
            label = names if title == "Returns" and not kind else f"`{names}`"
            parts = [f"{label} ({kind})" if kind else label, " ".join(description.split())]
            entries.append("- " + ": ".join(filter(None, parts)))
        yield "\n".join(entries)


def describe(name: str, sample: Any) -> Iterator[str]:
    yield f"## `{name}`"
    if inspect.isfunction(sample) or hasattr(sample, "fit"):
        yield signature(sample.__name__, sample)
    yield from markdown(inspect.getdoc(sample) or "")
    for method_name, method in inspect.getmembers(sample, inspect.isfunction):
        if not method_name.startswith("_") and method.__module__.startswith("mtmkl."):
            yield signature(f"{sample.__name__}.{method_name}", method)
            yield from markdown(inspect.getdoc(method) or "")


def page() -> str:
    parts = [part for entry in public_objects().items() for part in describe(*entry)]
    return "\n\n".join([INTRODUCTION.strip(), *filter(None, parts)]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
