"""The CPU time of what a user types, with the quick preset on one core.

    python benchmarks/commands.py [--photographs VOC_DEVKIT] [--peer CHECKOUT]

It runs a table of 300 rows; and with a devkit, 500 photographs, `check` and `predict`. The peer is
a checkout of another version of mtmkl, which does the same runs. Compiling is not counted.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import run_costs

from mtmkl.datasets.demo import generate_demo
from mtmkl.datasets.reading import read_dataset
from mtmkl.launch import WORKFLOW_ROOT
from mtmkl.launch.provenance import processor
from mtmkl.tables.csv_files import write_csv

ROWS, PHOTOGRAPHS = 300, 500
Words = Sequence[str | Path]


def timed(checkout: Path, *arguments: object) -> tuple[float, float]:
    """The CPU seconds of all of a command's processes, and the peak megabytes of the largest."""
    command = [sys.executable, "-m", "mtmkl", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(checkout / "src"), "PYTHONDONTWRITEBYTECODE": ""}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment, **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def report(what: str, seconds: float, megabytes: float) -> None:
    print(f"\n{what}: {seconds:.0f} CPU-seconds, {megabytes:,.0f} MB", flush=True)


def compare(what: str, out: Path, peer: Path | None, data: Words, rehearsal: Words) -> None:
    """Time a run, after a rehearsal that compiles its loops."""
    for checkout, folder in [(WORKFLOW_ROOT, out), *([(peer, f"{out}-peer")] if peer else [])]:
        timed(checkout, "run", "--out", f"{folder}-rehearsal", *rehearsal)
        report(f"{what}, {checkout}", *timed(checkout, "run", *data, "--out", folder, "--cores=1"))
    run_costs.main(out)


def table(scratch: Path, peer: Path | None) -> None:
    """Four labels, each from one column of a useful view, and six views of noise."""
    rng = np.random.default_rng(0)
    views = {f"view{number}": rng.normal(size=(ROWS, 10)) for number in range(7)}
    labels = views["view0"][:, :4] + rng.normal(0, 0.5, (ROWS, 4)) > 0.3
    np.savez(scratch / "table.npz", **views, Y=labels)
    data = [scratch / "table.npz"]
    compare(f"A table of {ROWS} rows", scratch / "table", peer, data, data)


def photographs(scratch: Path, peer: Path | None, devkit: Path) -> None:
    voc = read_dataset(devkit)
    order = np.random.default_rng(0).permutation(len(voc.names))
    rows, new_rows = order[:PHOTOGRAPHS], order[PHOTOGRAPHS:][:PHOTOGRAPHS]
    for name, chosen in (("photos", rows), ("new", new_rows)):
        (scratch / name).mkdir()
        for row in chosen:
            (scratch / name / f"{row}.jpg").symlink_to(voc.image_root / voc.names[row])
    tags = pd.DataFrame((voc.labels[rows] == 1).astype(int), columns=voc.classes)
    write_csv(scratch / "tags.csv", tags.assign(image=[f"{row}.jpg" for row in rows]))
    data = [scratch / "photos", "--labels", scratch / "tags.csv"]
    generate_demo(scratch / "demo", 100, seed=0)
    rehearsal = [scratch / "demo", "--", "kernels"]
    compare(f"{PHOTOGRAPHS} photographs", scratch / "run", peer, data, rehearsal)

    predict = ("predict", scratch / "run" / "model.h5", scratch / "new", "--cores=1")
    report(f"predict, {PHOTOGRAPHS} photographs", *timed(WORKFLOW_ROOT, *predict))
    report(f"check, {len(voc.names):,} photographs", *timed(WORKFLOW_ROOT, "check", devkit))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photographs", type=Path, metavar="VOC_DEVKIT")
    parser.add_argument("--peer", type=Path, metavar="CHECKOUT")
    options = parser.parse_args()
    print(processor())
    with tempfile.TemporaryDirectory() as folder:
        table(Path(folder), options.peer)
        if options.photographs:
            photographs(Path(folder), options.peer, options.photographs.resolve())
