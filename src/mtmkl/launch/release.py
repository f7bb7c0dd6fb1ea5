"""Take on an output folder of mtmkl 0.1.0, which kept no ledger."""

import shutil
from pathlib import Path

from mtmkl.datasets.marks import OUTPUT_MARK
from mtmkl.launch.fingerprints import step_version
from mtmkl.launch.ledger import (
    LEDGER,
    UNWATCHED,
    Ledger,
    digest_of,
    is_result,
    members_of,
    replace_json,
)
from mtmkl.launch.metadata import FINISHED, UNFINISHED, Metadata, read_metadata

# These still give the numbers that they gave then. Take a step out when that changes.
KEPT_STEPS = (
    "demo.generate",
    "download.download",
    "features.learn_vocabulary",
    "features.describe_images",
    "distances.compute_distances",
)
TABLES = "work/tables.h5"  # their distances were scaled on the test rows too
UNKNOWN_DIGEST = "0.1.0"  # of a work file, which may be too large to read for nothing


def lacks_ledger(folder: Path) -> bool:
    return (folder / OUTPUT_MARK).exists() and not (folder / LEDGER).exists()


def written_by_us(folder: Path) -> dict[str, Metadata]:
    """By Snakemake's records, the files that our steps made and that nobody has changed since."""
    name_of = Ledger(folder).name
    made = {
        name_of(each.output): each
        for each in read_metadata(FINISHED)
        if "$MTMKL_STEPS" in (each.facts.get("code") or "") and Path(each.output).exists()
    }
    later = {name: _last_change(each.output) - each.facts["endtime"] for name, each in made.items()}
    has_its_times = any(abs(seconds) < 1e-3 for seconds in later.values())  # unlike a plain copy
    edited = {name for name in made if has_its_times and is_result(name) and later[name] > 1e-3}
    unfinished = {name_of(each.output): each for each in read_metadata(UNFINISHED)}
    return {name: each for name, each in unfinished.items() if not is_result(name)} | {
        name: each for name, each in made.items() if name not in edited and name[:3] != "../"
    }


def _last_change(output: str) -> float:
    files = [Path(output, member) for member in members_of(Path(output))] or [Path(output)]
    return max(file.stat().st_mtime for file in files)


def start_ledger(folder: Path, step_command: str) -> None:
    """Enter the outputs that are there, and keep Snakemake from remaking the costly ones."""
    ledger, ours = Ledger(folder, f"{LEDGER}.partial"), written_by_us(folder)
    shutil.rmtree(ledger.place, ignore_errors=True)
    ledger.place.mkdir()
    digests = {name: digest_of(folder / name) for name in ours if is_result(name)}
    for name, record in ours.items():
        inputs = set(map(ledger.name, record.facts.get("input", ()))).difference(UNWATCHED)
        sources: dict[str, str | None] = {
            each: digests.get(each, UNKNOWN_DIGEST) for each in inputs if each[0] != "."
        }
        ledger.enter(name, digests.get(name, UNKNOWN_DIGEST), sources, members_of(folder / name))
        _keep_if_unchanged(record, step_command)
    ledger.place.rename(folder / LEDGER)


def _keep_if_unchanged(record: Metadata, step_command: str) -> None:
    """Restate the record as today's rule would write it. Settings and pixels stay as they were."""
    facts = record.facts
    step = next((step for step in KEPT_STEPS if f" {step} " in facts.get("code", "")), None)
    if step and TABLES not in facts["shellcmd"]:
        params = [*facts["params"], repr(step_version(step)), repr(0)]  # 0: no redo mark
        replace_json(record.file, facts | {"code": step_command, "params": sorted(params)})
