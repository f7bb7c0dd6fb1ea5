"""``mtmkl check``: the first two steps of a run, with no output folder."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from mtmkl.datasets.dataset import Problem
from mtmkl.datasets.files import start_of
from mtmkl.datasets.record import HEADING, as_yaml
from mtmkl.datasets.summary import describe, summarise
from mtmkl.errors import InputError
from mtmkl.io.storage import write_text
from mtmkl.launch import Config
from mtmkl.launch.source import data_source
from mtmkl.steps.check import load_data, measure
from mtmkl.steps.gene_sets import preview_gene_sets
from mtmkl.steps.plan import plan_that_fits


def preview(
    config: Config, threads: int, reading: Path | None = None
) -> tuple[dict[str, Any], str]:
    """The summary with its estimate, as plain values and as text. Writes ``reading``, if given."""
    if reading and reading.exists() and not start_of(reading).startswith(HEADING.split(".")[0]):
        raise InputError(f"{reading} is no reading, and is not replaced. Choose another name.")
    try:
        dataset = load_data(**data_source(config, Path()), threads=threads)
    except InputError as error:
        problems = [asdict(Problem("error", str(error)))]
        return {"ok": False, "labels": {}, "problems": problems}, f"error: {error}"
    if reading:
        write_text(reading, as_yaml(dataset.reading))
    if config["gene_sets"]:
        dataset.problems.append(preview_gene_sets(config["gene_sets"], dataset))
    if dataset.errors:
        summary = summarise(dataset)
        return summary, describe(summary)
    plan, estimate = plan_that_fits(measure(dataset), config, Path(config["out"], "work"))
    dataset.problems += [Problem("error", obstacle) for obstacle in estimate.obstacles]
    summary = summarise(dataset)
    summary["estimate"] = {
        key: round(getattr(estimate, key), 2) for key in ("cpu_minutes", "memory_gb", "disk_gb")
    } | {"landmarks": plan["landmarks"], "left_out": plan["left_out"]}
    return summary, f"{describe(summary)}\n\nPreset {config['preset']}. {estimate.describe()}"
