import gzip
import json

import pandas as pd
import pytest
from label_files import (
    PETS,
    as_csv,
    labels_of,
    list_rows,
    long_rows,
    messages,
    read,
    wide_rows,
    write,
    write_excel,
    write_images,
)

from mtmkl.datasets import limits
from mtmkl.datasets.summary import summarise
from mtmkl.errors import InputError

SIZES = {
    name: {label.replace("cat", "Größe").replace("bird", "café") for label in own}
    for name, own in PETS.items()
}


@pytest.fixture
def read_text(tmp_path):
    def read_text(content, images=PETS, name="t.csv", **options):
        return read(
            write_images(tmp_path / "images", images), write(tmp_path / name, content), **options
        )

    return read_text


MARKS = [
    ("1", "0"),
    ("1", "-1"),
    ("1", "−1"),
    ("TRUE", "FALSE"),
    ("yes", "no"),
    ("x", ""),
    ("1E+00", "0e0"),
    ("1.0", "0.0"),
]
JOINS = [";".join, "|".join, ", ".join, " ".join, repr, json.dumps]


@pytest.mark.parametrize(
    "rows",
    [
        *(wide_rows(PETS, *marks) for marks in MARKS),
        *(list_rows(PETS, join) for join in JOINS),
        long_rows(PETS),
        long_rows(PETS)[1:],
        [[name, *sorted(own)] for name, own in PETS.items()],
        [["file", "tags"], *([name, *sorted(own)] for name, own in PETS.items())],
        [["file", "tag1", "tag2"], *([name, *sorted(own)] for name, own in PETS.items())],
        [["file", "label", "xmin", "ymin"], *([*row, "0,5", "12"] for row in long_rows(PETS)[1:])],
        [
            ["file", "label", "Confidence"],
            ["a.jpg", "dog", 0],
            *([*row, 1] for row in long_rows(PETS)[1:]),
        ],
        [row[::-1] for row in wide_rows(PETS)],
        [*wide_rows(PETS), ["Total", 1, 2, 2]],
    ],
)
def test_every_shape_gives_the_same_labels(read_text, rows):
    assert labels_of(read_text(as_csv(rows))) == PETS


SAVED = {
    "semicolon": lambda rows: as_csv(rows, ";"),
    "tab": lambda rows: as_csv(rows, "\t"),
    "comma and space": lambda rows: as_csv(rows).replace(",", ", "),
    "byte order mark": lambda rows: as_csv(rows).encode("utf-8-sig"),
    "utf-16": lambda rows: as_csv(rows, "\t").encode("utf-16"),
    "windows-1252": lambda rows: as_csv(rows).encode("cp1252"),
    "crlf": lambda rows: as_csv(rows).replace("\n", "\r\n"),
    "cr": lambda rows: as_csv(rows).replace("\n", "\r"),
    "title": lambda rows: as_csv([["My labels"], [], *rows]),
    "titles with commas": lambda rows: "Survey, May, north, plot, 2\nby A, B\n" + as_csv(rows),
    "padded title": lambda rows: as_csv([["Labels", "", ""], ["Exported:", "May"], *rows]),
    "empty rows": lambda rows: as_csv([[], *rows[:2], ["", ""], [], *rows[2:], []]),
    "index": lambda rows: pd.DataFrame(rows[1:], columns=rows[0]).to_csv(),
    "excel's hint": lambda rows: "sep=;\n" + as_csv(rows, ";"),
    "code fence": lambda rows: f"```csv\n{as_csv(rows)}```\n",
    "joined files": lambda rows: as_csv([*rows[:3], rows[0], *rows[3:]]),
}


@pytest.mark.parametrize("shape", [wide_rows, long_rows, list_rows])
@pytest.mark.parametrize("saved", SAVED)
def test_every_way_of_saving_gives_the_same_labels(read_text, shape, saved):
    assert labels_of(read_text(SAVED[saved](shape(SIZES)))) == SIZES


def test_compressed_and_other_encodings(read_text):
    assert (
        labels_of(read_text(gzip.compress(as_csv(wide_rows(PETS)).encode()), name="t.csv.gz"))
        == PETS
    )
    japanese = "file,label\na.jpg,猫\nb.jpg,犬\n".encode("shift_jis")
    assert read_text(japanese, encoding="shift_jis").classes == ["犬", "猫"]


def test_excel_sheets(tmp_path):
    images = write_images(tmp_path / "images", PETS)
    path = write_excel(
        tmp_path / "t.xlsx",
        about=[["Notes"], ["From May"]],
        tags=[["Title"], *wide_rows(PETS, True, False)],
    )
    with pytest.raises(InputError, match=r"'about', 'tags'. Choose one with --sheet"):
        read(images, path)
    assert labels_of(read(images, path, sheet="tags")) == PETS


@pytest.mark.parametrize(
    "references",
    [
        ("007", "Photo"),
        ("7", "photo.JPG"),
        ("7.0", "sub\\Photo.jpg"),
        ("C:\\Users\\me\\007.png", "./sub/Photo.jpg"),
    ],
)
def test_file_names_are_matched_however_they_are_written(read_text, references):
    text = "file,label\n{},cat\n{},dog\n".format(*references)
    dataset = read_text(text, images=["007.png", "sub/Photo.jpg"])
    assert labels_of(dataset) == {"007.png": {"cat"}, "sub/Photo.jpg": {"dog"}}


def test_an_index_column_is_not_taken_for_numbered_images(read_text):
    dataset = read_text(",photo no,label\n0,2,cat\n1,0,dog\n2,1,dog\n", ["0.jpg", "1.jpg", "2.jpg"])
    assert labels_of(dataset)["2.jpg"] == {"cat"}


def test_a_name_that_fits_two_images_is_refused(read_text):
    with pytest.raises(InputError, match=r"line 2: 'a' fits 'a.jpg', 'a.png'"):
        read_text("file,label\na,cat\n", images=["a.jpg", "a.png"])


def test_a_missing_image_is_not_matched_to_its_namesake(read_text):
    text = "file,label\nx/1.jpg,cat\ny/1.jpg,dog\ny/2.jpg,dog\n"
    assert read_text(text, images=["x/1.jpg", "y/2.jpg"]).names == ["x/1.jpg", "y/1.jpg", "y/2.jpg"]


def test_spellings_of_a_class_are_merged_with_a_notice(read_text):
    text = 'file,label\na.jpg,Dog\nb.jpg,"dog "\nc.jpg,dog\n'
    assert "'Dog', 'dog' were merged" in messages(read_text(text), "notice")
    assert read_text(text).classes == ["dog"]
    assert read_text(text, keep_case=True).classes == ["Dog", "dog"]


def test_images_that_the_table_omits(read_text):
    text = "file,label\na.jpg,cat\nb.jpg,dog\n"
    assert list(read_text(text).skipped) == ["c.jpg", "d.jpg"]
    assert labels_of(read_text(text, unlisted="negative"))["d.jpg"] == set()


def test_a_gap_among_zeros_and_ones_is_unknown(read_text):
    dataset = read_text("file,cat,dog\na.jpg,1,0\nb.jpg,,1\nc.jpg,0,1\n")
    assert dataset.labels[1].tolist() == [0, 1]
    assert "line 3" in messages(dataset, "warning")
    assert summarise(dataset)["labels"]["b.jpg"] == ["dog"]


@pytest.mark.parametrize(
    ("text", "message", "cure", "classes"),
    [
        (
            "file,colour,kind\na.jpg,red,cat\nb.jpg,blue,dog",
            "--label-columns",
            {"label_columns": "kind"},
            ["cat", "dog"],
        ),
        (
            'file,label\na.jpg,"cat, wild"\nb.jpg,dog',
            "--label-separator",
            {"label_separator": "none"},
            ["cat, wild", "dog"],
        ),
        (
            "file,label\na.jpg,hot dog\nb.jpg,hot\nc.jpg,dog",
            "--label-separator",
            {"label_separator": "space"},
            ["dog", "hot"],
        ),
        (
            "file,cat,dog\na.jpg,1,0\nb.jpg,0,-1\nc.jpg,0,1",
            "--unknown-value",
            {"unknown_value": "-1"},
            ["cat", "dog"],
        ),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(read_text, text, message, cure, classes):
    with pytest.raises(InputError, match=message):
        read_text(text)
    assert read_text(text, **cure).classes == classes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,cat,dog\na.jpg,1,0\nb.jpg,0,1\na.jpg,0,0", "line 2 and line 4 disagree"),
        ("file,cat,dog\na.jpg,1,0\nb.jpg,0,1\nc.jpg,0,1\nd.jpg,1,maybe", "line 5: 'maybe'"),
        ("file,cat,dog,owl\na.jpg,1,0,0\nb.jpg,0,1,2\nc.jpg,0,1,0", "line 3: '2'"),
        ('file,label\na.jpg,"cat\nb.jpg,dog', "line 2: a quotation mark"),
        ("file,label\na.jpg,cat\nb.jpg,cat,dog", "line 3 has 3 cells"),
        ("file,label\na.jpg,cat\n,dog", "line 3: the column 'file' is empty"),
        ("file,label,split\na.jpg,cat,train\nb.jpg,dog,test\nc.jpg,dog,tset", "line 4: 'tset'"),
        ("file,label\nx.jpg,cat", "No column .* names the images"),
        ("file,label", "no rows"),
    ],
)
def test_a_broken_table_is_refused_with_its_line(read_text, text, message):
    with pytest.raises(InputError, match=message):
        read_text(text)


def test_own_split_and_groups(read_text):
    text = "file,label,set,patient\nd.jpg,cat,Test,p2\na.jpg,dog,train,p1\nb.jpg,cat,train,p1\n"
    assert "--group-column" in messages(read_text(text), "warning")
    dataset = read_text(text, group_column="patient")
    assert (dataset.parts.tolist(), dataset.groups.tolist()) == ([0, 0, 2], [0, 0, 1])
    assert read_text(text, ignore_columns="set").parts is None


@pytest.mark.parametrize("limit", ["MAX_TEXT_BYTES", "MAX_TABLE_CELLS", "MAX_CLASSES"])
def test_limits(read_text, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match="the limit of 2 "):
        read_text(as_csv(wide_rows(PETS)))


def test_deep_nesting_is_refused(read_text):
    with pytest.raises(InputError, match="nested too deeply"):
        read_text("[" * 200_000, name="t.json")
    with pytest.raises(InputError, match="folders deep"):
        read_text("", images=["d/" * 40 + "a.jpg"])
