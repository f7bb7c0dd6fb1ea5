"""Take on an output folder of mtmkl 0.1.0, which kept no ledger."""

import base64
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from mtmkl.launch.fingerprints import step_version
from mtmkl.launch.ledger import IMAGE_LISTING, LEDGER, Ledger, digest_of, is_result, replace_json

SNAKEMAKE_RECORDS = Path(".snakemake/metadata")
# These still give the numbers that they gave then. Take a step out when that changes.
KEPT_STEPS = (
    "demo.generate",
    "download.download",
    "features.learn_vocabulary",
    "features.describe_images",
    "distances.compute_distances",
)
TABLES = "work/tables.h5"  # their distances were scaled on the test rows too


def start_ledger(folder: Path, existing: Iterable[str], step_command: str) -> None:
    """Enter the outputs that are there, and keep Snakemake from remaking the costly ones."""
    ledger = Ledger(folder, f"{LEDGER}.partial")
    shutil.rmtree(ledger.place, ignore_errors=True)
    ledger.place.mkdir()
    inputs: dict[str, list[str]] = {name: [] for name in existing}
    for file, output, record in _records():
        name = ledger.name(output)
        if not name.startswith("..") and Path(output).exists():
            inputs[name] = list(map(ledger.name, record["input"]))
            _keep_if_unchanged(file, record, step_command)
    digests = {name: digest_of(folder / name) if is_result(name) else "0.1.0" for name in inputs}
    for name, sources in inputs.items():
        known = set(sources).intersection(digests) - {IMAGE_LISTING}
        ledger.enter(name, digests[name], {source: digests[source] for source in known})
    ledger.place.rename(folder / LEDGER)


def _records() -> Iterator[tuple[Path, str, dict[str, Any]]]:
    """Snakemake's record of each file that one of our steps made."""
    for file in SNAKEMAKE_RECORDS.glob("*"):
        with suppress(OSError, ValueError):
            record = json.loads(file.read_bytes())
            if "$MTMKL_STEPS" in (record.get("code") or ""):
                yield file, base64.urlsafe_b64decode(file.name).decode(), record


def _keep_if_unchanged(file: Path, record: dict[str, Any], step_command: str) -> None:
    """Restate the record as today's rule would write it. Settings and pixels stay as they were."""
    step = record["code"].split()[3]
    is_whole = all(Path(each).exists() for each in record["input"] if IMAGE_LISTING not in each)
    if step in KEPT_STEPS and is_whole and TABLES not in record["shellcmd"]:
        params = [*record["params"], repr(step_version(step)), repr(0)]  # 0: no redo mark
        replace_json(file, record | {"code": step_command, "params": sorted(params)})
