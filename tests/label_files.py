"""Writers of small data sets in every label format. Labels are {image name: set of classes}."""

import csv
import io
import json
from xml.sax.saxutils import escape

import numpy as np
import openpyxl
import yaml
from PIL import Image

from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.reading import read_dataset

PETS = {"a.jpg": {"cat"}, "b.jpg": {"cat", "dog"}, "c.jpg": {"dog"}, "d.jpg": {"bird"}}
PLANTED_RELATIONS = {  # in the demo
    "appear_together": ("flower", "bee"),
    "look_alike": ("tiger", "zebra"),
    "exclude_each_other": ("sun", "moon"),
}
AWKWARD_CLASSES = [
    *("NA", "None", "007", "traffic light", "tv/monitor", "Größe", "猫", "$x$", "<b>", "=1+1"),
    *("no", "train", "it's"),
]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_images(folder, names):
    """Small noise images, each different from the others."""
    rng = np.random.default_rng(0)
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 256, (8, 8, 3), dtype=np.uint8)).save(folder / name)
    return folder


def cells(*arrays):
    """What savemat writes as a cell array."""
    return np.array([*arrays, None], dtype=object)[:-1]


def read(data, labels=None, **options):
    return read_dataset(data, labels, ReadOptions(**options))


def labels_of(dataset):
    return {
        name: {dataset.classes[column] for column in np.flatnonzero(row == 1)}
        for name, row in zip(dataset.names, dataset.labels, strict=True)
    }


def messages(dataset, severity=None):
    return "\n".join(
        problem.message for problem in dataset.problems if severity in (None, problem.severity)
    )


def classes_in(labels):
    return sorted(set().union(*labels.values()))


def stem(name):
    return name.rpartition(".")[0]


def write_devkit(folder, labels):
    for class_name in classes_in(labels):
        lines = [f"{stem(name)} {1 if class_name in own else -1:2}" for name, own in labels.items()]
        write(folder / "ImageSets/Main" / f"{class_name}_trainval.txt", "\n".join(lines))
    return folder


def write_xml(folder, labels):
    for name, own in labels.items():
        objects = "".join(f"<object><name>{escape(label)}</name></object>" for label in sorted(own))
        write(folder / f"{stem(name)}.xml", f"<annotation>{objects}</annotation>")
    return folder


def write_coco(folder, labels):
    ids = {name: 3 * number + 5 for number, name in enumerate(classes_in(labels))}
    document = {
        "categories": [
            {"id": number, "name": name} for name, number in {"dummy": 0, **ids}.items()
        ],
        "images": [{"id": 7 * number, "file_name": name} for number, name in enumerate(labels)],
        "annotations": [
            {"image_id": 7 * number, "category_id": ids[label]}
            for number, own in enumerate(labels.values())
            for label in sorted(own)
        ],
    }
    return write(folder / "coco.json", json.dumps(document, ensure_ascii=False))


def write_yolo(folder, labels, names_file="data.yaml"):
    classes = classes_in(labels)[::-1]
    is_yaml = names_file.endswith(".yaml")
    write(folder / names_file, yaml.dump({"names": classes}) if is_yaml else "\n".join(classes))
    for name, own in labels.items():
        boxes = [f"{classes.index(label)} 0.5 0.5 0.1 0.1\n" for label in sorted(own)]
        write(folder / "labels" / f"{stem(name)}.txt", "".join(boxes))
    return folder


def wide_rows(labels, yes="1", no="0"):
    classes = classes_in(labels)
    rows = [
        [name, *(yes if label in own else no for label in classes)] for name, own in labels.items()
    ]
    return [["file", *classes], *rows]


def long_rows(labels):
    rows = [[name, label] for name, own in labels.items() for label in sorted(own) or [""]]
    return [["file", "label"], *rows]


def list_rows(labels, join=";".join):
    return [["file", "tags"], *([name, join(sorted(own))] for name, own in labels.items())]


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


def write_excel(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    path.parent.mkdir(parents=True, exist_ok=True)
    book.save(path)
    return path


WRITERS = {
    "voc": write_devkit,
    "voc-xml": write_xml,
    "coco": write_coco,
    "yolo": write_yolo,
    "wide": lambda folder, labels: write(folder / "t.csv", as_csv(wide_rows(labels))),
    "long": lambda folder, labels: write(folder / "t.csv", as_csv(long_rows(labels), ";")),
    "list": lambda folder, labels: write(folder / "t.tsv", as_csv(list_rows(labels), "\t")),
    "brackets": lambda folder, labels: write(folder / "t.csv", as_csv(list_rows(labels, repr))),
    "excel": lambda folder, labels: write_excel(folder / "t.xlsx", one=wide_rows(labels, 1, 0)),
    "json": lambda folder, labels: write(
        folder / "t.json", json.dumps({name: sorted(own) for name, own in labels.items()})
    ),
}
