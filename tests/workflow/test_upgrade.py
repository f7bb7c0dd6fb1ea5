"""An output folder of either release runs again, with its costly work kept."""

import io
import json
import os
import subprocess
import tarfile

import pytest
from runs import MTMKL, TINY

from mtmkl.launch import WORKFLOW_ROOT

PARTS = ("src", "workflow", "envs", "Snakefile", "config.yaml")
COSTLY = ("vocabularies", "features", "distances", "landmarks", "landmark_distances")


@pytest.fixture(scope="module")
def environment_of(tmp_path_factory):
    """One that runs this release."""

    def unpacked(release):
        folder = tmp_path_factory.getbasetemp() / release
        command = ["git", "-C", WORKFLOW_ROOT, "archive", release, *PARTS]
        archive = subprocess.run(command, capture_output=True)
        if archive.returncode:
            pytest.skip("needs a git checkout with the release in its history")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        return os.environ | {"PYTHONPATH": str(folder / "src")}

    return unpacked


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "more"), [("d3f6eb6", {}), ("16288ed", {}), ("16288ed", {"landmarks": 100})]
)
def test_the_data_features_and_distances_are_kept(release, more, environment_of, tmp_path):
    (tmp_path / "settings.json").write_text(json.dumps(TINY | {"demo": {"images": 160}} | more))
    command = [*MTMKL, "run", "--preset=demo", "--cores=1", "--"]
    out = tmp_path / "results/demo"

    def run(*arguments, env=None):
        words = [*command, *arguments, "--configfile=settings.json"]
        subprocess.run(words, cwd=tmp_path, env=env, check=True)
        files = [file for name in COSTLY for file in out.glob(f"work/{name}/**/*.h5")]
        return {file: file.stat().st_mtime_ns for file in [*files, *out.glob("data/**/*.jpg")]}

    released = run("tables/ap.csv", "provenance.json", env=environment_of(release))
    assert len(released) == 160 + 4
    fitted = (out / "work/fits").rglob("*.h5")
    last_fit = max((file.stat().st_mtime for file in fitted), default=0)
    for _ in range(2):
        assert run("tables/ap.csv", "provenance.json") == released
    assert (out / "work/fits/1/all.h5").stat().st_mtime > last_fit
    assert json.loads((out / "provenance.json").read_text())["versions"]["mtmkl"] != "0.1.0"
    changed = run("kernels", "--config", "features={step: 5}").items() - released.items()
    assert len(changed) == 4
