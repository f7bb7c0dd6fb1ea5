"""The papers' pipeline can be seen before it runs, and its stages can be taken with h5py alone."""

import json
import re
import subprocess
import sys

import h5py
import networkx as nx
import numpy as np
import pytest
from sklearn.metrics.pairwise import chi2_kernel
from sklearn.preprocessing import KernelCenterer
from sklearn.svm import SVC

from mtmkl.io.records import Split
from mtmkl.launch import WORKFLOW_ROOT

FEATURES = ["obtain_data", "check_data", "learn_vocabulary", "describe_images", "compute_distances"]


def snakemake(*arguments, preset, out):
    command = [sys.executable, "-m", "snakemake", *arguments]
    command += ["--config", f"preset={preset}", f"out={out}"]
    return subprocess.run(command, cwd=WORKFLOW_ROOT, capture_output=True, text=True, check=True)


@pytest.mark.parametrize(
    ("preset", "stages"), [("voc", ["score_stage1", "fit_stage2"]), ("caltech", ["fit_stage2"])]
)
def test_the_rule_graph_has_every_stage_before_there_is_data(preset, stages, tmp_path):
    dot = snakemake("--rulegraph", preset=preset, out=tmp_path).stdout
    name = dict(re.findall(r'(\d+)\[label = "(\w+)"', dot))
    graph = nx.DiGraph((name[a], name[b]) for a, b in re.findall(r"(\d+) -> (\d+)", dot))
    assert nx.is_path(graph, [*FEATURES, *stages, "draw_figures", "publish_figure", "all"])
    assert "assess_model" in graph
    assert not nx.has_path(graph, "assess_model", "draw_figures")


def test_a_dry_run_counts_every_job_and_says_what_it_assumes(tmp_path):
    result = snakemake("--dry-run", "--quiet", "rules", preset="voc", out=tmp_path)
    jobs = dict(re.findall(r"^(\w+) +(\d+)$", result.stdout + result.stderr, re.MULTILINE))
    assert [jobs[rule] for rule in ("compute_distances", "score_stage1", "fit_stage2")] == [
        "15",
        "10",
        "10",
    ]
    assert "jobs for 7,054 images of 20 classes" in result.stderr


def test_the_target_stage1_stops_there(fresh):
    ran = fresh.run("stage1", stage1_C=2, features={"tilings": ["1x1"]})
    assert (ran["score_stage1"], ran["fit_stage2"]) == (1, 0)

    work = fresh.out / "work"
    with (
        h5py.File(work / "stage1/1.h5") as file,
        h5py.File(work / "features/sift_grey_40/0.h5") as shard,
    ):
        scores, y, part = file["scores"][:, 0], file["labels"][:, 0], file["part"].asstr()[:]
        counts = shard["1x1"][:]
        assert list(file["samples"]) == list(shard["samples"])
    histograms, train = counts / counts.sum(axis=1, keepdims=True), np.flatnonzero(part == "train")
    distances = -np.log(chi2_kernel(histograms, histograms[train]))
    kernel = np.exp(-distances / distances[train][np.triu_indices(len(train), 1)].mean())
    kernel /= KernelCenterer().fit_transform(kernel[train]).diagonal().mean()

    def libsvm(rows, known):
        svm = SVC(kernel="precomputed", C=2, tol=1e-6).fit(
            kernel[train[known]][:, known], y[train[known]]
        )
        return svm.decision_function(kernel[rows][:, known])

    folds, others = Split.load(work / "splits/1.h5").folds, part != "train"
    np.testing.assert_allclose(scores[others], libsvm(others, folds >= 0), atol=0.05)
    for fold in range(3):
        held_out = train[folds == fold]
        np.testing.assert_allclose(scores[held_out], libsvm(held_out, folds != fold), atol=0.05)


def test_each_file_names_its_samples_and_settings(finished):
    work = finished.out / "work"
    with h5py.File(work / "labels.h5") as labels:
        samples, classes = (labels[key].asstr()[:].tolist() for key in ("samples", "classes"))
    assert samples[0].endswith(".jpg") and classes[0] == "ball"
    for path in work.rglob("*.h5"):
        with h5py.File(path) as file:
            if path.name not in ("labels.h5", "tables.h5"):
                assert json.loads(file.attrs["settings"]) and file.attrs["step"]
            named = file["samples"].asstr()[:].tolist()
            assert set(named) < set(samples) if "words" in file else named == samples
            if path.relative_to(work).parts[0] in ("stage1", "fits", "splits"):
                assert file["classes"].asstr()[:].tolist() == classes
    with h5py.File(work / "fits/1/all.h5") as fits:
        assert fits["M_2mkl/scores"].shape == fits["B_ave/scores"].shape == (160, 8)


def test_the_manuals_second_stage_runs_on_the_stored_scores(
    finished, tmp_path, monkeypatch, capsys
):
    manual = (WORKFLOW_ROOT / "docs/workflow.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", manual, flags=re.DOTALL)
    assert len([line for line in example.splitlines() if line]) <= 10
    (tmp_path / "results").mkdir()
    (tmp_path / "results/demo").symlink_to(finished.out)
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    with h5py.File(finished.out / "work/stage1/1.h5") as file:
        assert [line[0] for line in lines] == file["classes"].asstr()[:].tolist()
        chance = (file["labels"][:] == 1).mean()
    assert np.array([line[1:] for line in lines], float).mean(axis=0).min() > chance + 0.1
