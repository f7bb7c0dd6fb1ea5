"""What a run on images gives: its labels, its model's two paths, and its refusals."""

import json
import shutil
import subprocess

import h5py
import numpy as np
import pytest
from runs import MTMKL
from saved_models import from_the_workflows_own_kernels

import mtmkl
from mtmkl.io.records import Labels
from mtmkl.steps.check import load_data
from mtmkl.tables.csv_files import read_csv

pytestmark = pytest.mark.filterwarnings("ignore:.* among the training samples")


@pytest.fixture(scope="module")
def run(finished, tmp_path_factory):
    project = finished.copy(tmp_path_factory.mktemp("with a model"))
    project.run("model.h5", model={"method": "M_2mkl"})
    return project


@pytest.mark.parametrize(("difficult", "label"), [("ignore", 0), ("positive", 1), ("negative", -1)])
def test_difficult_objects_count_as_the_setting_says(fresh, difficult, label):
    listing = fresh.folder / "data/ImageSets/Main/ball_trainval.txt"
    first, *others = listing.read_text().splitlines()
    listing.write_text("\n".join([first.split()[0] + "  0", *others]))
    assert load_data(fresh.folder / "data", None, {}, False, difficult, 1).labels[0, 0] == label


def test_predict_gives_an_image_the_scores_of_the_workflows_own_kernels(run):
    scores = mtmkl.predict(run.out / "model.h5", run.folder / "data/JPEGImages", n_jobs=2)
    assert list(scores.columns) == Labels.load(run.out / "work/labels.h5").classes
    np.testing.assert_allclose(scores, from_the_workflows_own_kernels(run.out), atol=1e-3)


def test_one_bad_image_loses_no_other(run, tmp_path):
    images = sorted((run.folder / "data/JPEGImages").iterdir())[:2]
    (tmp_path / "new").mkdir()
    for image, name in zip(images, ("=a.jpg", "c.jpg"), strict=True):
        shutil.copy(image, tmp_path / "new" / name)
    (tmp_path / "new/b.jpg").write_bytes(images[0].read_bytes()[:900])
    model, flags = run.out / "model.h5", ["--probabilities", "--tags", "--out", "../a.csv"]
    command = [*MTMKL, "predict", model, ".", *flags]
    result = subprocess.run(
        command, cwd=tmp_path / "new", capture_output=True, text=True, check=True
    )
    assert "b.jpg" in result.stderr
    assert (tmp_path / "a.csv").read_text().splitlines()[1].startswith("'=a.jpg,")
    table = read_csv(tmp_path / "a.csv").set_index("image")
    assert table.loc["b.jpg"].isna().all()
    expected = mtmkl.predict(model, images, probabilities=True)
    np.testing.assert_allclose(table.drop(index="b.jpg", columns="tags"), expected, atol=1e-5)
    likely = expected.columns[expected.iloc[0] > 0.5]
    assert table["tags"].fillna("").iloc[0] == "; ".join(likely)


@pytest.mark.parametrize(
    ("damage", "message"),
    [("truncated", "is damaged"), ("one byte", "is damaged"), ("newer", "has format version 99")],
)
def test_a_bad_model_is_refused_by_name(run, tmp_path, damage, message):
    model = shutil.copy(run.out / "model.h5", tmp_path / "mine.h5")
    with h5py.File(model, "r+") as file:
        file.attrs["format_version"] = 99 if damage == "newer" else 3
        largest = max(file["trained"].values(), key=lambda array: array.size)
        inside_it = largest.id.get_chunk_info(0).byte_offset + 3
    content = bytearray(model.read_bytes())
    content[inside_it] ^= damage == "one byte"
    model.write_bytes(content[:5000] if damage == "truncated" else content)
    with pytest.raises(mtmkl.InputError, match=f"mine.h5 {message}"):
        mtmkl.predict(model, run.folder / "data/JPEGImages")


@pytest.mark.slow
def test_unreadable_images_stop_a_run_before_the_long_work(fresh):
    images = sorted((fresh.folder / "data/JPEGImages").iterdir())
    images[3].write_bytes(images[3].read_bytes()[:900])
    images[70].write_bytes(b"")
    result = fresh.attempt()
    assert result.returncode != 0
    assert images[3].name in result.stderr
    assert images[70].name in result.stderr
    assert "Traceback" not in result.stderr
    assert not (fresh.out / "work/vocabularies").exists()

    command = [*MTMKL, "check", "data", "--json", "--skip-unreadable"]
    summary = json.loads(subprocess.check_output(command, cwd=fresh.folder))
    assert (len(summary["labels"]), len(summary["skipped"])) == (158, 2)
    assert summary["estimate"]["memory_gb"] > 0
