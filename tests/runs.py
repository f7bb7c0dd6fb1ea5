"""Running the workflow on a tiny data set, as a user would, and seeing what it did."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from mtmkl.datasets.demo import generate_demo
from mtmkl.launch.config import merged

MTMKL = [sys.executable, "-m", "mtmkl"]
TINY = {
    "features": {
        "colour_sets": ["grey"],
        "words": [40],
        "tilings": ["1x1", "2x2"],
        "vocabulary": {"images": 20, "rounds": 2},
    },
    "splits": 1,
    "folds": 3,
    "methods": ["B_ave", "M_2mkl"],
    "Cs": [0.5, 4],
}


@dataclass
class Project:
    """A folder with ``data`` and the run's output."""

    folder: Path
    out_name: str = "out {of} it's run"

    @classmethod
    def create(cls, folder):
        generate_demo(folder / "data", 160, seed=0)
        return cls(folder)

    @property
    def out(self):
        return self.folder / self.out_name

    def copy(self, folder):
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return Project(folder)

    def command(self, *arguments, cores=1, program=MTMKL, **settings):
        (self.folder / "settings.json").write_text(json.dumps(merged(TINY, settings)))
        options = ["--out", self.out_name, *([f"--cores={cores}"] if cores else [])]
        forwarded = [
            *(arguments or ["tables/ap.csv"]),
            "--configfile",
            "settings.json",
        ]
        return [*program, "run", "data", *options, "--", *forwarded]

    def attempt(self, *arguments, env=None, **settings):
        command = self.command(*arguments, **settings)
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)

    def run(self, *arguments, **settings):
        """Run to the end, and count the jobs that ran by their step's name."""
        before = self.finished_jobs()
        result = self.attempt(*arguments, **settings)
        assert result.returncode == 0, result.stderr[-4000:]
        return Counter(step for step, _, _ in self.finished_jobs() - before)

    def finished_jobs(self):
        costs = {path: json.loads(path.read_text()) for path in self.out.glob("logs/**/[!.]*.json")}
        return {
            (cost["step"].rpartition(".")[2], path.name, cost["started"])
            for path, cost in costs.items()
        }

    def table(self):
        return (self.out / "tables" / "ap.csv").read_text()
