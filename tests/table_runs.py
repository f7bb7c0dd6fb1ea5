"""Runs on small tables, and the model files that they can give."""

import json
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import experiments
import numpy as np
import pandas as pd

from mtmkl.io.storage import read_json
from mtmkl.launch.config import load_config
from mtmkl.methods import registry
from mtmkl.steps.assess import assess_model
from mtmkl.steps.experiment import open_experiment
from mtmkl.steps.model import fit_model

VIEWS = {"body": ["body_a", "body_b", "body_c"], "blood": ["blood_a", "blood_b", "blood_c"]}
TARGETS = {
    "multilabel": ["common", "half", "rare"],
    "multiclass": ["label"],
    "regression": ["u", "v"],
}
SMALL = experiments.SMALL | {"splits": 1}


def methods_of(task):
    controls = ["M_2mkl_shuffled", "M_tuned_shuffled"] if task == "multilabel" else []
    return [row.name for row in registry.METHODS if task in row.tasks] + controls


def patients(task, count=120, seed=0):
    """Two views in different units, and the task's targets, by id."""
    rng = np.random.default_rng(seed)
    body, blood = rng.normal(size=(2, count, 3))
    hidden = body + blood[:, ::-1] / 2 + rng.normal(0, [0.3, 0.3, 2], body.shape)
    targets = {
        "multilabel": (hidden > [-0.5, 0, 2.2]).astype(int),
        "multiclass": np.array(["cat", "dog", "猫"])[hidden.argmax(axis=1)],
        "regression": (1000 + 50 * hidden[:, :2]).round(3),
    }[task]
    ids = pd.Index([f"p{seed}-{row:03}" for row in range(count)], name="id")
    features = np.hstack([body, 500 + 100 * blood]).round(3)
    frame = pd.DataFrame(features, ids, [*VIEWS["body"], *VIEWS["blood"]])
    return frame.join(pd.DataFrame(targets, ids, TARGETS[task]))


@dataclass
class TableRun:
    folder: Path
    task: str
    settings: dict

    @classmethod
    def make(cls, folder, task, settings, target):
        run = cls(folder, task, settings)
        run.table.to_csv(folder / "patients.csv")
        (folder / "settings.json").write_text(json.dumps(settings))
        views = [f"{name}={columns[0]}:{columns[-1]}" for name, columns in VIEWS.items()]
        reading = ["--task", task, "--views", *views, "--label-columns", *TARGETS[task]]
        command = [sys.executable, "-m", "mtmkl", "run", "patients.csv", *reading, "--out", "out"]
        forwarded = ["--cores", "1", "--", target, "--configfile", "settings.json"]
        done = subprocess.run([*command, *forwarded], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-4000:]
        return run

    @cached_property
    def table(self):
        return patients(self.task)

    @property
    def work(self):
        return self.folder / "out" / "work"

    @property
    def fit_files(self):
        return sorted(self.work.glob("fits/*/*.h5"))

    def model_of(self, method):
        """What the run's last two steps write when `model.method` names this method."""
        work, out = self.work, self.folder / f"{method}.h5"
        if not out.exists():
            kernels = list(read_json(work / "plan.json")["kernels"].items())
            config = load_config({"preset": "quick", "data": "patients.csv"} | self.settings)
            run = open_experiment(
                work / "labels.h5", tables := work / "tables.h5", [], kernels, config
            )
            assessment = self.folder / f"{method} assessment.h5"
            assess_model(run, self.fit_files, assessment, [method])
            files = {"plan": work / "plan.json", "images": work / "images.json"}
            no_images = {"vocabularies": [], "shards": [], "reading": {}}
            fit_model(run, tables, assessment, **files, **no_images, out=out)
        return out
