"""Record a run's settings, its input's checksums, the versions, the processor and its reading."""

import hashlib
from pathlib import Path
from typing import Any

from mtmkl.datasets.record import as_yaml
from mtmkl.io.records import Labels
from mtmkl.io.storage import read_json, write_json, write_text
from mtmkl.launch.provenance import processor, versions


def record(labels: Path, sizes: Path, out: Path, config: dict[str, Any]) -> None:
    data, measured = Labels.load(labels), read_json(sizes)
    named_labels = repr((data.samples, data.classes, data.labels.tolist())).encode()
    checksums = {
        "images": measured["images_digest"],
        "labels": hashlib.sha256(named_labels).hexdigest(),
        "tables": {table["name"]: table["digest"] for table in measured["tables"].values()},
    }
    write_json(
        out,
        {"settings": config, "sha256": checksums, "versions": versions(), "processor": processor()},
    )


def write_reading(summary: Path, out: Path) -> None:
    write_text(out, as_yaml(read_json(summary)["reading"]))
