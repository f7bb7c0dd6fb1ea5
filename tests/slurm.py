"""Run a command beside a throw-away Slurm of one node: ``python slurm.py FOLDER COMMAND...``.

Start it as root under ``unshare --net``, so that the daemons can reach nothing but each other.
"""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

PROGRAMS = ("unshare", "ip", "munged", "mungekey", "slurmctld", "slurmd", "sbatch", "srun")


def configuration(folder):
    host = socket.gethostname().partition(".")[0]
    settings = {
        "ClusterName": "mtmkl",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmUser": "root",
        "AuthInfo": f"socket={folder}/munge",
        "StateSaveLocation": folder,
        "SlurmdSpoolDir": folder,
        "SlurmctldPidFile": folder / "controller.pid",
        "SlurmdPidFile": folder / "node.pid",
        "JobCompType": "jobcomp/filetxt",
        "JobCompLoc": folder / "jobs.txt",
        "ProctrackType": "proctrack/linuxproc",
        "MailProg": shutil.which("true"),
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU_Memory",
        "SchedulerParameters": "batch_sched_delay=0",
        "SlurmdParameters": "config_overrides",
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000",
        "PartitionName": "short Nodes=ALL Default=YES",
    }
    return "".join(f"{key}={value}\n" for key, value in settings.items())


def wait_for(is_ready):
    deadline = time.monotonic() + 60
    while not is_ready():
        if time.monotonic() > deadline:
            sys.exit("Slurm did not start.")
        time.sleep(0.2)


def main(folder, command):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # With 127.0.0.1 alone, the resolver believes that there is no IPv4.
    subprocess.run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)
    (folder / "slurm.conf").write_text(configuration(folder))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    # Inside a job, Snakemake clears SLURM_CONF and then calls srun.
    srun = ["env", f"SLURM_CONF={folder}/slurm.conf", shutil.which("srun")]
    (folder / "srun").write_text(f'#!/bin/sh\nexec {shlex.join(srun)} "$@"\n')
    (folder / "srun").chmod(0o755)
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"

    with ExitStack() as daemons, (folder / "daemons.log").open("w") as log:

        def start(*arguments):
            daemon = daemons.enter_context(subprocess.Popen(arguments, stdout=log, stderr=log))
            daemons.callback(daemon.terminate)

        subprocess.run(["mungekey", "--create", f"--keyfile={folder}/key"], check=True)
        files = (f"--{name}-file={folder}/{name}" for name in ("key", "pid", "seed"))
        start("munged", "--foreground", "--force", f"--socket={folder}/munge", *files)
        wait_for((folder / "munge").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: subprocess.getoutput("sinfo --noheader --format=%T") == "idle")
        return subprocess.run(command).returncode


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
