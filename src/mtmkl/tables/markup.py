"""Markdown and LaTeX tables, from cells that are already formatted as text."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

ForReading = tuple[pd.DataFrame, np.ndarray | None, int]
"""Cells as text, which of them are bold, and how many of the last rows are summaries."""

_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_|_(?![^\W_])")
_LATEX_OF_SIGN = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after a row's end these two would be read as its arguments
        "*": "{*}",
        "±": r"$\pm$",
        "−": "$-$",
    }
)


def best_of_each_row(numbers: pd.DataFrame) -> np.ndarray:
    """A mask for these numbers with a column of names before them."""
    return np.insert(numbers.eq(numbers.max(axis=1), axis=0).to_numpy(), 0, False, axis=1)


def to_markdown(cells: pd.DataFrame, bold: np.ndarray | None = None) -> str:
    """Return a pipe table, its first column set left. ``bold`` is a mask of the cells."""
    header, *body = _escaped_rows(cells, bold, _escape_markdown, "**{}**")
    rule = [":--", *["--:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def to_latex(cells: pd.DataFrame, bold: np.ndarray | None = None, summary_rows: int = 0) -> str:
    """Return a ``tabular`` for the booktabs package, with a rule above the last summary rows."""
    rows = _escaped_rows(cells, bold, _escape_latex, r"\textbf{{{}}}")
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    if 0 < summary_rows < len(body):
        body.insert(len(body) - summary_rows, r"\midrule")
    opening = rf"\begin{{tabular}}{{l{'r' * (cells.shape[1] - 1)}}}"
    lines = [opening, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def _escaped_rows(
    cells: pd.DataFrame, bold: np.ndarray | None, escape: Callable[[str], str], bold_format: str
) -> list[list[str]]:
    rows = [
        [escape(" ".join(str(cell).split())) for cell in row]
        for row in [cells.columns, *cells.itertuples(index=False)]
    ]
    if bold is not None:
        for row, column in np.argwhere(bold):
            rows[row + 1][column] = bold_format.format(rows[row + 1][column])
    return rows


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", text)


def _escape_latex(text: str) -> str:
    return text.translate(_LATEX_OF_SIGN)
