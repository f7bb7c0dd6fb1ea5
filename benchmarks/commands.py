"""The wall time of what a user types: check, a quick run of 500 photographs, and predict.

    python benchmarks/commands.py VOC_DEVKIT

Run the demo once before, so that compiling is not counted.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from mtmkl.datasets.reading import read_dataset
from mtmkl.launch.provenance import processor
from mtmkl.tables.csv_files import write_csv

PHOTOGRAPHS = 500


def timed(*arguments: object) -> tuple[float, float]:
    """The seconds that an mtmkl command takes, and the peak megabytes of its largest process."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "mtmkl", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    return time.perf_counter() - started, usage.ru_maxrss / 1000


def main(devkit: Path, scratch: Path) -> None:
    voc = read_dataset(devkit)
    order = np.random.default_rng(0).permutation(len(voc.names))

    def folder_of(name: str, rows: np.ndarray) -> Path:
        (scratch / name).mkdir()
        for row in rows:
            (scratch / name / f"{row}.jpg").symlink_to(voc.image_root / voc.names[row])
        return scratch / name

    def report(what: str, seconds: float, megabytes: float) -> None:
        print(f"| {what} | {seconds:.0f} s | {megabytes:,.0f} MB |", flush=True)

    print(f"{processor()}, 2 cores\n\n| Command | Time | Peak memory |\n|---|--:|--:|")
    report(f"`check`, {len(voc.names):,} images", *timed("check", devkit, "--cores=2"))

    rows = order[:PHOTOGRAPHS]
    tags = pd.DataFrame((voc.labels[rows] == 1).astype(int), columns=voc.classes)
    write_csv(scratch / "tags.csv", tags.assign(image=[f"{row}.jpg" for row in rows]))
    data = (folder_of("photos", rows), "--labels", scratch / "tags.csv")
    for cores in (2, 1):
        options = ("--out", scratch / f"run{cores}", f"--cores={cores}")
        report(f"`run --cores {cores}`, {PHOTOGRAPHS} photographs", *timed("run", *data, *options))

    for count in (500, 2000):
        new = folder_of(f"new{count}", order[PHOTOGRAPHS:][:count])
        seconds, megabytes = timed("predict", scratch / "run2" / "model.h5", new, "--cores=2")
        report(f"`predict`, {count:,} images: {count / seconds:.0f} a second", seconds, megabytes)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder))
