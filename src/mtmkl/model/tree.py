"""A fitted method in HDF5 without pickle: a tree of our own dataclasses, with arrays as leaves.

So a new method needs no code for its file. The names of these classes and of their fields are part
of the format: to change one is to add a format version, and a migration.
"""

import json
from dataclasses import fields, is_dataclass
from pkgutil import resolve_name
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from mtmkl.storage import read_names, write_array, write_names

HOMES = ("mtmkl.kernels.", "mtmkl.methods.", "mtmkl.model.", "mtmkl.solvers.")


def write_tree(group: h5py.Group, root: object) -> None:
    """Nodes are listed after their parts, and refer to them by position. Shared ones stay so."""
    nodes: list[Any] = []
    written: dict[int, tuple[object, int]] = {}

    def add(value: Any) -> int:
        if id(value) not in written:
            nodes.append(describe(value))
            written[id(value)] = value, len(nodes) - 1  # kept, so that its id is not used again
        return written[id(value)][1]

    def describe(value: Any) -> object:
        if isinstance(value, np.ndarray):
            write_array(group, str(len(nodes)), np.atleast_1d(value))
            return {"array": value.shape}
        if isinstance(value, sparse.csr_array):
            parts = [add(part) for part in (value.data, value.indices, value.indptr)]
            return {"sparse": parts, "shape": value.shape}
        if is_dataclass(value):
            saved = {
                each.name: add(
                    getattr(value, each.name) if each.metadata.get("saved", True) else None
                )
                for each in fields(value)
                if each.init
            }
            return {"class": f"{type(value).__module__}:{type(value).__name__}", "fields": saved}
        if isinstance(value, list | tuple) and not all(isinstance(each, str) for each in value):
            return {type(value).__name__: [add(each) for each in value]}
        return {"plain": value.item() if isinstance(value, np.generic) else value}

    add(root)
    write_names(group, "nodes", [json.dumps(nodes)])


def read_tree(group: h5py.Group) -> Any:
    made: list[Any] = []
    for position, node in enumerate(json.loads(read_names(group, "nodes")[0])):
        match node:
            case {"array": shape}:
                made.append(group[str(position)][()].reshape(shape))
            case {"sparse": parts, "shape": shape}:
                made.append(sparse.csr_array(tuple(made[at] for at in parts), shape=shape))
            case {"class": name, "fields": saved}:
                made.append(_our_class(name)(**{key: made[at] for key, at in saved.items()}))
            case {"list": parts}:
                made.append([made[at] for at in parts])
            case {"tuple": parts}:
                made.append(tuple(made[at] for at in parts))
            case _:
                made.append(node["plain"])
    return made[-1]


def _our_class(name: str) -> type:
    """A file can name nothing but a dataclass of ours, so reading one runs no other code."""
    found = resolve_name(name) if name.startswith(HOMES) else None
    if not (isinstance(found, type) and is_dataclass(found) and found.__module__.startswith(HOMES)):
        raise ValueError(f"it names the unknown part {name}")
    return found
