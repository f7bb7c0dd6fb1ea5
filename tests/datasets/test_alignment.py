from pathlib import Path

import pandas as pd
import pytest

from mtmkl.datasets.join.frames import joined, rows_of_images
from mtmkl.errors import InputError

IMAGES = [Path("/new/dog/001.jpg"), Path("/new/cat/002.jpg")]


def frame(ids):
    return pd.DataFrame({"row": range(len(ids))}, ids)


@pytest.mark.parametrize(
    ("ids", "rows"),
    [
        (["002.jpg", "003.jpg", "001.jpg"], [2, 0]),
        (["002", "001"], [1, 0]),
        ([2, 1], [1, 0]),
        (["cat/001.jpg", "cat/002.jpg", "dog/001.jpg", "dog/002.jpg"], [2, 1]),
        (["/new/cat/002.jpg", "/new/dog/001.jpg"], [1, 0]),
        (range(2), [0, 1]),
        ([70, 50], [0, 1]),
    ],
)
def test_images_find_their_rows(ids, rows):
    assert rows_of_images(frame(ids), IMAGES, "x")["row"].tolist() == rows


@pytest.mark.parametrize("ids", [["001.jpg", "3.jpg"], ["cat/001.jpg", "dog/002.jpg"], ["a", "b"]])
def test_an_image_without_a_row_is_named(ids):
    with pytest.raises(InputError, match=r"'x' has no row for the images.*002"):
        rows_of_images(frame(ids), IMAGES, "x")


def test_a_default_index_holds_ids_only_if_the_others_have_those():
    frames = {"a": frame([2, 0, 1]), "b": frame(range(3))}
    assert joined(frames, set())[1]["b"]["row"].tolist() == [2, 0, 1]
    assert joined(frames, {"b"})[1]["b"]["row"].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("ids", "cause"),
    [
        (["aab", "ab"], "is also in row"),
        (["ab", "cd"], "share no id"),
        (["ab", "ba", range(2)], "no ids"),
    ],
)
def test_tables_that_cannot_be_joined_are_refused(ids, cause):
    with pytest.raises(InputError, match=cause):
        joined({str(at): frame(list(own)) for at, own in enumerate(ids)}, set())
