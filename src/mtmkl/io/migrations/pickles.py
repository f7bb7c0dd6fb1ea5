"""Estimators that were saved with ``pickle`` or ``joblib``, read without running other code."""

import bz2
import io
import lzma
import pickle
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from mtmkl.errors import InputError
from mtmkl.io import parts
from mtmkl.io.migrations import releases
from mtmkl.io.tree import admitted

# What the arrays and frames in an estimator are pickled with, by the top of their module's name.
DATA_TYPES = {
    "builtins": "slice range set frozenset complex bytearray list dict tuple object",
    "_codecs": "encode",
    "copyreg": "_reconstructor",
    "datetime": "datetime date timedelta timezone",
    "collections": "OrderedDict",
    "numpy": "ndarray dtype scalar _reconstruct _frombuffer MT19937 __bit_generator_ctor "
    "__randomstate_ctor",
    "scipy": "csr_array",
    "pandas": "DataFrame Series Index RangeIndex MultiIndex DatetimeIndex CategoricalIndex "
    "_new_Index _new_DatetimeIndex BlockManager SingleBlockManager _unpickle_block Categorical "
    "CategoricalDtype StringArray ArrowStringArray StringDtype DatetimeArray DatetimeTZDtype "
    "IntegerArray Int64Dtype NA Day _unpickle_timestamp __pyx_unpickle_NDArrayBacked",
    "pyarrow": "_restore_array py_buffer type_for_alias",
}
# joblib's, by their first bytes. zlib also reads gzip.
DECOMPRESSORS = {
    (b"\x78", b"\x1f\x8b"): lambda data: zlib.decompress(data, 47),
    (b"BZh",): bz2.decompress,
    (b"\xfd7zXZ", b"\x5d\x00"): lzma.decompress,
}


class _Part:
    """Stands for an object of ours while the pickle is read."""

    tag: ClassVar[str]

    def __new__(cls, *members: Any) -> Any:
        if not members:
            return super().__new__(cls)
        keys = parts.fields_of(cls.tag)  # of a named tuple
        return parts.assemble(cls.tag, dict(zip(keys, members, strict=True)))


class _JoblibArray:
    """joblib writes an array's bytes after this object, outside the pickle's own format."""

    shape: tuple[int, ...]
    order: Any
    dtype: np.dtype
    numpy_array_alignment_bytes = None


class _Unpickler(pickle._Unpickler):
    dispatch = pickle._Unpickler.dispatch.copy()
    stack: list[Any]
    memo: dict[int, Any]

    def __init__(self, file: io.BytesIO, allow: list[Any]) -> None:
        super().__init__(file)
        self.file, self.allow = file, allow

    def find_class(self, module: str, name: str) -> Any:
        place = f"{module}:{name}"
        if not name.replace(".", "").isidentifier():  # text can pass for the oldest protocol
            raise pickle.UnpicklingError("it is no pickle")
        if tag := releases.TAG_OF_CLASS.get(place) or parts.TAG_OF.get(place):
            return type(name, (_Part,), {"tag": tag})
        if place == "joblib.numpy_pickle:NumpyArrayWrapper":
            return _JoblibArray
        package = {"__builtin__": "builtins", "copy_reg": "copyreg"}.get(module, module)
        if (
            name in DATA_TYPES.get(package.partition(".")[0], "").split()
            and "__main__" not in module
        ):
            return super().find_class(module, name)
        return admitted(place, self.allow)

    def load_build(self) -> None:
        """An object is whole once it has its state, and then takes its stand-in's place."""
        stand_in, state = self.stack[-2:]
        if isinstance(stand_in, _Part):
            self.stack[-2:] = [made := releases.from_pickle(stand_in.tag, state)]
        elif isinstance(stand_in, _JoblibArray):
            vars(stand_in).update(state)
            self.stack[-2:] = [made := self._read_array(stand_in)]
        elif callable(stand_in):
            raise pickle.UnpicklingError("it would change a class or a function")
        else:
            return pickle._Unpickler.load_build(self)  # type: ignore[attr-defined]
        # Recent entries come last, and there lies the stand-in's.
        key = next((at for at in reversed(self.memo) if self.memo[at] is stand_in), None)
        if key is not None:
            self.memo[key] = made

    dispatch[pickle.BUILD[0]] = load_build  # type: ignore[assignment]

    def _read_array(self, header: _JoblibArray) -> np.ndarray:
        if header.dtype.hasobject:
            return _Unpickler(self.file, self.allow).load()
        if header.numpy_array_alignment_bytes:
            self.file.read(self.file.read(1)[0])
        content = self.file.read(int(np.prod(header.shape)) * header.dtype.itemsize)
        return (
            np.frombuffer(content, header.dtype).reshape(header.shape, order=header.order).copy("K")
        )


def read_pickle(path: Path, allow: Iterable[Any] = ()) -> Any:
    content = path.read_bytes()
    try:
        for starts, decompress in DECOMPRESSORS.items():
            content = decompress(content) if content.startswith(starts) else content
        return _Unpickler(io.BytesIO(content), list(allow)).load()
    except InputError:
        raise
    except Exception as error:  # a damaged pickle raises whatever its bytes happen to say
        raise InputError(
            f"{path} is neither a model nor a sound pickle of one: {error!r}."
        ) from error
