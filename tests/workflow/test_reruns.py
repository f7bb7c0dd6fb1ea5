"""A change reruns what depends on it, and nothing else."""

import os
import shutil

import pytest

from mtmkl.launch import WORKFLOW_ROOT

FEATURES = {"learn_vocabulary", "describe_images", "compute_distances"}
CHECKS = {"check_data", "plan_run"}
TABLES = {"tabulate", "publish"}
FITS = {"score_stage1", "fit_stage2", *TABLES}


def test_a_second_run_does_nothing_even_in_a_moved_folder(project, finished, tmp_path):
    assert set(project.run()) <= CHECKS  # the data has moved as well
    project.out_name = project.out.rename(tmp_path / "moved").name
    assert not project.run()
    assert project.table() == finished.table()


@pytest.mark.slow
def test_more_splits_recompute_no_old_one(project, finished):
    ran = project.run(splits=2)
    assert (ran["draw_split"], ran["score_stage1"], ran["fit_stage2"]) == (1, 1, 1)
    assert not FEATURES & set(ran)
    assert project.table().startswith(finished.table())
    assert project.table() != finished.table()


@pytest.mark.slow
def test_a_solver_setting_reruns_only_the_fits(project):
    assert set(project.run(Cs=[1])) - CHECKS == FITS


@pytest.mark.slow
def test_another_second_stage_reads_the_stored_first(project):
    changes = {"methods": ["B_ave", "M_2mkl", "M_ave"], "output_kernel": {"width": 2}}
    assert set(project.run(**changes)) - CHECKS == FITS - {"score_stage1"}


@pytest.mark.slow
def test_an_edit_of_the_code_reruns_the_fits_and_no_feature(project, tmp_path):
    clone = tmp_path / "clone"
    for name in ("src", "workflow", "envs"):  # with the compiled loops
        shutil.copytree(WORKFLOW_ROOT / name, clone / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(WORKFLOW_ROOT / name, clone)
    for name in ("io/records.py", "methods/fitting.py", "steps/features.py"):
        with (clone / "src/mtmkl" / name).open("a") as code:
            code.write("EDITED = True\n")
    ran = project.run(env=os.environ | {"PYTHONPATH": str(clone / "src")})
    assert set(ran) - CHECKS - {"group_near_duplicates", "draw_split"} == FITS


@pytest.mark.slow
def test_another_colour_set_leaves_the_first_alone(project):
    ran = project.run("kernels", features={"colour_sets": ["grey", "rgb"]})
    assert [ran[step] for step in sorted(FEATURES)] == [2, 1, 1]


@pytest.mark.slow
def test_a_setting_of_the_results_refits_nothing(project):
    assert set(project.run(results={"relations": 3})) - CHECKS == TABLES


@pytest.mark.slow
def test_a_corrected_label_recomputes_no_feature(project, finished):
    listing = project.folder / "data/ImageSets/Main/ball_trainval.txt"
    listing.write_text(listing.read_text().replace("-1", " 1", 10))
    ran = project.run()
    assert ran["fit_stage2"] == 1
    assert not FEATURES & set(ran)
    assert project.table() != finished.table()


@pytest.mark.slow
@pytest.mark.parametrize("change", ["replaced", "added"])
def test_a_changed_image_is_noticed(project, change):
    project.run("check")
    images = project.folder / "data/JPEGImages"
    first, second, *_ = sorted(images.iterdir())
    if change == "replaced":
        shutil.copy2(second, first)
    else:
        shutil.copy2(second, images / "new.jpg")
        for listing in (project.folder / "data/ImageSets/Main").iterdir():
            line = "new\n" if listing.name == "trainval.txt" else "new -1\n"
            listing.write_text(listing.read_text() + line)
    assert set(project.run("kernels")) >= FEATURES


@pytest.mark.slow
def test_the_tables_do_not_depend_on_cores_or_on_images_per_job(fresh, finished):
    fresh.run(cores=2, features={"images_per_job": 70})
    assert fresh.table() == finished.table()


def test_a_dry_run_writes_nothing_even_with_work_to_reuse(fresh, finished):
    assert not fresh.run("all", "--dry-run", reuse=str(finished.out))
    assert [path.name for path in fresh.out.iterdir()] == [".snakemake"]
