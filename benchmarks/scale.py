"""The `quick` preset on many small images, cut from photographs.

    python benchmarks/scale.py PHOTOGRAPHS SCRATCH TARGET COUNT...

TARGET is a stage, such as `features` or `all`. Each COUNT is one run of one split, on two cores.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from mtmkl.datasets.reading import read_dataset
from mtmkl.tables.csv_files import write_csv

SIDE = 64
CLASSES = 4


def cut_images(photographs: Path, folder: Path, count: int) -> None:
    """Random crops of thumbnails, each with its photograph's labels for the commonest classes."""
    source, rng = read_dataset(photographs), np.random.default_rng(0)
    classes = np.argsort(-(source.labels == 1).sum(axis=0))[:CLASSES]
    origins = np.sort(np.arange(count) % len(source.names))
    folder.mkdir(parents=True)
    for row in np.unique(origins):
        with Image.open(source.image_root / source.names[row]) as image:
            image.draft("RGB", (2 * SIDE, 2 * SIDE))
            small = image.convert("RGB").resize((SIDE + 32, SIDE + 32))
        numbers = np.flatnonzero(origins == row)
        for number, corner in zip(numbers, rng.permutation(32 * 32), strict=False):
            left, top = divmod(corner, 32)
            small.crop((left, top, left + SIDE, top + SIDE)).save(folder / f"{number}.jpg")
    tags = pd.DataFrame(source.labels[origins] == 1, columns=source.classes).iloc[:, classes]
    write_csv(folder / "tags.csv", tags.assign(image=[f"{number}.jpg" for number in range(count)]))


def run(data: Path, out: Path, *arguments: str) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-m", "mtmkl", "run", data, "--out", out, "--cores=2", "--"]
    # The limits are for the whole DAG, of which only a part may be asked for.
    settings = ["--config", "splits=1", "limits={memory_gb: 1e6, disk_gb: 1e6}"]
    subprocess.run([*command, *arguments, *settings], check=True, capture_output=True)
    return time.perf_counter() - started


def main(photographs: Path, scratch: Path, target: str, counts: list[int]) -> None:
    print("| Images | Check | Planning the whole DAG | Wall | CPU | Peak memory of a job |")
    print("|--:|--:|--:|--:|--:|--:|")
    for count in counts:
        data, out = scratch / f"images{count}", scratch / f"run{count}"
        if not data.exists():
            cut_images(photographs, data, count)
        seconds = [run(data, out, *arguments) for arguments in (["check"], ["-n"], [target])]
        jobs = pd.DataFrame(json.loads(path.read_text()) for path in out.glob("logs/*/*.json"))
        times = " | ".join(f"{each:.0f} s" for each in (*seconds, jobs["cpu_seconds"].sum()))
        print(f"| {count:,} | {times} | {jobs['peak_mb'].max():,} MB |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], list(map(int, sys.argv[4:])))
