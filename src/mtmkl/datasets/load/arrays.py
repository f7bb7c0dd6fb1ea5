"""The named arrays in a NumPy, MATLAB or HDF5 file. No pickle is ever loaded."""

import math
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy

from mtmkl.datasets import limits
from mtmkl.datasets.files import kind_of, parsing, start_of
from mtmkl.datasets.load.loader import TEN_X, refusal
from mtmkl.errors import InputError

ARRAY_SUFFIXES = {".npy", ".npz", ".mat", ".h5", ".hdf5", ".hdf", ".he5"}
Named = Iterator[tuple[str, np.ndarray]]


class ArrayFile:
    """Each array under its path in the file. A cell array X of matrices gives X1, X2, ..."""

    def __init__(self, path: Path, name: str) -> None:
        """``name`` is for an array that has none of its own."""
        self.path, self.total_bytes = path, 0
        self.unreadable: list[str] = []
        start_of(path)  # This names a Git LFS pointer.
        with parsing(path, "plain arrays (pickled objects are never loaded)"):
            is_numpy = kind_of(path).startswith(".np")
            self.arrays = dict(self._numpy(name) if is_numpy else self._other())

    def _reserve(self, shape: tuple[int, ...], entry_bytes: int = 8) -> None:
        self.total_bytes += math.prod(map(int, shape)) * entry_bytes
        limits.check_size(self.path, self.total_bytes, "bytes of arrays")

    def _numpy(self, name: str) -> Named:
        if not zipfile.is_zipfile(self.path):
            self._reserve((self.path.stat().st_size,), 1)
            yield name, np.load(self.path, allow_pickle=False)
            return
        with np.load(self.path, allow_pickle=False) as archive:
            self._reserve((sum(member.file_size for member in archive.zip.infolist()),), 1)
            if {"format", "shape", "data"} <= set(archive.files):
                yield from self._matlab(name, scipy.sparse.load_npz(self.path))
            else:
                is_nameless = archive.files == ["arr_0"]
                yield from ((name if is_nameless else key, archive[key]) for key in archive)

    def _other(self) -> Named:
        if h5py.is_hdf5(self.path):
            with h5py.File(self.path, "r", locking=False) as file:
                if "matrix/barcodes" in file:
                    raise refusal(self.path, TEN_X)
                yield from self._readable((key, self._hdf5(key, file, key)) for key in file)
        else:
            found = scipy.io.whosmat(self.path)
            self._reserve((sum(math.prod(shape) for _, shape, kind in found if kind != "sparse"),))
            yield from self._readable((name, self._variable(name)) for name, _, _ in found)

    def _readable(self, variables: Iterable[tuple[str, Named]]) -> Named:
        """Objects, tables and functions are common in MATLAB's files, and cannot be read."""
        for name, arrays in variables:
            try:
                yield from [] if name.startswith(("#", "__")) else list(arrays)
            except (TypeError, KeyError, AttributeError, NotImplementedError):
                self.unreadable.append(name)

    def _variable(self, name: str) -> Named:
        yield from self._matlab(name, scipy.io.loadmat(self.path, variable_names=[name])[name])

    def _matlab(self, name: str, value: Any) -> Named:
        if scipy.sparse.issparse(value):
            self._reserve(value.shape)
            value = value if value.format in ("csr", "csc") else value.tocsr()
            value.check_format()
            yield name, value.toarray()
        elif type(value) is not np.ndarray or (value.dtype.names and value.size != 1):
            raise TypeError(name)
        elif value.dtype.names:
            fields = {f"{name}/{key}": value[key].item() for key in value.dtype.names}
            yield from self._readable((key, self._matlab(key, fields[key])) for key in fields)
        elif value.dtype == object:
            cells = enumerate(value.flat, start=1)
            yield from _cells(name, [self._matlab(f"{name}{n}", cell) for n, cell in cells])
        else:
            yield name, value

    def _hdf5(self, name: str, parent: Any, key: Any) -> Named:
        kind = (node := parent[key]).attrs.get("MATLAB_class")
        if "pandas_type" in node.attrs:
            raise InputError(f"{self.path}: {name!r} is a pandas table. Save it as CSV or Parquet.")
        is_linked = getattr(node, "external", None) or getattr(node, "is_virtual", None)
        if is_linked or node.file.filename != str(self.path):
            raise InputError(f"{self.path}: {name!r} is kept in another file. Store it in this.")
        if "MATLAB_object_decode" in node.attrs or kind == b"function_handle":
            raise TypeError(name)
        if "MATLAB_sparse" in node.attrs:
            parts: Any = tuple(node[k][()] if k in node else [] for k in ("data", "ir", "jc"))
            shape = (int(node.attrs["MATLAB_sparse"]), len(parts[2]) - 1)
            yield from self._matlab(name, scipy.sparse.csc_array(parts, shape=shape))
        elif isinstance(node, h5py.Group):
            yield from self._readable((k, self._hdf5(f"{name}/{k}", node, k)) for k in node)
        elif node.shape and "MATLAB_empty" not in node.attrs:
            self._reserve(node.shape, node.dtype.itemsize)
            if h5py.check_string_dtype(node.dtype):
                yield name, node.asstr("utf-8")[()].astype(str)
            elif h5py.check_ref_dtype(node.dtype):
                cells = enumerate(node[()].flat, start=1)
                yield from _cells(name, [self._hdf5(f"{name}{n}", node.file, c) for n, c in cells])
            elif kind == b"char":
                yield name, np.array(["".join(map(chr, row)) for row in node[()].T])
            else:  # MATLAB 7.3 stores the axes in reverse.
                yield name, node[()] if kind is None else node[()].T


def _cells(name: str, cells: list[Named]) -> Named:
    """Cells that each hold one text or number are a vector."""
    found = [named for cell in cells for named in cell]
    are_single = (a.size == 1 or (a.size == 0 and a.dtype.kind == "U") for _, a in found)
    if len(found) > 1 and all(are_single):
        found = [(name, np.array([array.item() if array.size else "" for _, array in found]))]
    yield from found
