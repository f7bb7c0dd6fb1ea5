"""Whose files an output folder holds, and which of them are current. Jobs are played by hand."""

import pytest

from mtmkl import InputError
from mtmkl.launch.config import load_config
from mtmkl.launch.fingerprints import files_fingerprint
from mtmkl.launch.folder import OutputFolder, check_place
from mtmkl.launch.ledger import Ledger


@pytest.fixture(autouse=True)
def out(tmp_path, monkeypatch):
    """Snakemake's working folder."""
    (tmp_path / "out/.snakemake/metadata").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "out")
    return tmp_path / "out"


def started():
    folder = OutputFolder(load_config({"out": "."}))
    folder.start("a command")
    return folder


def job(out, made, *sources, text="first"):
    with Ledger(out).recording(sources, [made]):
        (out / made).parent.mkdir(exist_ok=True)
        (out / made).write_text(text)


def whole_run(out):
    folder = started()
    job(out, "work/labels")
    job(out, "work/fit", "work/labels")
    for name in ("tables/a.csv", "tables/b.csv"):
        job(out, name, "work/fit")
    job(out, "report.html", "tables/a.csv", "tables/b.csv")
    return folder


def test_a_lost_source_changes_the_mark_of_its_readers_for_good(out):
    whole_run(out)
    (out / "work/fit").unlink()
    mark = started().redo_mark(["tables/a.csv"])
    assert mark != 0
    job(out, "work/fit", "work/labels")
    job(out, "tables/a.csv", "work/fit")
    assert [started().redo_mark([name]) for name in ("tables/a.csv", "work/fit")] == [mark, 0]


def test_a_result_that_the_user_replaced_is_refused_by_name(out):
    folder = whole_run(out)
    folder.check([], ["tables/a.csv", "report.html"])
    (out / "report.html").write_text("mine")
    with pytest.raises(InputError, match=r"replace \S*report\.html, which mtmkl did not write"):
        folder.check([], ["tables/a.csv", "report.html"])


def test_a_file_added_to_generated_data_is_refused_by_name(out):
    folder = started()
    with Ledger(out).recording([], ["data"]):
        (out / "data").mkdir()
        (out / "data/made.jpg").touch()
    folder.check([], ["data"])
    (out / "data/mine.jpg").touch()
    with pytest.raises(InputError, match=r"data/mine\.jpg"):
        folder.check([], ["data"])


def test_a_file_of_a_job_that_was_killed_is_still_ours(out):
    folder = started()
    with Ledger(out).recording([], ["model.h5"]):
        (out / "model.h5").touch()
        folder.check([], ["model.h5"])
    (out / ".snakemake/metadata").rmdir()
    with pytest.raises(InputError, match="could pass as current"):
        folder.check([], ["model.h5"])


@pytest.mark.parametrize(("labels", "left"), [("first", {"b.csv"}), ("other", set())])
def test_one_new_table_ends_the_results_of_other_data(out, labels, left):
    whole_run(out)
    (out / "tables/notes.txt").touch()
    folder = started()
    job(out, "work/labels", text=labels)
    folder.remove_leftovers({out / "work/labels"})
    assert (out / "report.html").exists()  # until a new result stands beside it
    job(out, "work/fit", "work/labels", text=labels)
    job(out, "tables/a.csv", "work/fit", text=labels)
    folder.remove_leftovers({out / "tables/a.csv"})
    assert {path.name for path in out.glob("tables/*")} == {"a.csv", "notes.txt", *left}
    assert (out / "report.html").exists() == bool(left)


def test_a_whole_run_leaves_only_its_own_results_and_the_users_files(out):
    whole_run(out)
    job(out, "tables/edited.csv")
    (out / "tables/edited.csv").write_text("with my remarks")
    folder = started()
    job(out, "report.html", "tables/a.csv")
    folder.remove_leftovers({out / "report.html", out / "tables/a.csv"})
    assert {path.name for path in out.glob("tables/*")} == {"a.csv", "edited.csv"}
    assert (out / "work/fit").exists()


@pytest.mark.parametrize("place", ["photos", "photos/cats"])
def test_the_data_and_its_classes_are_no_place_for_a_run(out, place):
    (out / "photos/cats").mkdir(parents=True)
    (out / "photos/cats/1.jpg").touch()
    check_place(load_config({"data": "photos", "out": "photos/results"}))
    with pytest.raises(InputError, match="holds your data"):
        check_place(load_config({"data": "photos", "out": place}))


def test_a_run_may_not_write_into_data_that_is_named_like_its_folders():
    with pytest.raises(InputError, match="would write into"):
        OutputFolder(load_config({"data": "tables", "out": "."})).check(["tables/{name}.csv"], [])


def test_images_beside_a_run_are_still_watched(out):
    whole_run(out)
    before = files_fingerprint([str(out)])
    job(out, "model.h5")
    assert files_fingerprint([str(out)]) == before
    (out / "1.jpg").touch()
    assert files_fingerprint([str(out)]) != before
