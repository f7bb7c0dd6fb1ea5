"""Where a run's data comes from."""

import json
import re
from pathlib import Path
from typing import Any

from mtmkl.launch import Config
from mtmkl.launch.fingerprints import files_fingerprint


def data_source(config: Config, obtained: Path) -> dict[str, Any]:
    """The arguments of `mtmkl.steps.check.load_data`."""
    return {
        "data": config["data"] or str(obtained),
        "labels": config["labels"],
        "options": config["input"],
        "skip_unreadable": config["skip_unreadable"],
        "difficult": config["difficult"],
    }


def source_paths(config: Config) -> list[str]:
    """The user's files and folders, as the settings name them."""
    added = (path for key in ("features", "kernels") for path in config["input"].get(key, ()))
    models = (model for model in config["features"]["pretrained"] if Path(model).is_absolute())
    given = config["data"], config["labels"], config["input"].get("reading")
    return [path for path in (*given, *added, *models) if path]


def watched_paths(config: Config) -> list[str]:
    """All whose change calls for a new check: the sources, and what is read from beside them."""
    paths = source_paths(config)
    tables = (Path(path) for path in paths if ".arff" in path.lower())
    paths += sorted(str(xml) for table in tables for xml in table.parent.glob("*.xml"))
    if labels := config["labels"]:
        from mtmkl.datasets.formats.yolo import NAME_FILES  # it loads numpy

        is_yolo = config["input"].get("format") == "yolo"
        if is_yolo or re.fullmatch(rf"{NAME_FILES}|obj\.data", Path(labels).name):
            paths.append(str(Path(labels).parent))
    return paths


def images_version(listing: Path) -> str:
    """A token that changes when the images that the last check found do.

    Only the check knows where they are: beside a label file, say. It records their fingerprint
    with the token that it was run under, and the token stands for as long as the fingerprint does.
    """
    try:
        last = json.loads(listing.read_text(encoding="utf-8"))
        now = files_fingerprint([last["root"]] if last["root"] else [])
        return last["version"] if now == last["fingerprint"] else now
    except (OSError, ValueError, KeyError):
        return "first"
