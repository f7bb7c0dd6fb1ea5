"""Markdown and LaTeX tables, from cells that are already formatted as text."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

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


@dataclass(frozen=True)
class ForReading:
    cells: pd.DataFrame
    bold: np.ndarray | None = None
    """A mask of the cells."""
    summary_rows: int = 0

    def markdown(self) -> str:
        """A pipe table, its first column set left."""
        header, *body = self._rows(lambda text: _MARKDOWN_SIGNS.sub(r"\\\g<0>", text), "**{}**")
        rule = [":--", *["--:"] * (len(header) - 1)]
        return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])

    def latex(self) -> str:
        """A ``tabular`` for the booktabs package, with a rule above the last, summary rows."""
        rows = self._rows(lambda text: text.translate(_LATEX_OF_SIGN), r"\textbf{{{}}}")
        header, *body = (" & ".join(row) + r" \\" for row in rows)
        if 0 < self.summary_rows < len(body):
            body.insert(len(body) - self.summary_rows, r"\midrule")
        start = rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"
        lines = [start, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
        return "\n".join(lines) + "\n"

    def _rows(self, escape: Callable[[str], str], bold_format: str) -> list[list[str]]:
        rows = [
            [escape(" ".join(str(cell).split())) for cell in row]
            for row in [self.cells.columns, *self.cells.itertuples(index=False)]
        ]
        if self.bold is not None:
            for row, column in np.argwhere(self.bold):
                rows[row + 1][column] = bold_format.format(rows[row + 1][column])
        return rows
