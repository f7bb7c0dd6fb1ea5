"""Where a run's data comes from."""

from pathlib import Path
from typing import Any

from mtmkl.launch.config import Config


def data_source(config: Config, obtained: Path) -> dict[str, Any]:
    """The arguments of `mtmkl.steps.check.load_data`."""
    return {
        "data": config["data"] or str(obtained),
        "labels": config["labels"],
        "options": config["input"],
        "skip_unreadable": config["skip_unreadable"],
    }


def source_paths(config: Config) -> list[str]:
    """The user's files and folders whose change calls for a new check."""
    added = (path for key in ("features", "kernels") for path in config["input"].get(key, ()))
    return [path for path in (config["data"], config["labels"], *added) if path]
