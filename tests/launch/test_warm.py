"""A job is a waiting process and a fork of the server. Neither may outlive the other."""

import json
import subprocess
import sys
import time

import psutil
import pytest

from mtmkl.launch import PACKAGE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only there are jobs forked")

RUN = """
import subprocess, sys
from mtmkl.steps.warm import start_server

start_server()
print(subprocess.call(sys.argv[1:]), flush=True)
input()
"""


def wait_for(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("victim", ["run", "waiting process", "fork"])
def test_a_kill_of_any_part_ends_the_job_as_a_failure(victim, tmp_path):
    endless = json.dumps({"images": 100_000, "seed": 0})
    job = [sys.executable, "-P", PACKAGE / "steps/__main__.py", "demo.generate", "--log=job.log"]
    job += ["--output", "out", "data", "--settings", endless]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with psutil.Popen([sys.executable, "-c", RUN, *job], cwd=tmp_path, **pipes) as run:
        wait_for((tmp_path / "job.log").exists)
        server, waiting = sorted(run.children(), key=lambda child: "--output" in child.cmdline())
        (fork,) = server.children()
        {"run": run, "waiting process": waiting, "fork": fork}[victim].kill()
        wait_for(lambda: has_ended(fork) and has_ended(waiting))
        assert run.communicate(b"\n")[0] != b"0\n"
    wait_for(lambda: has_ended(server))
    assert not (tmp_path / "data").exists()
