"""A fitted model in HDF5 without pickle: a tree of the parts in `mtmkl.io.parts`, and of arrays.

Its nodes are listed in JSON, each after its children, to which it refers by position.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from pkgutil import resolve_name
from types import FunctionType
from typing import Any

import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from mtmkl.errors import InputError
from mtmkl.io import parts
from mtmkl.io.migrations import releases
from mtmkl.io.storage import read_names, write_array, write_names


def _random_state(state: tuple) -> np.random.RandomState:
    (generator := np.random.RandomState()).set_state(state)
    return generator


# The types that are neither ours nor plain: how each is taken apart, and put together again.
CONTAINERS: dict[str, tuple[Any, Callable[[Any], Iterable], Callable[..., Any]]] = {
    "list": (list, iter, lambda *members: list(members)),
    "tuple": (tuple, iter, lambda *members: members),
    "dict": (Mapping, lambda mapping: mapping.items(), lambda *pairs: dict(pairs)),
    "slice": (slice, lambda span: (span.start, span.stop, span.step), slice),
    "range": (range, lambda span: (span.start, span.stop, span.step), range),
    "objects": (
        np.ndarray,
        lambda array: (
            list(array.astype("i8" if array.dtype.kind in "mM" else object).flat),
            array.dtype.str,
            array.shape,
        ),
        lambda cells, dtype, shape: (
            np.fromiter(cells, object, len(cells)).astype(dtype).reshape(shape)
        ),
    ),
    "csr": (
        sparse.csr_array,
        lambda matrix: ((matrix.data, matrix.indices, matrix.indptr), matrix.shape),
        sparse.csr_array,
    ),
    "levels": (
        pd.MultiIndex,
        lambda index: (list(index), list(index.names)),
        lambda labels, names: pd.MultiIndex.from_tuples(labels, names=names),
    ),
    "index": (
        pd.Index,
        lambda index: (index.to_numpy(), index.name),
        lambda labels, name: pd.Index(labels, name=name),
    ),
    "series": (
        pd.Series,
        lambda series: (series.to_numpy(), series.index, series.name),
        lambda values, index, name: pd.Series(values, index, name=name),
    ),
    "frame": (
        pd.DataFrame,
        lambda frame: (frame.to_numpy(object), frame.index, frame.columns),
        lambda *table: pd.DataFrame(*table).infer_objects(),
    ),
    "time": (pd.Timestamp, lambda time: (time.isoformat(),), pd.Timestamp),
    "random state": (np.random.RandomState, lambda state: (state.get_state(),), _random_state),
}


def write_tree(group: h5py.Group, root: object) -> None:
    """A part that several others share is written once, and stays shared."""
    nodes: list[Any] = []
    written: dict[int, tuple[object, int]] = {}

    def add(value: Any) -> int:
        if id(value) not in written:
            nodes.append(describe(value))
            written[id(value)] = value, len(nodes) - 1  # kept, so that its id is not used again
        return written[id(value)][1]

    def describe(value: Any) -> object:
        value = value.item() if isinstance(value, np.generic) else value
        is_names = type(value) is list and all(isinstance(name, str) for name in value)
        if is_names or isinstance(value, str | int | float | None):
            return {"plain": value}
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            write_array(group, str(len(nodes)), np.atleast_1d(value))
            return {"array": value.shape}
        if parts.place_of(type(value)) in parts.TAG_OF:
            tag, values = parts.take_apart(value)
            return {"part": tag, "keys": {key: add(values[key]) for key in values}}
        for name, (kind, members_of, _) in CONTAINERS.items():
            if isinstance(value, kind):
                return {name: list(map(add, members_of(value)))}
        if isinstance(value, type | FunctionType) and "<" not in value.__qualname__:
            return {"name": parts.place_of(value)}
        if callable(value) or not hasattr(value, "__dict__"):
            raise InputError(f"{value!r} cannot be saved. A function must be importable by name.")
        return {"instance": [add(type(value)), add(vars(value))]}

    add(root)
    write_names(group, "nodes", [json.dumps(nodes)])


def read_tree(group: h5py.Group, allow: Iterable[Any] = ()) -> Any:
    """``allow`` has the user's own functions and classes that the tree may name."""
    made: list[Any] = []
    for position, node in enumerate(json.loads(read_names(group, "nodes")[0])):
        match releases.upgraded_node(node):
            case {"plain": value}:
                made.append(value)
            case {"array": shape}:
                made.append(group[str(position)][()].reshape(shape))
            case {"part": tag, "keys": keys}:
                made.append(parts.assemble(tag, {key: made[at] for key, at in keys.items()}))
            case {"sparse": members, "shape": shape}:  # version 3
                made.append(sparse.csr_array(tuple(made[at] for at in members), shape=shape))
            case {"name": place}:
                made.append(admitted(place, allow))
            case {"instance": [kind, state]}:
                made.append(instance := made[kind].__new__(made[kind]))
                vars(instance).update(made[state])
            case _:
                ((name, members),) = node.items()
                made.append(CONTAINERS[name][2](*(made[at] for at in members)))
    return made[-1]


def admitted(place: str, allow: Iterable[Any]) -> Any:
    """A function or class that is not ours. Nothing is imported because a file names it."""
    module, _, name = place.partition(":")
    if module.startswith("sklearn.") and name in parts.OF_SCIKIT_LEARN:
        return resolve_name(parts.OF_SCIKIT_LEARN[name])
    for thing in allow:
        if thing.__qualname__ == name:
            return thing
    raise InputError(
        f"The file names {module}.{name}, which is not part of mtmkl and could run any code. If it "
        f"is yours, import it and call mtmkl.load(path, allow=[{name}])."
    )
