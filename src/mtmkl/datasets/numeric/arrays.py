"""The named arrays in a NumPy, MATLAB or HDF5 file. No pickle is ever loaded."""

import math
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mtmkl.datasets import limits
from mtmkl.errors import InputError

ARRAY_SUFFIXES = {".npy", ".npz", ".mat", ".h5", ".hdf5", ".hdf", ".he5"}
PICKLE_SUFFIXES = {".pkl", ".pickle", ".joblib", ".pt", ".pth"}
NO_PICKLE = (
    "holds pickled objects, which are never loaded because they can run code. Save plain "
    "arrays with numpy.savez, and text as .astype(str)."
)

Named = Iterator[tuple[str, np.ndarray]]


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    """Each array under its path in the file. A cell array X of matrices gives X1, X2, ..."""
    import h5py  # Slow to import, and seldom needed.

    suffix = path.suffix.lower()
    if suffix in PICKLE_SUFFIXES:
        raise InputError(f"{path} {NO_PICKLE}")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if suffix in (".npy", ".npz"):
                return dict(_Loader(path).numpy())
            if suffix == ".mat" and not h5py.is_hdf5(path):
                return dict(_Loader(path).matlab())
            with h5py.File(path, "r", locking=False) as file:
                return dict(_Loader(path).hdf5(file))
    except InputError:
        raise
    except Exception as error:  # Each library has its own types for a damaged file.
        if "pickle" in str(error) and "Object arrays" in str(error):
            raise InputError(f"{path} {NO_PICKLE}") from error
        raise InputError(f"{path} is damaged, or is no {suffix} file: {error}") from error


class _Loader:
    """Loads one file, counting each array's size before the array is made."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.total_bytes = 0

    def reserve(self, shape: tuple[int, ...], item_bytes: int = 8) -> None:
        self.total_bytes += math.prod(map(int, shape)) * item_bytes
        if self.total_bytes > limits.MAX_ARRAY_BYTES:
            raise InputError(
                f"{self.path} is past the limit of {limits.MAX_ARRAY_BYTES:,} bytes of arrays."
            )

    def numpy(self) -> Named:
        if not zipfile.is_zipfile(self.path):
            self.reserve((self.path.stat().st_size,), 1)
            with self.path.open("rb") as stream:
                yield self.path.stem, np.lib.format.read_array(stream, allow_pickle=False)
            return
        with np.load(self.path, allow_pickle=False) as archive:
            self.reserve((sum(member.file_size for member in archive.zip.infolist()),), 1)
            if {"format", "shape", "data"} <= set(archive.files):
                from scipy.sparse import load_npz

                yield from self._matlab_value(self.path.stem, load_npz(self.path))
                return
            for name in archive.files:
                is_unnamed = archive.files == ["arr_0"]
                yield self.path.stem if is_unnamed else name, np.asarray(archive[name])

    def matlab(self) -> Named:
        from scipy.io import loadmat, whosmat

        for _, shape, kind in whosmat(self.path):
            if kind != "sparse":
                self.reserve(shape)
        for name, value in loadmat(self.path).items():
            if not name.startswith("__"):
                yield from self._matlab_value(name, value)

    def _matlab_value(self, name: str, value: Any, in_cell: bool = False) -> Named:
        if hasattr(value, "toarray"):
            self.reserve(value.shape)
            value = value.tocsr() if value.format not in ("csr", "csc") else value
            value.check_format()
            yield name, value.toarray()
        elif value.dtype.names:
            for field in value.dtype.names if value.size == 1 else ():
                yield from self._matlab_value(f"{name}/{field}", value[field].item())
        elif value.dtype != object:
            yield name, value if in_cell else _vector_if_thin(value)
        elif all(getattr(cell, "dtype", value.dtype).kind == "U" for cell in value.flat):
            yield name, np.array(["".join(cell.flat) for cell in value.flat])
        else:
            for number, cell in enumerate(value.flat, start=1):
                yield from self._matlab_value(f"{name}{number}", cell, in_cell=True)

    def hdf5(self, file: Any) -> Named:
        import h5py

        names: list[str] = []
        file.visit(names.append)  # Follows no link to another file.
        for name in names:
            node = file[name]
            if "pandas_type" in node.attrs or "MATLAB_sparse" in node.attrs:
                raise InputError(
                    f"{self.path}: {name!r} is a pandas table or a sparse matrix. "
                    "Save it as plain arrays, or as CSV."
                )
            if isinstance(node, h5py.Dataset) and not name.startswith("#") and node.shape:
                yield from self._hdf5_value(name, node)

    def _hdf5_value(self, name: str, node: Any, in_cell: bool = False) -> Named:
        import h5py

        if node.external or node.is_virtual:
            raise InputError(
                f"{self.path}: {name!r} is kept in another file. Store it in this one."
            )
        self.reserve(node.shape, node.dtype.itemsize)
        matlab_class = node.attrs.get("MATLAB_class")
        if h5py.check_string_dtype(node.dtype):
            yield name, node.asstr("utf-8")[()].astype(str)
        elif h5py.check_ref_dtype(node.dtype) and not in_cell:
            cells = [
                cell
                for number, reference in enumerate(node[()].flat, start=1)
                for cell in self._hdf5_value(f"{name}{number}", node.file[reference], in_cell=True)
            ]
            if all(array.dtype.kind == "U" for _, array in cells):
                cells = [(name, np.concatenate([array for _, array in cells]))]
            yield from cells
        elif matlab_class == b"char":
            yield name, np.array(["".join(map(chr, row)) for row in node[()].T])
        elif matlab_class is not None:  # MATLAB 7.3 stores the axes in reverse.
            yield name, node[()].T if in_cell else _vector_if_thin(node[()].T)
        else:
            yield name, node[()]


def _vector_if_thin(array: np.ndarray) -> np.ndarray:
    """MATLAB has no vectors, only matrices of one row or column."""
    return array.ravel() if array.ndim == 2 and 1 in array.shape else array
