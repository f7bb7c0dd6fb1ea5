"""What one feature, kernel or label file says about its rows."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from mtmkl.datasets.tables.roles import Roles
from mtmkl.datasets.tables.table import Table
from mtmkl.errors import InputError

Content = Literal["everything", "labels", "any", "unlabelled", "features", "kernels", "new"]
"""What a file is expected to hold. 'everything' is labels, and features or kernels; 'any' is one
of several files, some of which hold the labels; the next three supply no labels; 'new' is for a
model, which knows what to take."""
UNLABELLED: tuple[Content, ...] = ("unlabelled", "features", "kernels")


@dataclass(eq=False)
class Block:
    table: Table
    roles: Roles
    name: str = ""
    content: Content = "any"
    keys: list[int] = field(default_factory=list)
    """The columns that may hold ids, the likeliest first."""
    shelf: str = ""
    """The part or file whose items these are, if they are only some of all."""
    items: list[str] = field(default_factory=list)
    views: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)
    """Each view's columns by name; or, under '', its matrix."""
    kernels: dict[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def has_numbers(self) -> bool:
        return bool(self.views or self.kernels or (self.roles.rest and self.content != "labels"))

    def add_square(self, name: str, matrix: np.ndarray, is_stated: bool) -> bool:
        """Add a square matrix as a kernel, unless it is a graph: its rows make a view."""
        from mtmkl.kernels.checks import check_kernel  # Slow to import.

        title = f"{self.table.path}: the kernel {name!r}"
        if matrix.shape != (len(self), len(self)):
            raise InputError(f"{title} has the shape {matrix.shape}, but a kernel is square.")
        try:
            check_kernel(matrix := np.ascontiguousarray(matrix), title)
        except InputError as error:
            is_graph = matrix.min() == 0 and (
                matrix.astype(bool).mean() < 0.5 or np.isin(matrix, (0, 1)).all()
            )
            if is_stated or not is_graph:
                raise InputError(
                    f"{error} If its rows are features, give --format features."
                ) from error
            self.table.tell(f"{name!r} is no kernel but a graph; its rows are taken as features.")
            return False
        self.kernels[name] = matrix
        return True
