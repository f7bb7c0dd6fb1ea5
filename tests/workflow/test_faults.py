"""After a fault and its cure, the tables are those of an undisturbed run."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from runs import MTMKL

from mtmkl.launch.metadata import FINISHED, UNFINISHED, read_metadata

pytestmark = pytest.mark.slow

STAGES = [
    "check_data.log",
    "describe_images/sift_grey_40-0.log",
    "compute_distances/sift_grey_40_2x2.log",
    "score_stage1/1.log",
    "fit_stage2/1-all.log",
    "tabulate_scores.log",
]


@contextmanager
def running_until(project, log):
    """A run that is stopped in its tracks once a job has opened this log, and killed at the end."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    run = subprocess.Popen(project.command(), cwd=project.folder, start_new_session=True, **quiet)
    try:
        while not (project.out / "logs" / log).exists():
            assert run.poll() is None, f"the run ended before {log}"
            time.sleep(0.01)
        os.killpg(run.pid, signal.SIGSTOP)
        yield run
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        run.wait()


def finished_files(project):
    """When each feature, store and fit was made."""
    unfinished = {record.output for record in read_metadata(project.out / UNFINISHED)}
    made = read_metadata(project.out / FINISHED)
    return {
        record.output: record.facts["endtime"]
        for record in made
        if record.output.count("/") > 1 and record.output not in unfinished
    }


def test_a_kill_in_every_stage_loses_no_finished_work(fresh, finished):
    done = {}
    for log in STAGES:
        with running_until(fresh, log):
            done = finished_files(fresh) | done
    (fresh.out / "work/fits/.partial-01234567-all.h5").write_text("half a file")
    fresh.run()
    assert "work/fits/1/all.h5" in done
    assert done.items() <= finished_files(fresh).items()
    assert fresh.table() == finished.table()
    assert not list(fresh.out.rglob(".partial-*"))


def test_a_second_run_is_refused_while_the_first_is_alive(fresh, finished):
    with running_until(fresh, STAGES[1]) as first:
        second = fresh.attempt()
        os.killpg(first.pid, signal.SIGCONT)
        assert first.wait() == 0
    assert second.returncode != 0
    assert "Another run is working" in second.stderr
    assert fresh.table() == finished.table()


def test_a_job_that_outlives_its_run_ends_when_the_next_one_starts(tmp_path):
    start = "from pathlib import Path; from mtmkl.launch.lock import *; "
    take_over = [sys.executable, "-c", start + "take_over(Path())"]
    job = start + "exit_when_taken_over(Path('logs/a')); print(flush=True); time.sleep(20)"
    subprocess.run(take_over, cwd=tmp_path, check=True)
    with subprocess.Popen(
        [sys.executable, "-c", job], cwd=tmp_path, stdout=subprocess.PIPE
    ) as orphan:
        orphan.stdout.readline()
        subprocess.run(take_over, cwd=tmp_path, check=True)
        assert orphan.wait() == 1


def test_a_damaged_file_is_named_with_its_cure(project, finished):
    store = project.out / "work/distances/sift_grey_40_1x1.h5"
    whole = store.read_bytes()
    for damaged in (whole[:20_000], whole[:20_000] + b"\1" * 40_000 + whole[60_000:]):
        store.write_bytes(damaged)
        result = project.attempt()
        assert result.returncode != 0
        assert "sift_grey_40_1x1.h5 is damaged" in result.stderr
        assert "Delete it and run the same command again" in result.stderr
    (project.out / "work/plan.json").write_text("{")
    assert project.attempt().stderr.startswith("Error: work/plan.json is damaged. Delete it")
    for file in (store, project.out / "work/plan.json"):
        file.unlink()
    assert project.run()["compute_distances"] == 1
    assert project.table() == finished.table()


def test_deleted_intermediate_files_are_rebuilt(project, finished):
    for name in ("work/fits/1/all.h5", "work/images.json", "work/plan.json"):
        (project.out / name).unlink()
    ran = project.run()
    assert (ran["describe_images"], ran["fit_stage2"]) == (0, 1)
    assert project.table() == finished.table()


def test_a_full_disk_is_named_with_its_cure_and_leaves_no_old_table_as_current(project, finished):
    stores, fewer_words = project.out / "work/distances", {"features": {"words": [30]}}
    # A small file system that only this one command sees.
    mount = 'mount -t tmpfs -o size=64k tmpfs "$0" && exec "$@"'
    small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, stores]
    if sys.platform != "linux" or subprocess.run([*small_disk, "true"]).returncode:
        pytest.skip("a private mount needs Linux user namespaces")
    result = project.attempt(program=[*small_disk, *MTMKL], **fewer_words)
    assert result.returncode != 0
    assert "Cannot write work/distances/sift_grey_30" in result.stderr
    assert "the disk is full. Free some space" in result.stderr
    ran = project.run(**fewer_words)
    assert (ran["describe_images"], ran["fit_stage2"]) == (0, 1)
    assert project.table() != finished.table()


def test_a_users_own_files_are_refused_by_name_and_kept(tmp_path):
    own = ["data/photo.jpg", "model.h5", "report.html", "tables/weights.csv", "logs/plan_run.log"]
    for name in own:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    command = [*MTMKL, "run", "--preset=demo", "--out=."]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode != 0
    assert result.stderr.startswith(f"Error: The run would replace {tmp_path}/data (and 4 more), ")
    assert all((tmp_path / name).read_text() == "mine" for name in own)


@pytest.mark.parametrize(("limit", "advice"), [("memory_gb", "max_items"), ("disk_gb", "fewer")])
def test_a_run_that_cannot_fit_is_refused_at_the_start(fresh, limit, advice):
    result = fresh.attempt(limits={limit: 0.0001})
    assert result.returncode != 0
    assert "needs about" in result.stderr
    assert advice in result.stderr
    assert not (fresh.out / "work/vocabularies").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_a_run_that_cannot_fit_under_a_memory_cap_is_refused_at_the_start(fresh):
    rng = np.random.default_rng(0)
    shutil.rmtree(fresh.folder / "data")
    (fresh.folder / "data").mkdir()
    np.savez(
        fresh.folder / "data/big.npz", X=rng.random((60_000, 2)), Y=rng.random((60_000, 2)) < 0.5
    )
    capped = ["sh", "-c", 'ulimit -v 4000000 && exec "$@"', "sh", *MTMKL]
    result = fresh.attempt(program=capped, limits={"disk_gb": 1e6}, landmarks=None)
    assert result.returncode != 0
    assert "the limit is 4.1 GB." in result.stderr
    assert not (fresh.out / "work/distances").exists()
