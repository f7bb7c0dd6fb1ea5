"""An output folder of release d3f6eb6 runs again, with its costly work kept."""

import io
import json
import os
import subprocess
import tarfile

import pytest
from runs import MTMKL, TINY

from mtmkl.launch import WORKFLOW_ROOT

RELEASE = "d3f6eb6"
PARTS = ("src", "workflow", "envs", "Snakefile", "config.yaml")
COSTLY = ("data/JPEGImages", "work/vocabularies", "work/features", "work/distances")


@pytest.fixture
def release(tmp_path):
    """An environment that runs it."""
    command = ["git", "-C", WORKFLOW_ROOT, "archive", RELEASE, *PARTS]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        pytest.skip("needs a git checkout with the release in its history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path / "release", filter="data")
    return os.environ | {"PYTHONPATH": str(tmp_path / "release/src")}


@pytest.mark.slow
def test_the_data_features_and_distances_of_the_release_are_kept(release, tmp_path):
    (tmp_path / "settings.json").write_text(json.dumps(TINY | {"demo": {"images": 160}}))
    command = [*MTMKL, "run", "--preset=demo", "--cores=1", "--"]

    def run(*targets, env=None):
        words = [*command, *targets, "--configfile=settings.json"]
        subprocess.run(words, cwd=tmp_path, env=env, check=True)
        files = (file for name in COSTLY for file in (out / name).rglob("*") if file.is_file())
        return {file: file.stat().st_mtime_ns for file in files}

    out = tmp_path / "results/demo"
    released = run("kernels", "provenance.json", env=release)
    assert len(released) == 160 + 4
    assert not (out / ".mtmkl-ledger").exists()
    assert run("tables/ap.csv", "provenance.json") == released
    assert "stable_splits" in (out / "provenance.json").read_text()
