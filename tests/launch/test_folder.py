"""Whose files an output folder holds, and which of them are current. Jobs are played by hand."""

import base64
import fcntl
import json
import os
import shutil
import time
from pathlib import Path

import pytest

from mtmkl import InputError
from mtmkl.datasets.marks import OUTPUT_MARK
from mtmkl.launch.config import load_config
from mtmkl.launch.fingerprints import files_fingerprint
from mtmkl.launch.folder import OutputFolder, check_place
from mtmkl.launch.ledger import LEDGER, Ledger
from mtmkl.launch.metadata import FINISHED, UNFINISHED, read_metadata
from mtmkl.launch.reuse import start_from
from mtmkl.steps.runner import recorded_costs


@pytest.fixture(autouse=True)
def out(tmp_path, monkeypatch):
    """Snakemake's working folder."""
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")
    return tmp_path / "out"


def loaded(**settings):
    return OutputFolder(load_config({"out": "."} | settings))


def started():
    folder = loaded()
    folder.start()
    return folder


def check(*outputs, logs=()):
    loaded().check([], outputs, logs)


def record(made, place=FINISHED):
    """What Snakemake notes of a job."""
    file = place / base64.urlsafe_b64encode(made.encode()).decode()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({"code": "$MTMKL_STEPS", "endtime": Path(made).stat().st_mtime}))
    return file


def job(out, made, *sources, text="first"):
    (out / made).parent.mkdir(exist_ok=True)
    with Ledger(out).recording(sources, [made]) as places:
        Path(places[made]).write_text(text)
    return record(made)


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
    whole_run(out)
    check("tables/a.csv", "report.html")
    (out / "report.html").write_text("mine")
    with pytest.raises(InputError, match=r"replace \S*report\.html, which mtmkl did not write"):
        check("tables/a.csv", "report.html")


def test_a_users_log_is_refused_by_name_and_other_files_among_the_logs_are_passed_over(out):
    (out / "logs").mkdir()
    for name, text in {"check_data.log": "mine", "a.json": "[1]", "b.json": "no JSON"}.items():
        (out / "logs" / name).write_text(text)
    with pytest.raises(InputError, match=r"logs/check_data\.log"):
        check(logs=["logs/check_data.log"])
    assert recorded_costs(out / "logs") == []


@pytest.mark.parametrize("name", ["added.jpg", "labels.txt"])
def test_a_users_work_in_obtained_data_is_refused_by_name(out, name):
    started()
    with Ledger(out).recording([], ["data"]) as places:
        Path(places["data"]).mkdir()
        for made in ("made.jpg", "labels.txt"):
            Path(places["data"], made).touch()
            os.utime(Path(places["data"], made), (0, 0))
    record("data")
    time.sleep(0.02)  # the file system's clock is coarse
    shutil.copytree("data", "copy")  # new times, same content
    shutil.rmtree("data")
    Path("copy").rename("data")
    check("data")
    (out / "data" / name).write_text("mine")
    with pytest.raises(InputError, match=f"data/{name}"):
        check("data")


def test_a_killed_job_leaves_its_work_file_ours_and_no_claim_on_a_results_name(out):
    started()
    (out / "work").mkdir()
    killed = Ledger(out).recording([], ["work/fit", "model.h5"])
    for place in killed.__enter__().values():
        Path(place).write_text("half")
    record("work/fit", UNFINISHED)
    assert not (out / "model.h5").exists()
    check("work/fit")
    (out / "model.h5").write_text("mine")
    with pytest.raises(InputError, match=r"replace \S*model\.h5"):
        check("work/fit", "model.h5")


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_text("")])
def test_a_file_whose_settings_snakemake_would_not_compare_is_refused(out, damage):
    whole_run(out)
    damage(job(out, "work/fit"))
    with pytest.raises(InputError, match=r"no record of \S*work/fit, so an old file could pass"):
        check("work/labels", "work/fit")


@pytest.mark.parametrize("other_run", ["ends after we looked", "comes and goes after we looked"])
def test_a_run_does_not_act_on_what_it_saw_before_another_one(out, other_run):
    with (out / OUTPUT_MARK).open("w") as mark:
        if other_run.startswith("ends"):
            fcntl.flock(mark, fcntl.LOCK_EX)
        folder = loaded()
        mark.write("its token")
    with pytest.raises(InputError, match="Another run"):
        folder.start()
    started()


def test_only_our_own_partial_files_are_cleared_away(out):
    (out / "work/fits").mkdir(parents=True)
    (out / LEDGER).mkdir()
    for name in ("work/fits/.partial-0123abcd-all.h5", f"{LEDGER}/.partial-0123abcd"):
        (out / name).touch()
    (out / ".partial-download").touch()
    started()
    assert [path.name for path in out.rglob(".partial-*")] == [".partial-download"]


@pytest.mark.parametrize("name", ["findings.json", "report.html"])
def test_a_users_file_in_a_folder_of_the_release_is_refused_by_name(out, name):
    whole_run(out)
    shutil.rmtree(out / LEDGER)
    check("report.html", "work/fit")
    (out / name).write_text("mine")
    os.utime(out / name, (2e9, 2e9))
    with pytest.raises(InputError, match=f"replace \\S*{name},"):
        check(*{name, "report.html", "work/fit"})


def test_reuse_takes_no_data_of_the_users_and_knows_what_was_unfinished(out, tmp_path):
    whole_run(out)
    record("work/fit", UNFINISHED)
    (out / "data").mkdir()
    with pytest.raises(InputError, match="Another run"):
        start_from(out, tmp_path / "new")
    earlier = shutil.copytree(out, tmp_path / "earlier")
    start_from(earlier, tmp_path / "new", is_dry_run=True)
    assert not (tmp_path / "new").exists()
    start_from(earlier, tmp_path / "new")
    assert [path.name for path in tmp_path.glob("new/[!.]*")] == ["work"]
    assert [found.output for found in read_metadata(tmp_path / "new" / UNFINISHED)] == ["work/fit"]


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
        loaded(data="tables").check(["tables/{name}.csv"], [], [])


def test_images_beside_a_run_are_still_watched(out):
    whole_run(out)
    before = files_fingerprint([str(out)])
    job(out, "model.h5")
    assert files_fingerprint([str(out)]) == before
    (out / "1.jpg").touch()
    assert files_fingerprint([str(out)]) != before
