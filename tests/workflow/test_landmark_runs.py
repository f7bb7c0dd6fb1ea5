"""Runs on landmarks: of a table whose model is shared out among jobs, and of images."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import slurm
from runs import MTMKL, Project

import mtmkl
from mtmkl.io.model.file import ModelFile
from mtmkl.io.storage import read_json
from mtmkl.launch.config import load_config
from mtmkl.steps.experiment import open_experiment
from mtmkl.tables.csv_files import read_csv

pytestmark = pytest.mark.filterwarnings("ignore:.*the training samples")

SHARED_OUT = {
    "landmarks": 12,
    "methods": ["B_1mkl", "M_auto"],
    "input": {"label_columns": ["tag0:tag17"], "views": ["left=a:b", "right=c:d"]},
}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 4))
    tags = np.where(rng.random((600, 18)) < 0.2, np.nan, X @ rng.normal(size=(4, 18)) > 0)
    return pd.DataFrame(np.c_[X.round(3), tags], columns=[*"abcd", *map("tag{}".format, range(18))])


@pytest.fixture(scope="module")
def shared_out(table, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("table"), "out")
    (project.folder / "data").mkdir()
    table.to_csv(project.folder / "data" / "rows.csv", index=False)
    jobs = project.run("model", **SHARED_OUT)
    assert (jobs["sum_rows"], jobs["solve_classes"]) == (2, 2)
    return project


def test_the_jobs_give_the_model_of_a_single_fit(shared_out, table):
    work = shared_out.out / "work"
    kernels = list(read_json(work / "plan.json")["kernels"].items())
    config, model = load_config({"landmarks": 12}), shared_out.out / "model.h5"
    run = open_experiment(work / "labels.h5", work / "tables.h5", [], kernels, config)
    whole = run.refit(run.method(ModelFile(model).description["method"]), {})[0].score(run.views)
    np.testing.assert_allclose(mtmkl.predict(model, tables=table), whole, atol=1e-3)
    assert (np.sign(whole) == run.data.labels).sum() > 0.9 * np.count_nonzero(run.data.labels)


def test_another_device_redoes_only_the_fits_and_gives_the_same_model(shared_out, table, tmp_path):
    pytest.importorskip("torch", reason="needs the gpu extra")
    moved = Project(shared_out.copy(tmp_path).folder, "out")
    moved.run("model", **SHARED_OUT)
    jobs = moved.run("model", **SHARED_OUT, device="torch:cpu")
    assert set(jobs) == {"assess_model", "sum_rows", "solve_classes", "fit_model"}
    ours, theirs = (
        mtmkl.predict(own.out / "model.h5", tables=table) for own in (moved, shared_out)
    )
    np.testing.assert_allclose(ours, theirs, atol=0.02)
    assert not np.array_equal(ours, theirs)


@pytest.mark.slow
@pytest.mark.skipif(" " in sys.executable, reason="Snakemake does not quote the path of Python")
def test_slurm_shares_the_rows_and_the_classes(shared_out, table, tmp_path):
    if os.geteuid() != 0 or not all(map(shutil.which, slurm.PROGRAMS)):
        pytest.skip("starting Slurm needs root, and Debian's slurmctld, slurmd and slurm-client")
    project = Project(shared_out.copy(tmp_path).folder, "out")
    project.run("work/model/basis.h5", **SHARED_OUT)
    shutil.rmtree(project.out / "work/model/rows")
    shutil.rmtree(project.out / "work/model/classes")
    (project.out / "model.h5").unlink()
    with tempfile.TemporaryDirectory() as state:  # a socket's path must be short
        program = ["unshare", "--net", sys.executable, slurm.__file__, state, *MTMKL]
        flags = [
            *("--profile=slurm", "--slurm-init-seconds-before-status-checks=1"),
            *("--seconds-between-status-checks=1", "--default-resources"),
            *("slurm_account=lab", "slurm_partition=short"),
        ]
        ran = project.run("model", *flags, program=program, cores=None, **SHARED_OUT)
        jobs = Path(state, "jobs.txt").read_text().splitlines()
    assert (ran["sum_rows"], ran["solve_classes"], ran["fit_model"]) == (2, 2, 1)
    assert sum("JobState=COMPLETED" in job for job in jobs) == len(jobs) >= 5
    ours, local = (
        mtmkl.predict(run.out / "model.h5", tables=table) for run in (project, shared_out)
    )
    pd.testing.assert_frame_equal(ours, local)


@pytest.mark.slow
def test_images_reach_a_report_and_a_model_without_a_square_store(fresh):
    settings = {
        "landmarks": 100,
        "methods": ["B_ave", "M_1mkl", "M_2mkl", "M_tuned", "M_auto"],
        "features": {"images_per_job": 90, "pyramid_kernels": True},
    }
    assert fresh.run("all", **settings)["measure"] == 2
    assert not (fresh.out / "work/distances").exists()
    found = json.loads((fresh.out / "findings.json").read_text())
    assert (found["landmarks"], found["left_out"]) == (100, ["M_1mkl", "M_tuned"])
    assert found["beats_chance"]
    assert "exact kernels: M_1mkl, M_tuned" in (fresh.out / "report.html").read_text()
    assert set(read_csv(fresh.out / "tables/ap.csv")["method"]) == {"B_ave", "M_2mkl", "M_auto"}

    # The model measures images anew, and must agree with a fit on the stored distances.
    work, model = fresh.out / "work", ModelFile(fresh.out / "model.h5")
    assert len(model.trained.rows) == 100
    kernels = list(read_json(work / "plan.json")["kernels"].items())
    stores = sorted(work.glob("landmark_distances/*/*.h5"))
    run = open_experiment(work / "labels.h5", work / "tables.h5", stores, kernels, {})
    listing = read_json(work / "images.json")
    images = [Path(listing["root"], name) for name in listing["names"][80:100]]
    stored = model.trained.scorer.score([view[80:100] for view in run.views])
    np.testing.assert_allclose(mtmkl.predict(model.path, images), stored, atol=2e-3)
