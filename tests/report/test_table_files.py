import csv
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from mtmkl.tables.csv_files import read_csv, write_csv
from mtmkl.tables.markup import ForReading

NAMES = ["NA", "None", "007", "tv/monitor", "Größe", "$x$", "<b>", "=1+1", "a|b", "_a_", "[1]*"]


def test_names_and_numbers_come_back_unchanged_and_no_cell_is_a_formula(tmp_path):
    rng = np.random.default_rng(0)
    signs = list("'=+-@\t\r\n\",; a1猫")
    names = NAMES + ["".join(rng.choice(signs, rng.integers(1, 5))) for _ in range(500)]
    table = pd.DataFrame({"class": names, "=gain": rng.normal(size=len(names)), "split": 1})
    table.loc[3, "=gain"] = np.nan
    write_csv(tmp_path / "table.csv", table)

    pd.testing.assert_frame_equal(read_csv(tmp_path / "table.csv"), table, check_exact=True)
    with (tmp_path / "table.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert not any(cell.startswith(tuple("=+-@\t\r")) for cell in header + [r[0] for r in rows])


def test_a_column_of_digits_stays_text(tmp_path):
    write_csv(tmp_path / "table.csv", pd.DataFrame({"class": ["007", "1e3"]}))
    assert read_csv(tmp_path / "table.csv")["class"].tolist() == ["007", "1e3"]


def test_a_markdown_parser_reads_names_as_text():
    markdown = ForReading(pd.DataFrame({"B_ave": NAMES, "ap": "0.5"})).markdown()
    tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
    pieces = [piece for token in tokens for piece in token.children or []]
    assert {piece.type for piece in pieces} == {"text"}
    assert [piece.content for piece in pieces[::2]] == ["B_ave", *NAMES]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(tmp_path):
    cells = pd.DataFrame({"B_ave": [*NAMES, "\\end{x} 5% & #1 ^~"], "ap": "−0.5 ± 0.1"})
    (tmp_path / "table.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        + ForReading(cells, np.eye(*cells.shape, dtype=bool), summary_rows=1).latex()
        + r"\end{document}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "table.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert result.returncode == 0, result.stdout
