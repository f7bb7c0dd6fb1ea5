"""Files that appear whole or not at all, and HDF5 files that say what they are."""

import glob
import json
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np

from mtmkl.errors import InputError
from mtmkl.io.migrations.releases import upgraded_record

FORMAT_VERSION = 4  # `mtmkl.io.migrations` reads the earlier ones
REBUILD = "Delete it and run the same command again: it will be rebuilt."


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which becomes ``path`` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A killed job leaves its file behind. Should it still be alive, its rename now fails.
    for stray in path.parent.glob(f".partial-????????-{glob.escape(path.name)}"):
        stray.unlink(missing_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    except (OSError, RuntimeError) as error:
        # HDF5 reports a full disk as text, and as a RuntimeError when it closes the file.
        if "No space left" in str(error) or "quota exceeded" in str(error):
            raise InputError(
                f"Cannot write {path}: the disk is full. "
                "Free some space and run the same command again."
            ) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def refuse_to_replace(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write text over one of the inputs, under any of its names, or over a model."""
    if not path.is_file():
        return
    if any(given.exists() and path.samefile(given) for given in inputs):
        raise InputError(f"That would write over {path}, which is an input. Choose another --out.")
    if h5py.is_hdf5(path):
        raise InputError(f"That would write over {path}, a model or data. Choose another --out.")


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). {REBUILD}") from error


@contextmanager
def create_hdf5(path: Path, kind: str) -> Iterator[h5py.File]:
    """Write an HDF5 file that is marked with its kind and format version."""
    with atomic(path) as partial, h5py.File(partial, "w", locking=False) as file:
        file.attrs["format"] = f"mtmkl {kind}"
        file.attrs["format_version"] = FORMAT_VERSION
        yield file


@contextmanager
def open_hdf5(path: Path, kind: str, cure: str = REBUILD) -> Iterator[h5py.File]:
    """Read a file from `create_hdf5`. Keep the block to reading: its errors count as damage."""
    if not path.is_file():
        raise InputError(f"{path} does not exist.")
    try:
        with h5py.File(path, "r", locking=False) as file:
            if str(file.attrs.get("format")) != f"mtmkl {kind}":
                raise InputError(f"{path} is not an mtmkl {kind} file. {cure}")
            version = int(file.attrs["format_version"])
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {version}, and this mtmkl reads versions up to "
                    f"{FORMAT_VERSION}. Upgrade mtmkl."
                )
            yield file
    except InputError:
        raise
    except (OSError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}). {cure}") from error


def write_array(group: h5py.Group, name: str, array: np.ndarray) -> None:
    """Store an array with a checksum, so that damage is noticed on reading."""
    group.create_dataset(name, data=array, fletcher32=array.size > 0)


def write_names(group: h5py.Group, name: str, names: Iterable[object]) -> None:
    """Store plain values of any kind, as one string of JSON."""
    write_array(group, name, np.array([json.dumps(list(names)).encode()]))


def read_names(group: h5py.Group, name: str) -> list[Any]:
    return json.loads(group[name][()].tobytes())


def write_strings(group: h5py.Group, name: str, strings: Iterable[str]) -> None:
    """Of a fixed length, since HDF5's other strings can have no checksum."""
    encoded = np.array([string.encode(errors="surrogateescape") for string in strings], bytes)
    filters = {"compression": "gzip", "fletcher32": True} if len(encoded) else {}
    kind = h5py.string_dtype(length=encoded.itemsize)
    group.create_dataset(name, data=encoded.astype(kind), **filters)


def read_strings(group: h5py.Group, name: str) -> list[str]:
    """There are none in a file of a release that did not write them."""
    return group[name].asstr(errors="surrogateescape")[()].tolist() if name in group else []


def explain(path: Path, step: str, settings: dict[str, Any], labels: Path | None) -> None:
    """Add to a work file how it was made, and the names of the samples and classes."""
    with h5py.File(path, "r+", locking=False) as file:
        file.attrs.update(step=step, settings=json.dumps(settings))
        if labels:
            with open_hdf5(labels, "labels") as named:
                for key in sorted({"samples", "classes"}.difference(file)):
                    named.copy(key, file)


def create_rows(
    group: h5py.Group, name: str, shape: tuple[int, ...], dtype: np.dtype
) -> h5py.Dataset:
    """A compressed, checksummed matrix that is read and written in runs of rows."""
    chunk_rows = min(max(1, 2**18 // shape[1]), shape[0])
    filters = {"compression": "gzip", "compression_opts": 1, "shuffle": True, "fletcher32": True}
    return group.create_dataset(name, shape, dtype, chunks=(chunk_rows, shape[1]), **filters)


@dataclass(frozen=True)
class Record:
    """A dataclass of arrays, scalars and lists of plain values, stored one field a dataset."""

    def save(self, path: Path) -> None:
        with create_hdf5(path, type(self).__name__.lower()) as file:
            self.write(file)

    @classmethod
    def load(cls, path: Path) -> Self:
        with open_hdf5(path, cls.__name__.lower()) as file:
            return cls.read(file)

    @classmethod
    def read(cls, group: h5py.Group) -> Self:
        values = upgraded_record(cls.__name__.lower(), read_fields(group))
        own = {field.name for field in fields(cls)}  # without what `explain` added
        return cls(**{key: value for key, value in values.items() if key in own})

    def write(self, group: h5py.Group) -> None:
        for field in fields(self):
            key, value = field.name, getattr(self, field.name)
            if isinstance(value, np.ndarray):
                write_array(group, key, value)
            elif isinstance(value, list) and all(isinstance(entry, str) for entry in value):
                write_strings(group, key, value)
            elif isinstance(value, list):
                write_names(group.require_group("names"), key, value)
            elif value is not None:
                group.require_group("scalars").attrs[key] = value


def read_fields(group: h5py.Group) -> dict[str, Any]:
    """What `Record.write` wrote."""
    values = {
        name: read_strings(group, name) if group[name].dtype.kind == "S" else group[name][()]
        for name in group
        if name not in ("names", "scalars")
    }
    values |= {name: read_names(group["names"], name) for name in group.get("names", ())}
    scalars = group["scalars"].attrs if "scalars" in group else {}
    return values | {name: np.asarray(scalars[name]).item() for name in scalars}
