"""What one feature, kernel or label file says about its rows."""

import re
from dataclasses import dataclass, field
from pathlib import PurePath

import numpy as np

from mtmkl.datasets.dataset import Problem
from mtmkl.datasets.files import plain_name
from mtmkl.datasets.parts import PART_OF_WORD
from mtmkl.datasets.tables.roles import Roles
from mtmkl.datasets.tables.table import Table


@dataclass
class Block:
    table: Table
    """The rows' ids, labels, groups and split, as far as the file has them."""
    roles: Roles
    views: dict[str, np.ndarray] = field(default_factory=dict)
    kernels: dict[str, np.ndarray] = field(default_factory=dict)
    part: int | None = None
    """Set if the file's or arrays' names say that these are, say, the training rows."""
    problems: list[Problem] = field(default_factory=list)

    @property
    def ids(self) -> list[str] | None:
        return None if self.roles.file is None else self.table.columns[self.roles.file]

    def __len__(self) -> int:
        return len(self.table.lines)


def without_part(name: str) -> str:
    """'X' for 'X_train' or 'train/X', so that both parts call a view the same."""
    part_words = "|".join(sorted((word for word in PART_OF_WORD if len(word) > 2), key=len)[::-1])
    pattern = rf"((?<![A-Za-z])(?i:{part_words})|(?<=[a-z])(Train|Test|Val))(?![a-z])[-_./ ]?"
    return re.sub(pattern, "", name).strip("-_./ ") or "features"


def short_name(path: PurePath) -> str:
    return plain_name(path).stem


def is_symmetric(matrix: np.ndarray) -> bool:
    """Whether a matrix is square and mirrors its first rows; the full test comes later."""
    if matrix.shape[0] != matrix.shape[1] or len(matrix) < 2:
        return False
    rows, columns = matrix[:32].astype(float), matrix[:, :32].T.astype(float)
    scale = np.abs(np.nan_to_num(rows)).max()
    return bool(np.allclose(rows, columns, atol=1e-4 * scale, equal_nan=True))
