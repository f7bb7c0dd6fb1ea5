"""What a run computes: no leakage, an independent replica, and the model's two paths."""

import dataclasses
import json
import shutil
import subprocess

import h5py
import numpy as np
import pytest
from runs import MTMKL, TINY
from sklearn.svm import SVC

import mtmkl
from mtmkl.kernels.output import output_kernel
from mtmkl.kernels.store import SplitKernel
from mtmkl.steps.check import load_data
from mtmkl.steps.fit import fit_method, score_stage_one
from mtmkl.steps.records import Fit, Labels, Split, StageOne
from mtmkl.steps.refit_record import Refit
from mtmkl.tables.csv_files import read_csv


@pytest.fixture(scope="module")
def work(finished):
    finished.run("model.h5", model={"method": "M_2mkl"})
    return finished.out / "work"


def stores(work):
    return sorted((work / "distances").iterdir())


def test_the_test_labels_change_no_model_no_C_and_no_score(work, tmp_path):
    data, split = Labels.load(work / "labels.h5"), work / "splits/1.h5"
    flipped = data.labels.copy()
    flipped[Split.load(split).test] *= -1
    dataclasses.replace(data, labels=flipped).save(tmp_path / "labels.h5")

    given = (tmp_path / "labels.h5", split, stores(work))
    search = {"Cs": TINY["Cs"], "tol": 1e-3, "ap": "voc2009", "kernel": {}}
    fit_method(*given, None, tmp_path / "B_ave.h5", "B_ave", **search)
    score_stage_one(*given, tmp_path / "B_ave.h5", tmp_path / "stage1.h5", None, 1e-3, {}, {})
    fit_method(*given, tmp_path / "stage1.h5", tmp_path / "M_2mkl.h5", "M_2mkl", **search)
    for name in ("B_ave.h5", "M_2mkl.h5"):
        again, original = Fit.load(tmp_path / name), Fit.load(work / "fits/1" / name)
        for field in ("C", "validation_ap", "feature_weights", "scores"):
            np.testing.assert_allclose(getattr(again, field), getattr(original, field), atol=1e-5)


@pytest.mark.parametrize("method", ["B_ave", "M_ave"])
def test_the_average_kernel_methods_are_libsvm_on_the_mean(work, method, tmp_path):
    y, split = Labels.load(work / "labels.h5").labels, Split.load(work / "splits/1.h5")
    stage_one = work / "stage1/1.h5" if method == "M_ave" else None
    files = (work / "labels.h5", work / "splits/1.h5", stores(work), stage_one, tmp_path / "fit.h5")
    fit_method(*files, method, [2.0], 1e-6, "voc2009", {})
    features = [SplitKernel(store, split.train).against_training() for store in stores(work)]
    scores = StageOne.load(work / "stage1/1.h5").scores.T
    for target, ours in enumerate(Fit.load(tmp_path / "fit.h5").scores.T):
        others = np.delete(scores, target, axis=0) if stage_one else []
        mean = np.mean(
            [*features, *(np.exp(-(np.subtract.outer(s, s[split.train]) ** 2)) for s in others)],
            axis=0,
        )
        svm = SVC(kernel="precomputed", C=2.0, tol=1e-6).fit(
            mean[split.train], y[split.train, target]
        )
        np.testing.assert_allclose(ours, svm.decision_function(mean), atol=0.02)


def test_stage_one_scores_of_training_images_come_from_the_other_folds(work):
    y, split = Labels.load(work / "labels.h5").labels, Split.load(work / "splits/1.h5")
    baseline, scores = (
        Fit.load(work / "fits/1/B_ave.h5"),
        StageOne.load(work / "stage1/1.h5").scores,
    )
    np.testing.assert_allclose(scores[split.test], baseline.scores[split.test], atol=0.05)
    mean = np.mean([SplitKernel(store, split.train).train_block for store in stores(work)], axis=0)
    held_out = split.folds == 0
    svm = SVC(kernel="precomputed", C=baseline.C[0])
    svm.fit(mean[~held_out][:, ~held_out], y[split.train[~held_out], 0])
    expected = svm.decision_function(mean[held_out][:, ~held_out])
    np.testing.assert_allclose(scores[split.train[held_out], 0], expected, atol=0.05)


def test_standardised_stage_one_scores_are_the_raw_ones_in_other_units(work, tmp_path):
    train = Split.load(work / "splits/1.h5").train
    given = (work / "labels.h5", work / "splits/1.h5", stores(work), None, tmp_path / "scores.h5")
    scores = []
    for output in ({}, {"standardise": True, "width": 16}):
        score_stage_one(*given, 1.0, 1e-3, {}, output)
        scores.append(StageOne.load(tmp_path / "scores.h5").scores)
    np.testing.assert_allclose(scores[1], scores[0] / (4 * scores[0][train].std(axis=0)), atol=1e-4)


@pytest.mark.parametrize(("difficult", "label"), [("ignore", 0), ("positive", 1), ("negative", -1)])
def test_difficult_objects_count_as_the_setting_says(fresh, difficult, label):
    listing = fresh.folder / "data/ImageSets/Main/ball_trainval.txt"
    first, *others = listing.read_text().splitlines()
    listing.write_text("\n".join([first.split()[0] + "  0", *others]))
    assert load_data(fresh.folder / "data", None, {}, False, difficult, 1).labels[0, 0] == label


def test_predict_gives_an_image_the_scores_of_the_workflows_own_kernels(work, finished):
    fit = Refit.load(work / "refit_multilabel.h5")
    blocks = [SplitKernel(store, fit.rows).against_training() for store in stores(work)]
    first = np.mean(blocks, axis=0) @ fit.stage_one_coefficients.T + fit.stage_one_intercepts
    blocks += map(output_kernel, first.T, fit.stage_one_scores.T)
    expected = np.einsum("jin,cj,cn->ic", blocks, fit.weights, fit.coefficients) + fit.intercepts
    scores = mtmkl.predict(finished.out / "model.h5", finished.folder / "data/JPEGImages", n_jobs=2)
    assert list(scores.columns) == Labels.load(work / "labels.h5").classes
    np.testing.assert_allclose(scores, expected, atol=1e-3)


def test_one_bad_image_loses_no_other(work, finished, tmp_path):
    images = sorted((finished.folder / "data/JPEGImages").iterdir())[:2]
    (tmp_path / "new").mkdir()
    for image, name in zip(images, ("=a.jpg", "c.jpg"), strict=True):
        shutil.copy(image, tmp_path / "new" / name)
    (tmp_path / "new/b.jpg").write_bytes(images[0].read_bytes()[:900])
    model, flags = finished.out / "model.h5", ["--probabilities", "--tags", "--out", "../a.csv"]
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
def test_a_bad_model_is_refused_by_name(work, finished, tmp_path, damage, message):
    model = shutil.copy(finished.out / "model.h5", tmp_path / "mine.h5")
    with h5py.File(model, "r+") as file:
        file.attrs["format_version"] = 99 if damage == "newer" else 1
        inside_weights = file["arrays/weights"].id.get_chunk_info(0).byte_offset + 3
    content = bytearray(model.read_bytes())
    content[inside_weights] ^= damage == "one byte"
    model.write_bytes(content[:5000] if damage == "truncated" else content)
    with pytest.raises(mtmkl.InputError, match=f"mine.h5 {message}"):
        mtmkl.predict(model, finished.folder / "data/JPEGImages")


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
