import argparse
import json
import shutil

import numpy as np
import pytest
from label_files import messages, read, write, write_images

from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.inspection import inspect_dataset
from mtmkl.datasets.options import ReadOptions, add_arguments
from mtmkl.datasets.summary import describe, summarise
from mtmkl.errors import InputError


@pytest.fixture
def damaged(tmp_path):
    """Twelve labelled images, of which one is truncated, one empty and one missing."""
    names = [f"{number:02}.jpg" for number in range(12)]
    write_images(tmp_path, names[:-1])
    write(tmp_path / "00.jpg", (tmp_path / "00.jpg").read_bytes()[:-30])
    write(tmp_path / "01.jpg", b"")
    rows = [f"{name},{'cat' if number % 2 else 'dog'}" for number, name in enumerate(names)]
    return read(tmp_path, write(tmp_path / "t.csv", "\n".join(["file,label", *rows])))


def counted_classes(counts, size, **more):
    labels = np.where(np.arange(size)[:, None] < list(counts.values()), 1, -1).astype(np.int8)
    return Dataset("features", [str(row) for row in range(size)], list(counts), labels, **more)


def test_unreadable_images_are_all_listed(damaged):
    errors = [problem.message for problem in inspect_dataset(damaged).errors]
    causes = ["00.jpg is truncated", "01.jpg is empty", "11.jpg is missing"]
    assert all(cause in error for cause, error in zip(causes, errors, strict=True))
    assert not damaged.errors


def test_skipped_images_are_dropped_and_reported(damaged):
    inspected = inspect_dataset(damaged, skip_unreadable=True)
    summary = json.loads(json.dumps(summarise(inspected)))
    assert summary["ok"]
    assert list(summary["skipped"]) == ["00.jpg", "01.jpg", "11.jpg"]
    assert len(inspected.names) == len(inspected.labels) == len(set(inspected.checksums)) == 9
    assert "Found 3 warnings" in describe(summary)


def test_copies_are_warned_about(tmp_path):
    write_images(tmp_path, ["cat/a.jpg", "dog/b.jpg"])
    shutil.copy(tmp_path / "cat/a.jpg", tmp_path / "dog/c.jpg")
    warnings = messages(inspect_dataset(read(tmp_path)), "warning")
    assert "'cat/a.jpg', 'dog/c.jpg' are the same file, with different labels" in warnings


def test_rare_and_ubiquitous_classes_are_named_and_left_out():
    inspected = inspect_dataset(
        counted_classes({"a": 9, "b": 5, "rare": 3, "all": 20, "most": 19}, 20)
    )
    assert inspected.classes == ["a", "b"]
    assert inspected.labels.shape == (20, 2)
    for reason in ("present in 3 samples", "present in all 20 samples", "absent from 1 sample"):
        assert reason in messages(inspected, "warning")
    assert summarise(inspected)["labels"]["0"] == ["a", "b", "rare", "all", "most"]


def test_rarity_is_counted_in_groups():
    dataset = counted_classes({"a": 20, "b": 16, "few": 12}, 40, groups=np.arange(40) // 4)
    assert "'few' is left out: it is present in 3 groups" in messages(inspect_dataset(dataset))


def test_a_rare_class_of_a_multiclass_task_takes_its_samples_along():
    labels = np.int8(2 * np.eye(3)[[0] * 5 + [1] + [2] * 5] - 1)
    dataset = Dataset(
        "kernels", list("abcdefghijk"), ["x", "y", "z"], labels, kernels={"k": np.eye(11)}
    )
    inspected = inspect_dataset(dataset)
    assert (inspected.task, inspected.classes) == ("multiclass", ["x", "z"])
    assert inspected.names == list("abcdeghijk")
    assert inspected.kernels["k"].shape == (10, 10)


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({"chosen_task": "multiclass"}, "exactly one class"),
        ({"parts": np.arange(40) % 2 * 2, "groups": np.arange(40) // 2}, "cuts a group"),
        ({"parts": np.arange(40) // 30 * 2}, "At least 2 classes"),
        ({"parts": np.zeros(40, int)}, "no test part"),
    ],
)
def test_what_cannot_be_run_is_an_error(more, expected):
    inspected = inspect_dataset(counted_classes({"a": 20, "b": 16}, 40, **more))
    assert expected in messages(inspected, "error")


def test_names_cannot_steer_the_terminal():
    text = describe(summarise(inspect_dataset(counted_classes({"\x1b[2J猫": 9, "b": 5}, 20))))
    assert "\\x1b[2J猫" in text


def test_flags_and_config_values_give_the_same_options():
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    flags = parser.parse_args(["--label-columns", "3", "--header-line", "0", "--keep-split"])
    given = {name: value for name, value in vars(flags).items() if value is not None}
    assert ReadOptions(**given) == ReadOptions(label_columns=3, header_line="0", keep_split=True)
    with pytest.raises(InputError, match="--format is 'cocoa'"):
        ReadOptions(format="cocoa")
