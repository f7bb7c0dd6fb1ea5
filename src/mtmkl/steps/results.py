"""From the fits to the tables, the figures and the findings."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from mtmkl.io import records
from mtmkl.io.storage import read_json, write_json
from mtmkl.report.answers import summary
from mtmkl.report.files import write_outputs
from mtmkl.report.findings import findings
from mtmkl.report.gene_sets import gene_set_findings
from mtmkl.report.registry import OUTPUTS
from mtmkl.tables.csv_files import read_csv
from mtmkl.tables.run import Run, run_of


def tabulate(results: Run, made: Path, files: list[str]) -> None:
    """Write tables and figures. ``files`` names the first file of each."""
    write_outputs(results, [OUTPUTS[file] for file in files], made)


draw = tabulate  # under a name of its own, for the record of each stage's time


def explain(
    results: Run,
    grouped: Path,
    assessment: Path,
    importance: Path,
    made: Path,
    answers: Path,
    files: list[str],
    sample_map: Path | None = None,
) -> None:
    """Write those that are about the model, and the findings."""
    results = replace(
        results.with_model(records.Assessment.load(assessment), records.Labels.load(grouped)),
        importance=records.Importance.load(importance),
        sample_map=records.SampleMap.load(sample_map) if sample_map else None,
    )
    tabulate(results, made, files)
    write_json(answers, findings(results))


def report_gene_sets(earlier: Path, table: Path, match: Path, answers: Path) -> None:
    sets = gene_set_findings(read_csv(table), read_json(match)["description"])
    found = read_json(earlier) | {"gene_sets": sets}
    write_json(answers, found | {"summary": summary(found)})


def open_results(
    labels: Path,
    splits: list[Path],
    fits: list[Path],
    methods: list[str],
    config: dict[str, Any],
    checks: list[Path] = [],  # noqa: B006 - the runner reads this annotation
    sweeps: list[Path] = [],  # noqa: B006
    images: Path | None = None,
) -> Run:
    parts = {split.number: split for split in map(records.Split.load, splits)}
    tested = [
        replace(fit, scores=fit.scores[parts[fit.split].test])
        for path in dict.fromkeys(fits)  # a file at a time: all samples' scores take much room
        for fit in records.load_fits([path])
    ]
    listing = read_json(images) if images else {"root": None}
    return replace(
        run_of(records.Labels.load(labels), list(parts.values()), tested, methods, config),
        image_root=listing["root"] and Path(listing["root"]),
        grey_ranges=listing.get("grey_ranges"),
        relation_checks=list(map(records.RelationCheck.load, checks)),
        scale_sweeps=list(map(records.ScaleSweep.load, sweeps)),
    )
