"""LIBSVM: a label and INDEX:VALUE pairs on each line. A kernel has its row's number at index 0."""

import io
import re
from pathlib import Path

from mtmkl.datasets import limits
from mtmkl.datasets.files import read_text, start_of
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables.table import Table, as_column, as_text


def is_libsvm(path: Path) -> bool:
    line = r"(?m)^[-+0-9.,eE]*([ \t]+qid:\d+)?([ \t]+\d+:[-+0-9.eE]+)+\s*(#|$|\d*:?\Z)"
    return bool(re.search(line, start_of(path)))


def read(path: Path, options: ReadOptions) -> Table:
    from sklearn.datasets import load_svmlight_file

    content = io.BytesIO(read_text(path, options.encoding).encode())
    matrix, labels = load_svmlight_file(content, multilabel=True, zero_based=True)
    limits.check_size(path, 8 * matrix.shape[0] * matrix.shape[1], "bytes of arrays")
    names, columns = list(map(str, range(matrix.shape[1]))), list(matrix.T.toarray())
    if sorted(columns[0]) == list(range(1, len(labels) + 1)):
        names[0] = "id"
    elif 0 not in matrix.indices:
        del names[0], columns[0]
    are_lists = any(len(own) != 1 for own in labels)
    cells = as_column([list(map(as_text, own)) if are_lists else own[0] for own in labels])
    names.append("labels" if are_lists else "label")
    return Table(path, names, [*columns, cells], labels=[len(columns)], is_sparse=True)
