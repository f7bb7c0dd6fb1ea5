"""Gather a run's tables, figures and records into ``report.html``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mtmkl.report.blocks import Picture
from mtmkl.report.multiclass import MulticlassResults
from mtmkl.report.multitask import MultiTaskResults
from mtmkl.report.page import render
from mtmkl.report.run_record import data_caveats, data_section, run_section, subject
from mtmkl.storage import read_json, write_text
from mtmkl.tables.csv_files import read_csv

STAGE_OF_MODULE = {
    "performance": "tables",
    "class_relations": "tables",
    "rank_changes": "tables",
    "intervals": "tables",
    "drawing": "figures",
}


def write_report(
    results: list[Path],
    captions: list[Path],
    summary: Path,
    provenance: Path,
    model: Path,
    logs: Path,
    page: Path,
    method: str | None,
    baseline: str | None,
) -> None:
    """Of the ``results``, the CSV and PNG files are used. A caption has its figure's name."""
    data = read_json(summary)
    caption_of = {path.stem: path.read_text(encoding="utf-8") for path in captions}
    pictures = {
        path.stem: Picture.of(path, caption_of[path.stem])
        for path in results
        if path.suffix == ".png"
    }
    # Sorted, so that tables/NAME.csv wins over a figure's table of the same name.
    tables = {path.stem: read_csv(path) for path in sorted(results) if path.suffix == ".csv"}
    fixed_test_set = data["split"] is not None
    run = (
        MulticlassResults(tables, pictures, fixed_test_set)
        if data["task"] == "multiclass"
        else MultiTaskResults(tables, pictures, fixed_test_set, method, baseline)
    )

    finding = run.finding()
    finding = replace(finding, paragraphs=[*filter(None, finding.paragraphs), *data_caveats(data)])
    record = [
        data_section(data),
        run_section(read_json(provenance), _job_costs(logs, [*results, model])),
    ]
    write_text(page, render(subject(data), finding, [*run.sections(), *record]))


def _job_costs(logs: Path, products: list[Path]) -> pd.DataFrame:
    """What the runner noted beside each log, under the name of the step's module."""
    costs = _jobs_behind(products, [read_json(path) for path in logs.rglob("[!.]*.json")])
    modules = (cost["step"].split(".")[-2] for cost in costs)
    return pd.DataFrame(costs).assign(stage=[STAGE_OF_MODULE.get(name, name) for name in modules])


def _jobs_behind(products: list[Path], jobs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Only the jobs that led to these files: a folder also keeps the logs of earlier runs."""
    in_order = sorted(jobs, key=lambda job: job["started"])
    writer = {file: at for at, job in enumerate(in_order) for file in job["writes"]}
    found, pending = set(), list(map(str, products))
    while pending:
        at = writer.get(pending.pop())
        if at is not None and at not in found:
            found.add(at)
            pending += in_order[at]["reads"]
    return [in_order[at] for at in sorted(found)]
