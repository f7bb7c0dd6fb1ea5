"""`mtmkl check` on a CSV file, beside a process that only calls pandas.read_csv on it.

    python benchmarks/reading.py [--times 10]

Times are CPU-seconds of the whole process, start-up included, and the least of three runs.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd


def write_table(path: Path, rows: int, columns: int) -> None:
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        print("id", *(f"gene{at}x" for at in range(columns)), "label", sep=",", file=file)
        for row in range(rows):
            numbers = rng.normal(size=columns).round(4).tolist()
            print(f"s{row}", *numbers, "ab"[row % 2], sep=",", file=file)


def cost(*arguments: str) -> tuple[float, float]:
    """CPU-seconds, and peak memory in MB."""
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=1, help="make the tables so much larger")
    parser.add_argument("--runs", type=int, default=3)
    options, found = parser.parse_args(), []
    for rows, columns in ((100_000 * options.times, 100), (100, 30_000 * options.times)):
        with tempfile.TemporaryDirectory() as folder:
            write_table(path := Path(folder, "table.csv"), rows, columns)
            commands = [
                ("-m", "mtmkl", "check", str(path)),
                ("-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", str(path)),
            ]
            ours, peer = (min(cost(*own) for _ in range(options.runs)) for own in commands)
        found.append((f"{rows:,} × {columns:,}", *ours, *peer, ours[0] / peer[0]))
    names = ["Table", "`check`, s", "MB", "`read_csv`, s", "MB", "Ratio"]
    print(pd.DataFrame(found, columns=names).round(1).to_markdown(index=False))


if __name__ == "__main__":
    main()
