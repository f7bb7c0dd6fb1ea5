"""The generic profile's commands, which notice a job that the scheduler has killed.

``submit COMMAND ... SCRIPT`` makes the script leave its exit status in a file.
``status CHECK [CANCEL] ID`` reads that file. The shell command CHECK succeeds while the scheduler
still has the job "$1"; CANCEL ends a job that is given up, before it is submitted again.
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
SECONDS_OF_OUTAGE = 3600
SECONDS_FOR_AN_ANSWER = 60
NO_SUCH_COMMAND = 127
# SGE and PBS take no notice of the first line, and would use the queue's shell, often csh.
HEADER = "#!/bin/sh\n#$ -S /bin/sh\n#PBS -S /bin/sh\n"
# As LSF gives it; alone on a line, as PBS and `qsub -terse` do; and in a sentence.
JOB_IDS = (r"\bJob <(\d+)>", r"(?m)^\s*(\d[\w.-]*)\s*$", r"(?i)\bjob(?: id)?[ :#]+(\d[\w.-]*\b)")
NO_SUCH_JOB = r"(?i)not exist|unknown job|invalid job|job .*is not found|has finished"


def submit(*command: str) -> str:
    script = Path(command[-1])
    JOBS.mkdir(parents=True, exist_ok=True)
    outcome = (JOBS / f"{os.urandom(8).hex()}.exit").absolute()
    file = shlex.quote(str(outcome))
    script.write_text(f"{HEADER}(\n{script.read_text()}\n)\nS=$?\necho $S > {file}\nexit $S\n")
    job = _job_id(subprocess.check_output(command, text=True))
    for earlier in (JOBS / job, *JOBS.glob(f"{job}.since-*")):  # schedulers reuse their numbers
        earlier.unlink(missing_ok=True)
    (JOBS / job).symlink_to(outcome)
    return job


def _job_id(answer: str) -> str:
    for pattern in JOB_IDS:
        if found := re.findall(pattern, answer):
            return found[-1]
    sys.exit(f"Error: the scheduler's answer names no job: {answer!r}")


def status(check: str, *cancel_and_job: str) -> str:
    *cancel, job = cancel_and_job
    outcome = JOBS / job
    if code := outcome.read_text().strip() if outcome.exists() else "":
        return "success" if code == "0" else "failed"
    state = _ask(check, job)
    since = JOBS / f"{job}.since-{state}"
    if not since.exists():
        JOBS.mkdir(parents=True, exist_ok=True)
        for earlier in JOBS.glob(f"{job}.since-*"):
            earlier.unlink()
        since.write_text(str(time.time()))
    patience = {"gone": SECONDS_FOR_A_FILE_TO_APPEAR, "unknown": SECONDS_OF_OUTAGE}
    if state == "alive" or time.time() - float(since.read_text()) <= patience[state]:
        return "running"
    for command in cancel:  # it may still be queued, in an error state
        _ask(f'{command} "$1"', job)
    return "failed"


def _ask(command: str, job: str) -> str:
    """Whether the job is "alive" or "gone"; "unknown" if the scheduler itself is in trouble."""
    try:
        asked = subprocess.run(
            ["sh", "-c", command, "sh", job],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=SECONDS_FOR_AN_ANSWER,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return "unknown"
    if asked.returncode in (0, NO_SUCH_COMMAND):
        return "alive"
    complaint = asked.stderr.strip()
    return "unknown" if complaint and not re.search(NO_SUCH_JOB, complaint) else "gone"


if __name__ == "__main__":
    print((submit if sys.argv[1] == "submit" else status)(*sys.argv[2:]))
