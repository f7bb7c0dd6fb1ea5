"""Start a local run's jobs as forks of one process, so that each library is loaded only once.

A job's command still starts ``__main__.py``, which hands its arguments over and waits. Loading
takes a second, which is more than the work of most jobs on a small table.
"""

import atexit
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from mtmkl.steps import runner

ADDRESS_VARIABLE = "MTMKL_WARM"  # `__main__.py` reads it
LONGEST_ADDRESS = 107


def start_server() -> None:
    """Serve this process's jobs until it ends. Only on Linux is a fork safe after these imports."""
    folder = tempfile.mkdtemp(prefix="mtmkl-")  # which no other user can enter
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    address = f"{folder}/jobs"
    if sys.platform != "linux" or len(os.fsencode(address)) > LONGEST_ADDRESS:
        return
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(socket.SOMAXCONN)
        number = listener.fileno()
        server = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("__main__.py"), f"--serve={number}"],
            stdin=subprocess.PIPE,
            pass_fds=[number],
            env=os.environ | runner.ONE_THREAD,
        )
    os.environ[ADDRESS_VARIABLE] = address
    atexit.register(server.communicate)


def serve(descriptor: int) -> int:
    """Fork for each request until the standard input closes, as it does if the run is killed."""
    listener, jobs = socket.socket(fileno=descriptor), set[int]()
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as client, client.makefile("rb") as request:
            arguments = os.fsdecode(request.read(int(request.readline() or 0))).split("\0")
            with suppress(Exception):  # the job will meet the same error, and log it
                _load(arguments[0])
            if job := os.fork():
                jobs = {job, *(other for other in jobs if not os.waitpid(other, os.WNOHANG)[0])}
            else:
                listener.close()
                _work_for(client, arguments)
    for job in jobs:
        os.kill(job, signal.SIGKILL)
        os.waitpid(job, 0)
    return 0


def _load(step: str) -> None:
    runner.load_step(step)
    if "numba" in sys.modules:  # it would register its types in each job, for a third of a second
        from numba.core.registry import cpu_target

        cpu_target.target_context.refresh()


def _work_for(client: socket.socket, arguments: list[str]) -> NoReturn:
    def end_with_client() -> None:  # which is all of the job that Snakemake knows
        with suppress(OSError):
            client.recv(1)
        os._exit(1)

    try:
        threading.Thread(target=end_with_client, daemon=True).start()
        status = runner.main(arguments)
        sys.stdout.flush()
        client.sendall(bytes([status]))
    finally:
        os._exit(0)
