"""Write the tables and figures of the registry."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

import pandas as pd

from mtmkl.io.storage import write_text
from mtmkl.report.registry import Output
from mtmkl.tables.csv_files import write_csv
from mtmkl.tables.run import Run

THUMBNAIL_SIDE = 320


def write_outputs(run: Run, outputs: Iterable[Output], folder: Path) -> None:
    for output in outputs:
        module = import_module(output.module)
        table = getattr(module, output.name)(run)
        csv, *others = (folder / file for file in output.files)
        write_csv(csv, table)
        if output.folder == "figures":
            _draw(output, table, run, others)
        elif others:
            cells = getattr(module, f"{output.name}_for_reading")(table)
            for path in others:
                write_text(path, cells.latex() if path.suffix == ".tex" else cells.markdown())


def _draw(output: Output, table: pd.DataFrame, run: Run, paths: list[Path]) -> None:
    # These take long to import, and a job that only writes tables does without them.
    from mtmkl.datasets.images import load_image
    from mtmkl.report.figures.style import house_style, note_figure, save_figure

    draw, images = getattr(import_module(output.module), f"draw_{output.name}"), []
    if run.image_root and "image" in table:
        root, greys = run.image_root, run.grey_ranges
        images = [{name: load_image(root / name, THUMBNAIL_SIDE, greys) for name in table["image"]}]
    with house_style():
        save_figure(note_figure(output.if_empty) if table.empty else draw(table, *images), *paths)
