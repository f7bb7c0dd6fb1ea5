"""Write the tables and figures of the registry."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from mtmkl.report.registry import Output
from mtmkl.results.run import Run
from mtmkl.storage import write_text
from mtmkl.tables.csv_files import write_csv
from mtmkl.tables.markup import to_latex, to_markdown

THUMBNAIL_SIDE = 320


def write_outputs(run: Run, outputs: Iterable[Output], folder: Path) -> None:
    for output in outputs:
        write = _write_table if output.folder == "tables" else _write_figure
        write(run, output, *(folder / file for file in output.files))


def _write_table(run: Run, output: Output, csv: Path, *marked_up: Path) -> None:
    """For Markdown and LaTeX, the module also has NAME_for_reading."""
    module = import_module(output.module)
    table = getattr(module, output.name)(run)
    write_csv(csv, table)
    for path in marked_up:
        cells, bold, summary_rows = getattr(module, f"{output.name}_for_reading")(table)
        is_latex = path.suffix == ".tex"
        write_text(
            path, to_latex(cells, bold, summary_rows) if is_latex else to_markdown(cells, bold)
        )


def _write_figure(run: Run, output: Output, csv: Path, *pictures: Path) -> None:
    # These take long to import, and a job that only writes tables does without them.
    from mtmkl.datasets.images import load_image
    from mtmkl.figures.style import save_figure

    module = import_module(output.module)
    table = module.tabulate(run)
    write_csv(csv, table)
    images = []
    if run.image_root and "image" in table:
        root, greys = run.image_root, run.grey_ranges
        images = [{name: load_image(root / name, THUMBNAIL_SIDE, greys) for name in table["image"]}]
    save_figure(module.draw(table, *images), *pictures)
