"""Rerun a preset, and compare its tables with the committed ones. results/README.md says more."""

import argparse
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from mtmkl.io.storage import FORMAT_VERSION, read_json, write_json
from mtmkl.launch.config import PATHS
from mtmkl.steps.runner import recorded_costs

ROOT = Path(__file__).resolve().parents[1]
RECORD = "provenance.json"
MOST_SHOWN = 20


class Check(NamedTuple):
    keys: list[str]
    column: str
    tolerance: float


# Solvers stop at a duality gap, so another processor may settle a near tie between two Cs the other
# way. That moves one class's AP much more than a mean. All else is derived from these, or a time.
CHECKS = {
    "tables/mean_ap.csv": Check(["split", "method"], "ap", 0.005),
    "tables/ap.csv": Check(["split", "method", "class"], "ap", 0.05),
    "tables/accuracy.csv": Check(["split", "method", "train_per_class"], "accuracy", 0.01),
    "tables/kernel_shares.csv": Check(["method", "kernel"], "share", 0.02),
    "tables/relations.csv": Check(["source", "target"], "weight", 0.03),
}


def committed_folders() -> dict[str, Path]:
    """By their own names and, where they hold a preset as it is, by its name too."""
    folders = {}
    for record in sorted((ROOT / "results").glob(f"*/{RECORD}")):
        if config := read_json(record).get("config"):  # a run's own record has none
            folders[record.parent.name] = record.parent
            if list(config) == ["preset"]:
                folders[config["preset"]] = record.parent
    return folders


def files_of(folder: Path) -> list[str]:
    return sorted(file.relative_to(folder).as_posix() for file in folder.glob("*/*.*"))


def rerun(folder: Path, out: Path, data: Path | None, cores: str) -> None:
    """Bring those files of the run up to date that the committed folder has."""
    config = read_json(folder / RECORD)["config"] | {"out": out} | ({"data": data} if data else {})
    command = [sys.executable, "-m", "snakemake", "--cores", cores, "--quiet", "rules", "host"]
    settings = [f"{key}={value}" for key, value in config.items()]
    targets = [*files_of(folder), RECORD]
    if subprocess.run([*command, "--config", *settings, "--", *targets], cwd=ROOT).returncode:
        sys.exit("The run failed, so nothing was compared.")


def compare(folder: Path, out: Path) -> bool:
    """Print what differs, and say whether all is within tolerance."""
    for note in _other_conditions(read_json(folder / RECORD), read_json(out / RECORD)):
        print(note)
    agree = []
    for name, check in CHECKS.items():
        if (folder / name).exists():
            sides = {"committed": _read(folder / name, check), "rerun": _read(out / name, check)}
            both = pd.concat(sides, axis=1, sort=False)
            both["difference"] = both["rerun"] - both["committed"]
            sizes = both["difference"].abs()
            # A row that only one side has differs; a value that both leave empty does not.
            in_both = both.index.isin(sides["committed"].index.intersection(sides["rerun"].index))
            same = (sizes <= check.tolerance) | (in_both & both.isna().all(axis=1))
            print(
                f"{name}: {(~same).sum()} of {len(both)} values differ by more than "
                f"{check.tolerance}. The largest difference is {sizes.max():.2g}."
            )
            if not same.all():
                worst = sizes[~same].sort_values(ascending=False, na_position="first")
                print(both.loc[worst.index[:MOST_SHOWN]].reset_index().to_string(index=False))
            agree.append(same.all())
    return bool(agree) and all(agree)


def _read(table: Path, check: Check) -> pd.Series:
    frame = pd.read_csv(table)
    if check.column not in frame:  # one column a method
        frame = frame.melt("split", var_name="method", value_name=check.column)
    return frame.set_index(check.keys)[check.column]


def _other_conditions(committed: dict[str, Any], rerun: dict[str, Any]) -> Iterator[str]:
    for part in ("sha256", "settings"):
        then, now = (pd.json_normalize(run.get(part, {})).iloc[0] for run in (committed, rerun))
        for key, value in then.items():
            if now.get(key) != value:
                yield f"Note: {part}.{key} was {value}, and is now {now.get(key)}."


def update(folder: Path, out: Path, commit: str) -> None:
    """Replace the committed files by the run's, and record how they were made."""
    for name in files_of(folder):
        shutil.copyfile(out / name, folder / name)
    run, seconds = read_json(out / RECORD), Counter[str]()
    for job in recorded_costs(out / "logs"):
        seconds[job["step"]] += job["cpu_seconds"]
    record = {
        "format_version": FORMAT_VERSION,
        "config": read_json(folder / RECORD)["config"],
        "commit": commit,
        "finished": datetime.now(UTC).isoformat(timespec="minutes"),
        "cpu_minutes": round(seconds.total() / 60, 1),
        "cpu_seconds_by_step": {step: round(total) for step, total in seconds.most_common()},
        **{key: run[key] for key in ("processor", "sha256", "versions")},
        "settings": {key: value for key, value in run["settings"].items() if key not in PATHS},
    }
    write_json(folder / RECORD, record)


def clean_commit() -> str:
    def git(*words: str) -> str:
        return subprocess.check_output(["git", *words], cwd=ROOT, text=True).strip()

    if git("status", "--porcelain", "--", "src", "workflow", "Snakefile", "config.yaml"):
        sys.exit("Commit the code first: published results name the commit that made them.")
    return git("rev-parse", "HEAD")


def main() -> None:
    folders = committed_folders()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=folders, help="a preset, or a folder under results/")
    parser.add_argument("--data", type=Path, help="by default the preset obtains its own")
    parser.add_argument("--out", type=Path, help="by default results/PRESET")
    parser.add_argument("--cores", default="all")
    parser.add_argument("--update", action="store_true", help="replace the committed files")
    options = parser.parse_args()
    folder = folders[options.name]
    preset, *changes = read_json(folder / RECORD)["config"].values()
    out = options.out or ROOT / "results" / (f"{folder.name}-rerun" if changes else preset)
    commit = clean_commit() if options.update else None
    rerun(folder, out.resolve(), options.data and options.data.resolve(), options.cores)
    if commit:
        update(folder, out, commit)
    elif compare(folder, out):
        print(f"The run reproduces results/{folder.name}.")
    else:
        sys.exit(f"The run differs from results/{folder.name}.")


if __name__ == "__main__":
    main()
