"""A whole preset beside another version of mtmkl: CPU time by stage, and how far the scores differ.

    python benchmarks/presets.py voc --data DIR --peer CHECKOUT --out DIR

The two run side by side, on a core each. A run that was interrupted goes on where it was.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd

from mtmkl.steps.runner import recorded_costs

ROOT = Path(__file__).resolve().parents[1]
STAGES = {
    "features.learn_vocabulary": "Vocabularies",
    "features.describe_images": "Describing the images",
    "distances": "Distances",
    "fit": "Fits",
    "assess|importance|model": "The model, its held-out scores and the views' importance",
    "": "The check, tables, figures and report",
}


def start(checkout: Path, preset: str, data: Path, out: Path) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "snakemake", "--cores", "1", "--quiet", "all", "--config"]
    command += [f"preset={preset}", f"data={data.resolve()}", f"out={out.resolve()}"]
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve() / "src")}
    return subprocess.Popen(command, cwd=checkout, env=environment)


def minutes_by_stage(run: Path) -> pd.Series:
    jobs, minutes = pd.DataFrame(recorded_costs(run / "logs")), {}
    for pattern, stage in STAGES.items():
        own = jobs["step"].str.match(pattern)
        minutes[stage], jobs = jobs["cpu_seconds"][own].sum() / 60, jobs[~own]
    return pd.Series(minutes | {"All": sum(minutes.values())})


def mean_scores(run: Path) -> pd.Series:
    if (table := run / "tables/ap.csv").exists():
        return pd.read_csv(table).groupby("method")["ap"].mean()
    table = run / "tables/accuracy.csv"
    return pd.read_csv(table).groupby(["method", "train_per_class"])["accuracy"].mean()


def compare(ours: Path, peer: Path) -> None:
    minutes = pd.DataFrame({"mtmkl": minutes_by_stage(ours), "Peer": minutes_by_stage(peer)})
    print(minutes.assign(Ratio=minutes["Peer"] / minutes["mtmkl"]).round(1).to_markdown())
    difference = (mean_scores(ours) - mean_scores(peer)).abs().max()
    print(f"\nThe methods' mean scores differ by up to {difference:.4f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset")
    for name in ("--data", "--peer", "--out"):
        parser.add_argument(name, type=Path, required=True)
    options = parser.parse_args()
    runs = {
        ROOT: options.out / options.preset,
        options.peer: options.out / f"peer-{options.preset}",
    }
    started = [start(checkout, options.preset, options.data, out) for checkout, out in runs.items()]
    statuses = [process.wait() for process in started]
    if any(statuses):
        sys.exit("A run failed.")
    compare(*runs.values())


if __name__ == "__main__":
    main()
