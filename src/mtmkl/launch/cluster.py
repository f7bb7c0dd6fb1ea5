"""The generic profile's commands, which notice a job that the scheduler has killed.

``submit COMMAND ... SCRIPT`` makes the script leave its exit status in a file. ``status CHECK ID``
reads that file; the shell command CHECK succeeds while the scheduler still has the job "$1".
"""

import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

JOBS = Path(".snakemake/cluster")
SECONDS_FOR_A_FILE_TO_APPEAR = 10  # on a network file system
NO_SUCH_COMMAND = 127


def submit(*command: str) -> str:
    script = Path(command[-1])
    JOBS.mkdir(parents=True, exist_ok=True)
    outcome = (JOBS / f"{os.urandom(8).hex()}.exit").absolute()
    file = shlex.quote(str(outcome))
    script.write_text(f"#!/bin/sh\n(\n{script.read_text()}\n)\nS=$?\necho $S > {file}\nexit $S\n")
    answer = subprocess.check_output(command, text=True)
    job = re.findall(r"\d[\w.-]*", answer)[0]
    for earlier in (JOBS / job, JOBS / f"{job}.gone"):  # schedulers reuse their numbers
        earlier.unlink(missing_ok=True)
    (JOBS / job).symlink_to(outcome)
    return job


def status(check: str, job: str) -> str:
    outcome, gone = JOBS / job, JOBS / f"{job}.gone"
    if code := outcome.read_text().strip() if outcome.exists() else "":
        return "success" if code == "0" else "failed"
    asked = subprocess.run(["sh", "-c", check, "sh", job], capture_output=True, check=False)
    if asked.returncode in (0, NO_SUCH_COMMAND):
        gone.unlink(missing_ok=True)
        return "running"
    if not gone.exists():
        JOBS.mkdir(parents=True, exist_ok=True)
        gone.write_text(str(time.time()))
    waited = time.time() - float(gone.read_text())
    return "failed" if waited > SECONDS_FOR_A_FILE_TO_APPEAR else "running"


if __name__ == "__main__":
    print((submit if sys.argv[1] == "submit" else status)(*sys.argv[2:]))
