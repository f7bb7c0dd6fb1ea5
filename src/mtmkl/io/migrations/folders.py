"""Take on an output folder of either release of mtmkl 0.1.0. The first kept no ledger."""

import ast
import json
import re
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from mtmkl.datasets.marks import OUTPUT_MARK
from mtmkl.launch.fingerprints import STEP_VERSIONS, digest, step_command
from mtmkl.launch.ledger import LEDGER, UNWATCHED, Ledger, digest_of, is_result, members_of
from mtmkl.launch.metadata import FINISHED, UNFINISHED, Metadata, read_metadata

TABLES = "work/tables.h5"  # the first release scaled their distances on the test rows too
WITH_NAMES = ("features.describe_images", "distances.compute_distances")
UNKNOWN_DIGEST = "0.1.0"  # of a work file, which may be too large to read for nothing


def lacks_ledger(folder: Path) -> bool:
    return (folder / OUTPUT_MARK).exists() and not (folder / LEDGER).exists()


def written_by_us(folder: Path) -> dict[str, Metadata]:
    """By Snakemake's records, the files that our steps made and that nobody has changed since."""
    name_of = Ledger(folder).name
    made = {
        name_of(record.output): record
        for record in read_metadata(FINISHED)
        if "$MTMKL_STEPS" in (record.facts.get("code") or "") and Path(record.output).exists()
    }
    later = {name: _seconds_changed_after(record) for name, record in made.items()}
    has_its_times = any(abs(seconds) < 1e-3 for seconds in later.values())  # unlike a plain copy
    edited = {name for name in made if has_its_times and is_result(name) and later[name] > 1e-3}
    unfinished = {name_of(record.output): record for record in read_metadata(UNFINISHED)}
    return {name: record for name, record in unfinished.items() if not is_result(name)} | {
        name: record for name, record in made.items() if name not in edited and name[:3] != "../"
    }


def _seconds_changed_after(record: Metadata) -> float:
    output = Path(record.output)
    files = [output / member for member in members_of(output)] or [output]
    return max(file.stat().st_mtime for file in files) - record.facts["endtime"]


def start_ledger(folder: Path) -> None:
    """Enter the outputs that are there."""
    ledger, ours = Ledger(folder, f"{LEDGER}.partial"), written_by_us(folder)
    shutil.rmtree(ledger.place, ignore_errors=True)
    ledger.place.mkdir()
    digests = {name: digest_of(folder / name) for name in ours if is_result(name)}
    for name, record in ours.items():
        inputs = set(map(ledger.name, record.facts.get("input", ()))).difference(UNWATCHED)
        sources: dict[str, str | None] = {
            source: digests.get(source, UNKNOWN_DIGEST) for source in inputs if source[0] != "."
        }
        ledger.enter(name, digests.get(name, UNKNOWN_DIGEST), sources, members_of(folder / name))
    ledger.place.rename(folder / LEDGER)


def restated_records(folder: Path, keeps_vocabulary: bool) -> dict[Path, dict[str, Any]]:
    """Snakemake's records of the releases' costly jobs, as today's rules would write version 1.

    Settings and pixels stay as they were, so a change of those still remakes the file.
    """
    name_of, restated = Ledger(folder).name, {}
    names = cache(lambda: digest(json.loads((folder / "work/images.json").read_bytes())["names"]))
    for output, file, facts in read_metadata(FINISHED):
        code, params = facts.get("code") or "", facts.get("params") or []
        if " --code " in code and TABLES not in facts["shellcmd"]:  # the first release
            # Its command named the step, and it had no redo mark.
            params = [*params, repr(code.partition('$MTMKL_STEPS" ')[2]), repr(0)]
        for param in params:
            found = re.fullmatch(r"'(\S+) .*--code \w+'", param)
            if found and found[1] in STEP_VERSIONS and name_of(output)[:3] != "../":
                today = [_restated(other, keeps_vocabulary) for other in params if other != param]
                if found[1] in WITH_NAMES:
                    with suppress(OSError, ValueError):
                        today.append(repr(names()))
                restated[file] = facts | {
                    "code": step_command(found[1], 1),
                    "params": sorted(today),
                }
    return restated


def _restated(param: str, keeps_vocabulary: bool) -> str:
    """The setting ``items`` is now ``samples``, and a vocabulary has one more."""
    if not param.startswith("'{"):
        return param
    settings = json.loads(ast.literal_eval(param))
    if "items" in settings:
        settings["samples"] = settings.pop("items")
    if "sample" in settings:
        settings["sample"]["keep"] = keeps_vocabulary
    return repr(json.dumps(settings, sort_keys=True))
