"""The estimators, `mtmkl.load` and `mtmkl.predict` need nothing that Windows lacks."""

import subprocess
import sys
from pathlib import Path

STORED = Path(__file__).parents[1] / "stored" / "version3"
PROGRAM = """
import os, signal, sys

for name in ("fcntl", "resource", "pwd", "grp", "termios", "pty", "tty", "syslog"):
    sys.modules[name] = None
for name in ("fork", "sched_getaffinity", "killpg", "statvfs", "pread"):
    vars(os).pop(name, None)
for name in ("SIGHUP", "SIGKILL", "SIGALRM", "SIGUSR1", "SIGPIPE", "SIGCHLD"):
    delattr(signal, name)

import numpy as np
import mtmkl

for name in mtmkl.__all__:
    getattr(mtmkl, name)
X = np.random.default_rng(0).normal(size=(40, 3))
for estimator, y in [
    (mtmkl.AutoMKLClassifier(), X[:, 0] > 0),
    (mtmkl.AutoMKLRegressor(), X[:, 0]),
    (mtmkl.MKLClassifier(views="columns"), X[:, 0] > 0),
]:
    estimator.fit(X, y).save("model.h5")
    assert mtmkl.load("model.h5").score(X, y) > 0.8

stored = sys.argv[1]
assert hasattr(mtmkl.load(f"{stored}/../version2/estimators/classifier.pickle"), "classes_")
table = {"extra": [[0.5, -1.0]]}
scores = mtmkl.predict(f"{stored}/model_multilabel.h5", f"{stored}/0.png", tables=table)
assert np.isfinite(scores).all(axis=None)
"""


def test_fitting_saving_loading_and_predicting(tmp_path):
    command = [sys.executable, "-c", PROGRAM, STORED]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
