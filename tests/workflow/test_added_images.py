"""An image is described once for each vocabulary."""

import shutil

import h5py
import numpy as np
import pytest
from PIL import Image, ImageOps
from runs import Project

from mtmkl.features.extractor import Extractor, Feature
from mtmkl.kernels.distances import distances
from mtmkl.steps.features import KEPT_VOCABULARY, Vocabulary

STORE, WORDS = "work/distances/sift_grey_40_1x1.h5", "work/vocabularies/sift_grey_40.h5"


def add_images(project, count):
    """Their names sort among the others."""
    for old in sorted((project.folder / "data/JPEGImages").iterdir())[::7][:count]:
        ImageOps.flip(Image.open(old)).save(new := old.with_stem(f"{old.stem}b"))
        for listing in (project.folder / "data/ImageSets/Main").iterdir():
            line = new.stem if listing.name == "trainval.txt" else f"{new.stem} -1"
            listing.write_text(f"{listing.read_text()}{line}\n")


def matrix(project):
    with h5py.File(project.out / STORE) as store:
        return store["matrix"][:]


def test_only_added_images_are_described_and_the_user_is_told(project, finished):
    add_images(project, 5)
    result = project.attempt("kernels")
    assert KEPT_VOCABULARY in result.stderr
    logs = project.out / "logs"
    assert "5 new images of 165" in (logs / "describe_images/sift_grey_40-0.log").read_text()
    assert "5 new rows of 165" in (logs / "compute_distances/sift_grey_40_1x1.log").read_text()
    assert not list(project.out.rglob(".earlier"))

    words = Vocabulary.load(finished.out / WORDS).words
    extract = Extractor(Feature("grey", 320, ["1x1"], 6, [4, 8]), words)
    with h5py.File(project.out / STORE) as store:
        images = [
            Image.open(project.folder / "data/JPEGImages" / name)
            for name in store["samples"].asstr()
        ]
    counts = np.array([extract(np.asarray(image))[0] for image in images])
    np.testing.assert_array_equal(matrix(project), distances("chi2", counts))


@pytest.mark.slow
def test_the_report_says_so_until_the_vocabulary_is_learnt_again(project, tmp_path_factory):
    add_images(project, 5)
    project.run("all")
    assert "vocabulary was kept" in (project.out / "report.html").read_text()
    again = {"features": {"vocabulary": {"keep": False}}}
    project.run("all", **again)
    assert "vocabulary was kept" not in (project.out / "report.html").read_text()

    afresh = Project(tmp_path_factory.mktemp("afresh"))
    shutil.copytree(project.folder / "data", afresh.folder / "data")
    afresh.run()
    np.testing.assert_array_equal(matrix(project), matrix(afresh))
    assert project.table() == afresh.table()


@pytest.mark.slow
def test_a_replaced_image_leaves_no_trace_in_the_vocabulary(project):
    before = Vocabulary.load(project.out / WORDS)
    image = project.folder / "data/JPEGImages" / before.samples[0]
    ImageOps.flip(Image.open(image)).save(image)
    project.run("kernels")
    after = Vocabulary.load(project.out / WORDS)
    assert not after.is_kept and not np.array_equal(after.words, before.words)
