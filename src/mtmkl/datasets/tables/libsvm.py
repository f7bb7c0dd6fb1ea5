"""LIBSVM: a label and INDEX:VALUE pairs on each line. A kernel has its row's number at index 0."""

import io
import re
from pathlib import Path

import numpy as np

from mtmkl.datasets import limits
from mtmkl.datasets.files import read_text, start_of
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables.table import Table, as_column, as_text


def is_libsvm(path: Path) -> bool:
    line = r"(?m)^[-+0-9.,eE]*([ \t]+qid:\d+)?([ \t]+\d+:[-+0-9.eE]+)+\s*(#|$|\d*:?-?\Z)"
    return bool(re.search(line, start_of(path)))


def read(path: Path, options: ReadOptions) -> Table:
    from sklearn.datasets import load_svmlight_file  # Slow to import.

    content = io.BytesIO(read_text(path, options.encoding).encode())
    matrix, labels = load_svmlight_file(content, multilabel=True, zero_based=True)
    limits.check_size(path, 8 * matrix.shape[0] * matrix.shape[1], "bytes of arrays")
    columns = {str(index): values for index, values in enumerate(matrix.T.toarray())}
    serials = list(map(as_text, columns["0"].tolist()))
    if len(columns.keys() & set(serials) - {"0"}) == len(serials):  # Any subset of a kernel's rows.
        is_kernel = np.allclose(square := np.array([columns[n] for n in serials]), square.T, 0.01)
        columns = {"id": columns.pop("0")} | {n: columns[n] for n in is_kernel * serials or columns}
    elif 0 not in matrix.indices:
        del columns["0"]
    if any(len(own) != 1 for own in labels):
        columns["labels"] = as_column([list(map(as_text, own)) for own in labels])
    else:
        columns["label"] = np.ravel(labels)
    return Table(path, [*columns], [*columns.values()], is_sparse=True, labels=[len(columns) - 1])
