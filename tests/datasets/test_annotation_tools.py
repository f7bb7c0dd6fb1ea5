"""The exports of labelling tools, and what lies beside class folders."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from label_files import (
    PETS,
    labels_of,
    messages,
    read,
    stem,
    write,
    write_coco,
    write_images,
    write_xml,
    write_yolo,
)
from PIL import Image

from mtmkl.datasets.inspection import inspect_dataset
from mtmkl.errors import InputError

TAGGED = {**PETS, "e.jpg": set()}


def boxes(own):
    return [{"x": 1, "y": 0, "width": 1, "rectanglelabels": [label]} for label in sorted(own)]


def choices(own):
    return {"choices": sorted(own)} if len(own) > 1 else next(iter(own), None)


def studio_rows(column, cell, url="/data/upload/1/0a1b2c3d-{}"):
    done = [
        {"image": url.format(name), "id": 1, column: cell(own), "annotator": 1, "annotation_id": 1}
        for name, own in TAGGED.items()
    ]
    return [*done, {"image": url.format("f.jpg"), "id": 2}]


def studio_csv(*given):
    rows = pd.DataFrame(studio_rows(*given))
    return rows.map(lambda v: json.dumps(v) if isinstance(v, list | dict) else v).to_csv(
        index=False
    )


def studio_json(value):
    skipped = {"result": [], "was_cancelled": True}
    tasks = [
        {
            "annotations": [skipped, {"result": [{"value": entry} for entry in value(own)]}],
            "predictions": [{"result": [{"value": {"choices": ["guess"]}}]}],
            "data": {"image": f"https://example.org/x/{name}?token=1"},
        }
        for name, own in TAGGED.items()
    ]
    return json.dumps([{"annotations": [], "data": {"image": "f.jpg"}}, *tasks])


def cvat():
    shape = '<skeleton label="{}"><points label="nose"/></skeleton>'.format
    images = (f'<image name="{n}">{"".join(map(shape, own))}</image>' for n, own in TAGGED.items())
    return f"<annotations><meta><label><name>x</name></label></meta>{''.join(images)}</annotations>"


def labelme(name, own):
    shapes = [{"label": label} for label in own - {"dog"}]
    flags = {"__ignore__": False, "dog": "dog" in own}
    return json.dumps({"flags": flags, "shapes": shapes, "imagePath": "..\\old.jpg"})


EXPORTS = {
    "cvat": {"annotations.xml": cvat()},
    "labelme": {f"{stem(name)}.json": labelme(name, own) for name, own in TAGGED.items()},
    "studio boxes": {"p.json": studio_json(boxes)},
    "studio taxonomy": {"p.json": studio_json(lambda own: [{"taxonomy": [[n] for n in own]}])},
    "studio min choices": {"p.json": json.dumps(studio_rows("pet", choices))},
    "studio min boxes": {"p.json": json.dumps(studio_rows("label", boxes))},
    "studio csv choices": {"p.csv": studio_csv("choice", choices, "/data/local-files/?d=x/{}")},
    "studio csv boxes": {"p.csv": studio_csv("label", boxes)},
}


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_gives_the_labels_and_its_batches_do_not(tmp_path, export):
    write_images(tmp_path, ["1/a.jpg", "1/b.jpg", "2/c.jpg", "2/d.jpg", "2/e.jpg", "2/f.jpg"])
    paths = [write(tmp_path / "export" / name, text) for name, text in EXPORTS[export].items()]
    for given in (None, paths[0] if len(paths) == 1 else tmp_path / "export"):
        dataset = read(tmp_path, given)
        assert {name[2:]: own for name, own in labels_of(dataset).items()} == TAGGED
        assert list(dataset.skipped) == ["2/f.jpg"]


def test_cvat_tracks_label_the_frames_that_they_are_in(tmp_path):
    write_images(tmp_path, ["frame_000000.png", "frame_000001.png"])
    track = '<track label="car"><box frame="0" outside="0"/><box frame="1" outside="1"/></track>'
    write(tmp_path / "annotations.xml", f"<annotations>{track}</annotations>")
    assert read(tmp_path).labels.tolist() == [[1], [-1]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("via.json", '{"x": {"filename": "a.jpg"}, "y": {"filename": "b.jpg"}}'),
        ("1/a.json", '{"objects": []}'),
        ("gt.txt", "a.jpg cat\nb.jpg dog\n"),
        ("labels.xls", "binary"),
        ("imagelabels.mat", "binary"),
        ("labels.txt", "cat\ndog\n"),
        ("export.ndjson", '{"row": "a.jpg"}\n{"row": "b.jpg"}'),
    ],
)
def test_folders_are_no_classes_beside_labels_that_are_not_understood(tmp_path, name, text):
    write(write_images(tmp_path, ["1/a.jpg", "2/b.jpg"]) / name, text)
    with pytest.raises(InputError, match=f"{name}.*--format folders"):
        read(tmp_path)
    assert name in messages(read(tmp_path, format="folders"))


@pytest.mark.parametrize("layout", ["{}/{}/{}", "{}/images/{}/{}", "{}/{}/images/{}"])
def test_classes_are_inside_the_parts_and_other_folders_are_named(tmp_path, layout):
    pairs = [(part, name) for part in ("train", "val") for name in ("cat", "dog")]
    write_images(tmp_path, [layout.format(*pair, "1.jpg") for pair in pairs])
    write_images(tmp_path, ["test/images/1.jpg", "samples/grid/1.jpg"])
    dataset = read(tmp_path, keep_split=True)
    assert (dataset.classes, dataset.parts.tolist()) == (["cat", "dog"], [0, 0, 2, 2])
    assert all(folder in messages(dataset) for folder in ("test/images", "samples/grid"))


def test_tiny_imagenets_list_labels_its_validation_images(tmp_path):
    names = ["train/n1/images/n1_0.JPEG", "train/n2/images/n2_0.JPEG", "val/images/val_0.JPEG"]
    write_images(tmp_path, [*names, "train/n1/images/n1_1.JPEG", "test/images/test_0.JPEG"])
    write(tmp_path / "train/n1/n1_boxes.txt", "n1_0.JPEG\t0\t1\t5\t5\nn1_1.JPEG\t0\t1\t5\t5\n")
    write(tmp_path / "val/val_annotations.txt", "val_0.JPEG\tn2\t0\t1\t5\t5\n")
    assert [labels_of(read(tmp_path))[name] for name in names] == [{"n1"}, {"n2"}, {"n2"}]


@pytest.mark.parametrize(
    ("writer", "name", "line"),
    [(write_yolo, "{}.txt", "data/images/{}.jpg\n"), (write_xml, "ImageSets/Main/{}.txt", "{}\n")],
)
def test_only_listed_images_are_read(tmp_path, writer, name, line):
    write_images(writer(tmp_path, PETS) / "images", PETS)
    write(tmp_path / name.format("train"), line.format("a") + line.format("b"))
    write(tmp_path / name.format("val"), line.format("d"))
    dataset = read(tmp_path, keep_split=True)
    assert (dataset.names, dataset.parts.tolist()) == (["a.jpg", "b.jpg", "d.jpg"], [0, 0, 2])
    assert "c.jpg" in messages(dataset)


def test_what_was_never_verified_is_unknown(tmp_path):
    images, known = write_images(tmp_path / "x", PETS), {"a.jpg": {"cat"}, "b.jpg": {"dog"}}
    document = json.loads(write_coco(tmp_path, known).read_text())
    for image, negatives in zip(document["images"], ([8], []), strict=True):
        image["neg_category_ids"] = negatives
    table = "ImageID,LabelName,Confidence\na,cat,9e-1\na,dog,0\nb,dog,1\n"
    for name, text in (("lvis.json", json.dumps(document)), ("open.csv", table)):
        dataset = read(images, write(tmp_path / name, text))
        assert (dataset.labels.tolist(), dataset.zero_is_unknown) == ([[1, -1], [0, 1]], True)
        assert read(images, tmp_path / name, unlisted="negative").labels[1].tolist() == [-1, 1]


def test_a_missing_folder_is_one_error_with_true_paths(tmp_path):
    write_images(tmp_path, ["photos/x/a.jpg", "photos/x/b.jpg"])
    rows = "".join(f"y/{number}.jpg,dog\n" for number in range(75))
    write(tmp_path / "t.csv", f"file,label\nx/a.jpg,cat\nx/b.jpg,cat\n{rows}")
    error = inspect_dataset(read(tmp_path)).errors[0].message
    assert f"75 images is missing: '{tmp_path}/photos/y/0.jpg'" in error


def test_groups_come_from_file_names(tmp_path):
    write_images(tmp_path, ["a_1/mon_1.jpg", "a_1/tue_1.jpg", "b_1/mon_2.jpg"])
    dataset = read(tmp_path, group_pattern="^([a-z]+)_")
    assert (dataset.groups.tolist(), dataset.group_names) == ([0, 1, 0], ["mon", "tue"])
    with pytest.raises(InputError, match=r"no group in 'a_1/tue_1.jpg'"):
        read(tmp_path, group_pattern="mon")


@pytest.mark.parametrize("outer", ["train", "images", "images/train"])
def test_one_folder_of_classes_beside_a_small_other(tmp_path, outer):
    write_images(tmp_path, ["docs/1.jpg", *(f"{outer}/{n}.jpg" for n in ("a/1", "a/2", "b/1"))])
    write(tmp_path / "labels.txt", "a\nb\n")
    dataset = read(tmp_path)
    assert (dataset.classes, "docs" in messages(dataset)) == (["a", "b"], True)


def test_parts_without_classes_are_no_classes(tmp_path):
    with pytest.raises(InputError, match="Found no labels"):
        read(write_images(tmp_path / "a", ["train/1.jpg", "test/2.jpg", "predict/3.jpg"]))
    vehicles = ["bus", "goods train", "test car"]
    assert read(write_images(tmp_path / "b", [f"{v}/1.jpg" for v in vehicles])).classes == vehicles


def test_yolo_lists_under_any_name_that_its_settings_give(tmp_path):
    write_images(write_yolo(tmp_path, PETS) / "images", PETS)
    write(tmp_path / "data.yaml", "train: may.txt\nnames: [dog, cat, bird]")
    write(tmp_path / "may.txt", "./images/a.jpg\n./images/c.jpg\n")
    assert read(tmp_path).names == ["a.jpg", "c.jpg"]


def test_labelmes_ignored_images_are_left_out(tmp_path):
    for name, own in PETS.items():
        flags = dict.fromkeys(own, True) | {"__ignore__": name == "b.jpg"}
        write(tmp_path / f"{stem(name)}.json", json.dumps({"flags": flags, "shapes": []}))
    assert read(write_images(tmp_path, PETS)).names == ["a.jpg", "c.jpg", "d.jpg"]


def test_each_questions_answers_and_each_path_are_classes_of_their_own(tmp_path):
    results = [
        {"from_name": "wet", "value": {"choices": ["yes"]}},
        {"from_name": "old", "value": {"choices": ["yes"]}},
        {"from_name": "kind", "value": {"taxonomy": [["cat", "other"], ["dog", "other"]]}},
        {"from_name": "stars", "value": {"rating": 4}},
        {"from_name": "note", "value": {"text": ["blurred"]}},
    ]
    task = {"annotations": [{"result": results}], "data": {"image": "a.jpg", "batch": "may"}}
    write(write_images(tmp_path, ["a.jpg"]) / "p.json", json.dumps([task]))
    assert read(tmp_path).classes == ["cat/other", "dog/other", "old: yes", "wet: yes"]


def test_a_tasks_data_is_no_answer(tmp_path):
    rows = pd.DataFrame(studio_rows("pet", lambda own: min(own, default="cat"))).assign(batch="may")
    path = write(write_images(tmp_path, [*TAGGED, "f.jpg"]) / "p.csv", rows.to_csv(index=False))
    assert read(tmp_path).classes == ["bird", "cat", "dog"]
    write(path, rows[:-1].to_csv(index=False))  # Without the open task, nothing tells them apart.
    with pytest.raises(InputError, match=r"'pet', 'batch'.*--label-columns"):
        read(tmp_path)


@pytest.mark.parametrize("mask", ["{}/{}_mask.png", "{}/{}.png", "masks/{}/{}.png"])
def test_masks_are_no_samples_but_a_class_may_be_called_mask(tmp_path, mask):
    rng, photographs = np.random.default_rng(0), []
    for folder, name in itertools.product(["cap", "mask"], "12"):
        pixels = rng.integers(0, 256, (32, 32, 3), np.uint8)
        photographs.append(f"{folder}/{name}.jpg")
        for file, image in (
            (photographs[-1], pixels),
            (mask.format(folder, name), pixels[..., 0] > 99),
        ):
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(tmp_path / file)
    dataset = read(tmp_path)
    assert (dataset.names, "4 masks" in messages(dataset)) == (photographs, True)
