"""The extended preset, runs that start from another's work, and the models that they save."""

import subprocess
import sys

import numpy as np
import pytest
from label_files import PLANTED_RELATIONS
from saved_models import from_the_workflows_own_kernels

import mtmkl
from mtmkl.io.records import Labels
from mtmkl.launch import WORKFLOW_ROOT
from mtmkl.launch.config import load_config
from mtmkl.launch.lock import locked
from mtmkl.launch.reuse import start_from
from mtmkl.tables.csv_files import read_csv

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.* among the training samples")]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_extended_run_reuses_an_earlier_one_and_leaves_it_alone(project, finished):
    project.run("check")  # the data has moved
    project.run()
    earlier, before = project.out, contents(project.out)
    project.out_name = "extended"
    preset = load_config({"preset": "voc-extended"})
    results = preset["results"] | {"resamples": 100, "output_scales": [0.3, 1]}
    settings = {"methods": ["B_ave", "M_2mkl", "B_tuned", "M_tuned", "M_tuned_shuffled", "chains"]}
    settings |= {"results": results, "reuse": str(earlier)}
    ran = project.run("all", cores=2, model={"method": "M_tuned"}, **settings)
    assert contents(earlier) == before
    assert project.table().startswith(finished.table())
    logs = "logs/describe_images"
    assert [*contents(project.out / logs).values()] == [*contents(earlier / logs).values()]
    assert ran["check_relations"] == ran["sweep_scales"] == 1

    table = read_csv(project.out / "tables/method_comparison.csv").set_index("method")
    means = read_csv(project.out / "tables/ap.csv").groupby("method")["ap"].mean()
    np.testing.assert_allclose(table["ap"], means[table.index])
    assert ((table["ap_low"] < table["ap"]) & (table["ap"] < table["ap_high"])).all()
    assert table.loc["M_tuned", "seconds"] > 0
    tests = read_csv(project.out / "tables/class_tests.csv")
    assert tests["gain"].mean() == pytest.approx(means["M_tuned"] - means["B_tuned"])
    assert (tests["p_bootstrap_holm"] >= tests["p_bootstrap"]).all()
    graph = read_csv(project.out / "figures/relation_graph.csv")
    page = (project.out / "report.html").read_text()
    assert page.count('class="doubtful') == (~graph["reliable"]).sum() > 0

    labels = Labels.load(project.out / "work/labels.h5").labels
    for method in ("M_tuned", "B_tuned"):
        project.run("model", model={"method": method}, **settings)
        scores = mtmkl.predict(project.out / "model.h5", project.folder / "data/JPEGImages")
        expected = from_the_workflows_own_kernels(project.out)
        np.testing.assert_allclose(scores, expected, atol=2e-3)
        assert min(map(mtmkl.evaluation.average_precision, labels.T, scores.to_numpy().T)) > 0.4


def test_the_demo_reproduces_and_its_planted_relations_come_out_with_their_signs(tmp_path):
    command = [sys.executable, "tools/reproduce.py", "demo", "--cores=2", f"--out={tmp_path}"]
    subprocess.run(command, cwd=WORKFLOW_ROOT, check=True)
    checks = read_csv(tmp_path / "tables/relation_checks.csv").set_index(["source", "target"])
    signs = {"appear_together": 1, "look_alike": 1, "exclude_each_other": -1}
    for kind, pair in PLANTED_RELATIONS.items():
        both_ways = checks.loc[[pair, pair[::-1]]]
        assert (np.sign(both_ways["effect"]) == signs[kind]).all()
        checks = checks.drop(both_ways.index)
        assert both_ways["weight"].max() > 1.5 * checks["weight"].median()
    assert checks["reliable"].sum() <= 1  # of the 14 that were not planted


def test_reused_features_are_redone_if_their_settings_differ(project):
    earlier, before = project.out, contents(project.out / "work")
    project.out_name = "other"
    project.run("kernels", reuse=str(earlier), features={"step": 5})
    assert contents(earlier / "work") == before
    store = "work/distances/sift_grey_40_1x1.h5"
    assert (project.out / store).read_bytes() != (earlier / store).read_bytes()


def test_a_folder_with_work_of_its_own_takes_none(project, tmp_path):
    (tmp_path / "begun/work").mkdir(parents=True)
    assert not start_from(project.out, tmp_path / "begun")
    assert not start_from(tmp_path / "no run", tmp_path / "new")
    with locked(project.out):
        assert "Another run is working" in project.attempt(Cs=[1]).stderr


def test_a_pretrained_model_goes_from_images_to_predictions(fresh, tiny_network):
    features = {"colour_sets": [], "pretrained": [tiny_network.name]}
    fresh.run("model", methods=["B_ave"], features=features)
    images = fresh.folder / "data/JPEGImages"
    scores = mtmkl.predict(fresh.out / "model.h5", images)
    np.testing.assert_allclose(scores, from_the_workflows_own_kernels(fresh.out), atol=2e-3)
