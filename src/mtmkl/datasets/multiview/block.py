"""What one feature, kernel or label file says about its rows."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from mtmkl.datasets.tables.table import TEXT, RawTable
from mtmkl.errors import InputError

Content = Literal["everything", "labels", "any", "unlabelled", "features", "kernels", "new"]
"""What a file is expected to hold. 'everything' is labels, and features or kernels; 'any' is one
of several files, some of which hold the labels; the next three supply no labels; 'new' is for a
model, which knows what to take."""
UNLABELLED: tuple[Content, ...] = ("unlabelled", "features", "kernels")


@dataclass(eq=False)
class DataBlock(RawTable):
    name: str = ""
    content: Content = "any"
    keys: list[int] = field(default_factory=list)
    """The columns that may hold ids, the likeliest first."""
    subset: str = ""
    """The part or file whose samples these are, if they are only some of all."""
    samples: list[str] = field(default_factory=list)
    views: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Columns without names are numbered."""
    kernels: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def has_numbers(self) -> bool:
        return bool(self.views or self.kernels or (self.rest and self.content != "labels"))

    @property
    def is_used(self) -> bool:
        return self.has_numbers or bool(self.labels) or (self.group, self.split) != (None, None)

    def frame(self, columns: dict[str, int]) -> pd.DataFrame:
        """Columns under the given titles, with None for missing text."""
        data = {title: self.columns[column] for title, column in columns.items()}
        for title in (title for title in data if data[title].dtype == TEXT):
            cells, missing = self[columns[title]], self.missing_words(columns[title])
            data[title] = np.array([None if c in missing else c or None for c in cells], object)
        return pd.DataFrame(data, copy=False)

    def with_empty_columns(self) -> list[int]:
        """The rest, and the columns that were passed over for having no name and no value."""
        unnamed = {at for at, name in enumerate(self.names) if not name}.difference(self.rest)
        return sorted([*self.rest, *(column for column in unnamed if not self.head(column))])

    def restore_empty_rows(self, count: int) -> None:
        """Put the rows of empty cells back as samples: all but those past ``count`` at the end."""
        lines = sorted([*self.lines, *self.empty_lines])[:count]
        rows = pd.Index(self.lines).get_indexer(lines)
        self.columns = [
            np.append(column, np.array("" if column.dtype == TEXT else np.nan, column.dtype))[rows]
            for column in self.columns
        ]
        self.views = {name: frame.reindex(rows) for name, frame in self.views.items()}
        self.kernels = {name: kernel_rows(kernel, rows) for name, kernel in self.kernels.items()}
        self.lines = lines

    def add_kernel(self, name: str, matrix: np.ndarray, stated: str | None) -> bool:
        """Add a kernel: of stated 'kernels', of any 'square' but a graph, or if symmetric."""
        if stated == "features" or (stated != "kernels" and matrix.shape != (len(self),) * 2):
            return False
        if matrix.shape != (len(self),) * 2:
            raise self.error(f"the kernel {name!r} must be square, and is {matrix.shape}.")
        corner = np.ma.masked_invalid(matrix[:500, :500])
        is_lopsided = abs(corner - corner.T).mean() > 0.2 * abs(corner - corner.mean()).mean()
        if is_lopsided and stated not in ("kernels", "square"):
            self.tell(f"{name!r} is square but not symmetric, so its rows are features.")
            return False
        from mtmkl.kernels.checks import check_kernel  # Slow to import.
        from mtmkl.kernels.missing_rows import MissingRows

        try:
            title = f"{self.path}: the kernel {name!r}"
            check_kernel(MissingRows.learn(matrix, title)[1], title)
        except InputError as error:
            is_thin = np.count_nonzero(matrix) < matrix.size / 2 or np.isin(matrix, (0, 1)).all()
            if stated == "kernels" or matrix.min() != 0 or not is_thin:
                cure = "If its rows are features, give --format features."
                raise InputError(f"{error} {cure}") from error
            self.tell(f"{name!r} is no kernel but a graph, so its rows are features.")
            return False
        self.kernels[name] = np.ascontiguousarray(matrix)
        return True


def kernel_rows(kernel: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The kernel among these rows. A row of -1 is a sample that it lacks, and is NaN both ways."""
    if np.array_equal(rows, np.arange(len(kernel))):
        return kernel
    chosen = kernel[np.ix_(rows, rows)]
    chosen[rows < 0] = chosen[:, rows < 0] = np.nan
    return chosen
