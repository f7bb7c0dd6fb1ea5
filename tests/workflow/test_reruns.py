"""A change reruns what depends on it, and nothing else."""

import shutil

import pytest

FEATURES = {"learn_vocabulary", "describe_images", "compute_distances"}
CHECKS = {"check_data", "plan_run"}


def test_a_second_run_does_nothing_even_in_a_moved_folder(finished, tmp_path):
    project = finished.copy(tmp_path)
    assert set(project.run()) <= CHECKS  # the data has moved as well
    project.out_name = project.out.rename(tmp_path / "moved").name
    assert not project.run()
    assert project.table() == finished.table()


def test_more_splits_recompute_no_old_one(project, finished):
    ran = project.run(splits=2)
    assert (ran["draw_split"], ran["score_stage_one"], ran["fit_method"]) == (1, 1, 2)
    assert not FEATURES & set(ran)
    assert project.table().startswith(finished.table())
    assert project.table() != finished.table()


@pytest.mark.slow
def test_a_solver_setting_reruns_only_the_fits(project):
    ran = project.run(Cs=[1])
    assert set(ran) - CHECKS == {"fit_method", "score_stage_one", "tabulate_ap"}


@pytest.mark.slow
def test_a_job_that_failed_under_new_settings_is_not_forgotten(project):
    project.run("model")
    assert project.attempt("model", model={"method": "M_9mkl"}).returncode != 0
    assert set(project.run("model", model={"method": "B_ave"})) >= {"refit", "export_model"}


@pytest.mark.slow
def test_another_colour_set_leaves_the_first_alone(project):
    ran = project.run("kernels", features={"colour_sets": ["grey", "rgb"]})
    assert [ran[step] for step in sorted(FEATURES)] == [2, 1, 1]


@pytest.mark.slow
def test_a_figure_setting_redraws_only_that_figure(project):
    targets = ("figures/beta.pdf", "figures/relation_graph.pdf")
    project.run(*targets)
    times = {name: (project.out / name).stat().st_mtime_ns for name in targets}
    ran = project.run(*targets, results={"relations": 3})
    redrawn = [name for name in targets if (project.out / name).stat().st_mtime_ns != times[name]]
    assert redrawn == ["figures/relation_graph.pdf"]
    assert ran.total() == 2  # its table, and the drawing


@pytest.mark.slow
def test_a_corrected_label_recomputes_no_feature(project, finished):
    listing = project.folder / "data/ImageSets/Main/ball_trainval.txt"
    listing.write_text(listing.read_text().replace("-1", " 1", 10))
    ran = project.run()
    assert ran["fit_method"] == 2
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


def test_a_dry_run_of_unchecked_data_runs_nothing(fresh):
    assert not fresh.run("all", "--dry-run")
