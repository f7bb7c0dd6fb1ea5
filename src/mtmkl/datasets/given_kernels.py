"""Telling a precomputed kernel from a square table of features."""

import numpy as np

from mtmkl.datasets.column_types import NUMBER
from mtmkl.datasets.roles.columns import counts_up, is_row_count
from mtmkl.datasets.table import Table
from mtmkl.errors import InputError


def with_empty_columns(table: Table, columns: list[int]) -> list[int]:
    """With those that were passed over for having no name and no value."""
    unnamed = {at for at, name in enumerate(table.names) if not name}.difference(columns)
    return sorted([*columns, *(column for column in unnamed if not table.has_values(column))])


def add_kernel_of_columns(table: Table, stated: str | None) -> bool:
    columns = table.features
    column_of = table.by_title(columns)
    if len(columns) != len(table):
        # A sample that a kernel lacks has an empty column, which goes or stays as its row did.
        filled = [*filter(table.has_values, columns)] if table.empty_lines else None
        fitting = filled or with_empty_columns(table, columns)
        columns = fitting if len(fitting) == len(table) else columns
    for key in table.keys if len(columns) == len(table) or not counts_up([*column_of]) else ():
        if column_of.keys() >= set(table[key]):  # The header names the samples too.
            columns = [column_of[name] for name in table[key]]
            stated = stated if is_row_count(table, key) else stated or "square"
    is_square = len(columns) == len(table) and all(table.typed(c).type == NUMBER for c in columns)
    if stated != "kernels" and not is_square:
        return False
    for column in columns:
        table.set_type(column, NUMBER)
    matrix = np.array(list(map(table.values, columns)), float).T
    return add_kernel(table, table.name, matrix, stated)


def add_kernel(table: Table, name: str, matrix: np.ndarray, stated: str | None) -> bool:
    """Add a kernel: of stated 'kernels', of any 'square' but a graph, or if symmetric."""
    if stated == "features" or (stated != "kernels" and matrix.shape != (len(table),) * 2):
        return False
    if matrix.shape != (len(table),) * 2:
        raise table.error(f"the kernel {name!r} must be square, and is {matrix.shape}.")
    corner = np.ma.masked_invalid(matrix[:500, :500])
    is_lopsided = abs(corner - corner.T).mean() > 0.2 * abs(corner - corner.mean()).mean()
    if is_lopsided and stated not in ("kernels", "square"):
        table.tell(f"{name!r} is square but not symmetric, so its rows are features.")
        return False
    from mtmkl.kernels.checks import check_kernel  # Slow to import.
    from mtmkl.kernels.missing_rows import MissingRows

    try:
        title = f"{table.path}: the kernel {name!r}"
        check_kernel(MissingRows.learn(matrix, title)[1], title)
    except InputError as error:
        is_thin = np.count_nonzero(matrix) < matrix.size / 2 or np.isin(matrix, (0, 1)).all()
        if stated == "kernels" or matrix.min() != 0 or not is_thin:
            cure = "If its rows are features, give --format features."
            raise InputError(f"{error} {cure}") from error
        table.tell(f"{name!r} is no kernel but a graph, so its rows are features.")
        return False
    table.kernels[name] = np.ascontiguousarray(matrix)
    return True
