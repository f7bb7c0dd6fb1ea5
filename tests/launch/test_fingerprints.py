import os

import pytest

from mtmkl.datasets.marks import OUTPUT_MARK
from mtmkl.launch import fingerprints
from mtmkl.launch.config import load_config
from mtmkl.launch.ledger import Ledger
from mtmkl.launch.source import watched_paths


@pytest.mark.parametrize(
    ("edited", "rerun"),
    [
        ("methods/fitting.py", ["fit.fit_stage2", "results.draw"]),
        ("features/sift.py", ["fit.fit_stage2", "results.draw"]),
        ("report/figures/style.py", ["results.draw"]),
        ("report/templates/page.html", ["results.draw"]),
    ],
)
def test_which_steps_an_edit_reruns(edited, rerun, tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprints, "PACKAGE", tmp_path)
    uncached = fingerprints._source_fingerprint.__wrapped__
    monkeypatch.setattr(fingerprints, "_source_fingerprint", uncached)
    steps, versions = ["features.describe_images", "fit.fit_stage2", "results.draw"], []
    (tmp_path / edited).parent.mkdir(parents=True)
    for text in ("1", "2"):
        (tmp_path / edited).write_text(text)
        versions.append({step: fingerprints.step_command(step) for step in steps})
    assert [step for step in steps if versions[0][step] != versions[1][step]] == rerun


def test_files_count_but_those_of_a_run_among_them_do_not(tmp_path):
    (tmp_path / "a.jpg").write_text("one")
    (tmp_path / "loop").symlink_to(tmp_path)
    before = fingerprints.files_fingerprint([str(tmp_path)])
    (tmp_path / "out").mkdir()
    for name in (OUTPUT_MARK, "report.html"):
        (tmp_path / "out" / name).touch()
    Ledger(tmp_path / "out").enter("report.html", "a digest", {})
    assert fingerprints.files_fingerprint([str(tmp_path)]) == before
    os.utime(tmp_path / "a.jpg", (0, 0))
    changed = fingerprints.files_fingerprint([str(tmp_path)])
    (tmp_path / "out/b.jpg").touch()  # a label file may name it
    assert len({before, changed, fingerprints.files_fingerprint([str(tmp_path)])}) == 3


@pytest.mark.parametrize(
    ("given", "beside"), [({"data": "a.arff"}, "a.xml"), ({"labels": "classes.txt"}, "1.txt")]
)
def test_files_that_a_reader_finds_beside_the_given_one_count(given, beside, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = load_config(given)
    before = fingerprints.files_fingerprint(watched_paths(config))
    (tmp_path / beside).touch()
    assert fingerprints.files_fingerprint(watched_paths(config)) != before
