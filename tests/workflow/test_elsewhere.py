"""Clusters, installs and other workflows give the tables of a local run."""

import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import numpy as np
import pytest
import sge
import slurm
from runs import MTMKL, TINY

from mtmkl.launch import WORKFLOW_ROOT
from mtmkl.launch.lock import locked
from mtmkl.tables.csv_files import read_csv

pytestmark = pytest.mark.slow

STORE = "work/distances/sift_grey_40_1x1.h5"
SITE = ("--default-resources", "slurm_account=lab", "slurm_partition=short")
on_a_cluster = pytest.mark.skipif(
    " " in sys.executable, reason="Snakemake's job scripts do not quote the path of Python"
)


@on_a_cluster
def test_slurm(fresh, finished):
    if os.geteuid() != 0 or not all(map(shutil.which, slurm.PROGRAMS)):
        pytest.skip("starting Slurm needs root, and Debian's slurmctld, slurmd and slurm-client")
    with tempfile.TemporaryDirectory() as state:  # a socket's path must be short
        program = ["unshare", "--net", sys.executable, slurm.__file__, state, *MTMKL]
        impatient = (
            "--slurm-init-seconds-before-status-checks=1",
            "--seconds-between-status-checks=1",
        )
        fresh.out_name = "out put"
        fresh.run(
            "tables/ap.csv", "--profile=slurm", *impatient, *SITE, program=program, cores=None
        )
        jobs = Path(state, "jobs.txt").read_text().splitlines()
    assert len(jobs) == 9  # check, words, features, 2 stores, near-duplicates, 2 stages, tables
    assert all("JobState=COMPLETED" in job and "Account=lab" in job for job in jobs)
    assert fresh.table() == finished.table()


@on_a_cluster
def test_the_generic_profile_where_the_scheduler_kills_and_limits(finished, tmp_path):
    project = finished.copy(tmp_path / "Ann's photos")
    project.run("check")
    store = project.out / STORE
    store.unlink()
    arguments = (STORE, "--profile=generic", "--seconds-between-status-checks=2")
    project.run(*arguments, cores=None, env=sge.install(tmp_path / "bin"))
    killed, retried = (tmp_path / "bin/qsub.calls").read_text().splitlines()
    assert "-A ACCOUNT -q PARTITION -pe smp 1 -l h_vmem=" in killed
    assert retried.split()[:-1] != killed.split()[:-1]  # it asks for more
    assert store.read_bytes() == (finished.out / STORE).read_bytes()


def as_a_module(project, *arguments):
    settings = TINY | {"preset": "quick", "data": "data", "out": "inner"}
    (project.folder / "Snakefile").write_text(
        "rule mine:\n    input: 'inner/tables/ap.csv'\n    output: 'mine.csv'\n"
        "    shell: 'cp {input} {output}'\n\n"
        f"module mtmkl:\n    snakefile: {str(WORKFLOW_ROOT / 'Snakefile')!r}\n"
        f"    config: {json.dumps(settings)}\n\nuse rule * from mtmkl as mtmkl_*\n"
    )
    command = [sys.executable, "-m", "snakemake", "--cores=1", *arguments]
    return subprocess.run(command, cwd=project.folder, capture_output=True, text=True)


def test_as_a_module_it_keeps_the_parents_target_its_lock_and_its_local_rules(fresh, finished):
    result = as_a_module(fresh)
    assert result.returncode == 0, result.stderr[-4000:]
    assert (fresh.folder / "mine.csv").read_text() == finished.table()
    assert not (fresh.folder / "inner/report.html").exists()
    with locked(fresh.folder / "inner"):
        assert "Another run is working" in as_a_module(fresh).stderr
    (fresh.folder / "inner/tables/ap.csv").unlink()
    no_cluster = ("--executor=cluster-generic", "--cluster-generic-submit-cmd=false", "--jobs=1")
    assert as_a_module(fresh, "inner/tables/ap.csv", *no_cluster).returncode == 0
    assert (fresh.folder / "inner/tables/ap.csv").read_text() == finished.table()


def test_the_steps_in_a_conda_environment(fresh, finished):
    if not shutil.which("conda"):
        pytest.skip("needs conda, to build envs/mtmkl.yaml")
    fresh.out_name = "out"
    fresh.run("all", "--sdm", "conda", cores=2)
    assert "snakemake" not in json.loads((fresh.out / "provenance.json").read_text())["versions"]
    ours, theirs = (read_csv(run.out / "tables/ap.csv") for run in (finished, fresh))
    np.testing.assert_allclose(theirs["ap"], ours["ap"], atol=0.02)  # another BLAS


def installed(source, folder):
    """The mtmkl command of a new environment, which borrows only our dependencies."""
    venv.create(folder)
    python = folder / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    subprocess.run([*pip, "install", "--quiet", "--no-deps", source], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    where = subprocess.check_output([python, "-I", "-c", "import mtmkl; print(mtmkl.__file__)"])
    assert where.decode().startswith(str(packages))
    return [folder / "bin" / "mtmkl"]


@pytest.fixture
def environment():
    return {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}


def test_a_wheel_makes_both_reports_and_knows_each_result_by_name(project, tmp_path, environment):
    build = ["pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path, WORKFLOW_ROOT]
    subprocess.run([sys.executable, "-m", *build], check=True)
    program = installed(next(tmp_path.glob("*.whl")), tmp_path / "an environment")
    project.run("all", program=program, env=environment)
    assert all((project.out / name).is_file() for name in ("report.html", "model.h5"))

    project.run("--report", "all.html", program=program, env=environment)
    assert "mean_ap" in (project.out / "all.html").read_text()
    results = [path.relative_to(project.out) for path in project.out.glob("[tf]*s/*")]
    assert Path("tables/weights.csv") in results
    assert not project.run(*results, "findings.json", "model.h5", program=program, env=environment)


def test_an_install_from_git_goes_on_with_a_run(project, finished, tmp_path, environment):
    if not (WORKFLOW_ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    program = installed(f"git+{WORKFLOW_ROOT.as_uri()}", tmp_path / "environment")
    (project.out / "tables/ap.csv").unlink()
    assert project.run(program=program, env=environment)["publish"] == 1
    assert project.table() == finished.table()
