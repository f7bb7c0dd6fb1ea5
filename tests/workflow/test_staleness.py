"""Whatever went before and whatever is asked for, exit status 0 means a fresh run's result."""

import json
import os
import random
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import count

import numpy as np
import psutil
import pytest
from runs import MTMKL

pytestmark = pytest.mark.slow

TARGETS = ("tables/ap.csv", "tables/weights.csv")
FAULTS = ("damaged data", "refused plan", "killed run", "killed job", "deleted file")


@dataclass(frozen=True)
class State:
    labels: int = 0
    C: float = 1
    has_room: bool = True


def start(folder, state, *targets):
    rng = np.random.default_rng(0)
    views = {name: rng.normal(size=(60, 3)) for name in ("first", "second")}
    noise = np.random.default_rng(state.labels or 0).normal(size=(60, 2))
    folder.mkdir(exist_ok=True)
    data, version = folder / "data.npz", folder / "version"
    if not version.exists() or version.read_text() != str(state.labels):
        version.write_text(str(state.labels))
        np.savez(data, **views, Y=views["first"][:, :2] + noise > 0)
        if state.labels is None:
            data.write_text("no arrays")
    settings = {"splits": 1, "folds": 2, "methods": ["B_2mkl"], "Cs": [state.C]}
    settings["limits"] = {"memory_gb": None if state.has_room else 0.001}
    (folder / "settings.json").write_text(json.dumps(settings))
    command = [*MTMKL, "run", "data.npz", "--out=out", "--cores=1", "--", *targets]
    command += ["--configfile", "settings.json"]
    return subprocess.Popen(command, cwd=folder, start_new_session=True, stdout=subprocess.DEVNULL)


def kill_a_fit(run, whole_run):
    while run.poll() is None:
        with suppress(psutil.Error):
            for job in psutil.Process(run.pid).children(recursive=True):
                if any(word == "fit.fit_stage2" for word in job.cmdline()):
                    return os.killpg(run.pid, signal.SIGKILL) if whole_run else job.kill()
        time.sleep(0.02)


def test_a_mix_of_edits_failures_kills_and_targets(tmp_path):
    rng, numbers, folder = random.Random(0), count(), tmp_path / "used"

    @cache
    def fresh(state):
        new = tmp_path / f"fresh{next(numbers)}"
        assert start(new, state, *TARGETS).wait() == 0
        return {target: (new / "out" / target).read_text() for target in TARGETS}

    state = State()
    assert start(folder, state, *TARGETS).wait() == 0
    for fault in rng.sample(FAULTS, len(FAULTS)):
        target, before = rng.choice(TARGETS), state
        state = replace(state, **rng.choice([{"labels": 1 - state.labels}, {"C": 9 - state.C}]))
        assert fresh(state)[target] != fresh(before)[target]
        if fault == "deleted file":
            rng.choice(sorted(folder.glob("out/work/*/**/*.h5"))).unlink()
        elif fault.startswith("killed"):
            run = start(folder, state, target)
            kill_a_fit(run, whole_run=fault == "killed run")
            assert run.wait() != 0
        else:
            cause = {"labels": None} if fault == "damaged data" else {"has_room": False}
            for _ in range(2):
                assert start(folder, replace(state, **cause), target).wait() != 0, fault
        assert start(folder, state, target).wait() == 0, fault
        left = [name for name in TARGETS if name == target or (folder / "out" / name).exists()]
        for name in left:
            assert (folder / "out" / name).read_text() == fresh(state)[name], (fault, name)
