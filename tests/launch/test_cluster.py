"""The generic profile's commands, against stand-ins for a scheduler's."""

import re
import subprocess
import time
from pathlib import Path

import pytest

from mtmkl.launch import WORKFLOW_ROOT, cluster

PROFILE = (WORKFLOW_ROOT / "workflow/profiles/generic/config.yaml").read_text()


@pytest.fixture
def submit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("job.sh").write_text("#!/bin/sh\nexit 3\n")
    return lambda answer: cluster.submit("sh", "-c", 'echo "$0"', answer, "job.sh")


def status_after(seconds, monkeypatch, *arguments):
    assert cluster.status(*arguments) == "running"
    later = time.time() + seconds
    monkeypatch.setattr(time, "time", lambda: later)
    return cluster.status(*arguments)


@pytest.mark.parametrize(
    ("answer", "job"),
    [
        ("4711", "4711"),
        ("warning: 2 queues are full\n4711.pbs01", "4711.pbs01"),
        ('Your job 4711 ("step2") has been submitted', "4711"),
        ("Memory reservation is (MB): 2048\nJob <4711> is submitted to queue <q1>.", "4711"),
        ("Charged to 12. Submitted batch job 4711.", "4711"),
    ],
)
def test_the_jobs_id_is_not_just_the_first_number(submit, answer, job):
    assert submit(answer) == job


def test_the_script_asks_for_its_own_shell_and_leaves_its_status(submit):
    submit("7")
    assert "\n#$ -S /bin/sh\n" in Path("job.sh").read_text()
    subprocess.run(["sh", "job.sh"], check=False)
    assert cluster.status("true", "7") == "failed"


def test_a_scheduler_that_is_down_has_not_lost_the_job(submit, monkeypatch):
    down = "echo 'error: commlib error: got select error' >&2; exit 1"
    assert status_after(600, monkeypatch, down, submit("7")) == "running"


@pytest.mark.parametrize(
    ("complaint", "seconds"), [("Following jobs do not exist: 7", 11), ("", 11), ("down", 4000)]
)
def test_a_job_is_cancelled_before_it_is_given_up(submit, monkeypatch, complaint, seconds):
    check = f"echo '{complaint}' >&2; exit 1"
    assert status_after(seconds, monkeypatch, check, "touch", submit("7")) == "failed"
    assert Path("7").exists()


@pytest.mark.parametrize("state", ["PEND", "PROV", "WAIT", "RUN", "SSUSP", "UNKWN", "EXIT"])
def test_lsfs_states(submit, monkeypatch, state):
    check = f"bjobs() {{ echo $1 ann {state}; }}; " + re.search("'(bjobs .*?)'", PROFILE)[1]
    expected = "failed" if state == "EXIT" else "running"
    assert status_after(60, monkeypatch, check, submit("7")) == expected
