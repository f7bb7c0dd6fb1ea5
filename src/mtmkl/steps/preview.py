"""``mtmkl check``: the first two steps of a run, with nothing written."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from mtmkl.datasets.dataset import Problem
from mtmkl.datasets.summary import describe, summarise
from mtmkl.errors import InputError
from mtmkl.launch import Config
from mtmkl.launch.source import data_source
from mtmkl.steps.check import load_data, measure
from mtmkl.steps.plan import plan_that_fits


def preview(config: Config, threads: int) -> tuple[dict[str, Any], str]:
    """The summary with its estimate, as plain values and as text."""
    try:
        dataset = load_data(**data_source(config, Path()), threads=threads)
    except InputError as error:
        problems = [asdict(Problem("error", str(error)))]
        return {"ok": False, "labels": {}, "problems": problems}, f"error: {error}"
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
