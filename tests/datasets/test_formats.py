import json
import shutil
import tarfile
from pathlib import Path

import pytest
from label_files import (
    PETS,
    labels_of,
    messages,
    read,
    write,
    write_coco,
    write_devkit,
    write_images,
    write_xml,
    write_yolo,
)

from mtmkl.datasets.inspection import inspect_dataset
from mtmkl.datasets.summary import summarise
from mtmkl.errors import InputError

EXPORTS = Path(__file__).parents[3] / "shared/data/label-formats.tar.xz"
WITH_NEGATIVE = {**PETS, "e.jpg": set()}


@pytest.mark.parametrize("given", ["voc/VOCdevkit/VOC2009", "voc/VOCdevkit", "voc", "voc.tar"])
def test_a_devkit_is_found_from_every_level(tmp_path, given):
    year = write_devkit(tmp_path / "voc/VOCdevkit/VOC2009", PETS)
    write_images(year / "JPEGImages", PETS)
    write_images(year / "SegmentationClass", ["a.png"])
    write(year / "ImageSets/Main/cat_test.txt", "hidden  0\n")
    write(year / "ImageSets/Main/dog_test.txt", "elsewhere  1\n")
    write(year / "ImageSets/Main/trainval.txt", "a\nb\nc\nd\n")
    shutil.make_archive(tmp_path / "voc", "tar", tmp_path / "voc")
    dataset = read(tmp_path / given, unpack_to=tmp_path / "unpacked")
    assert (dataset.format, labels_of(dataset)) == ("voc", PETS)


def test_two_devkit_years_are_refused(tmp_path):
    for year in ("VOC2007", "VOC2012"):
        write_images(write_devkit(tmp_path / year, PETS) / "JPEGImages", PETS)
    with pytest.raises(InputError, match="several VOC sets"):
        read(tmp_path)


def test_voc_xml_as_labelling_tools_write_it(tmp_path):
    write_images(tmp_path, ["a.jpg", "b.jpg"])
    write(
        tmp_path / "a.xml",
        "<annotation><filename>b.jpg</filename><object><name>person</name><bndbox><xmin>1.5</xmin>"
        "</bndbox><part><name>hand</name></part></object>"
        "<object><name>dog</name><difficult>1</difficult></object></annotation>",
    )
    chinese = '<?xml version="1.0" encoding="GB2312"?><annotation><object><name>猫</name></object>'
    write(tmp_path / "b.xml", f"{chinese}</annotation>".encode("gb2312"))
    dataset = read(tmp_path)
    assert dataset.classes == ["dog", "person", "猫"]
    assert dataset.labels.tolist() == [[0, 1, -1], [-1, -1, 1]]
    summary = summarise(dataset)
    assert summary["labels"]["a.jpg"] == ["dog", "person"]
    assert summary["difficult"] == {"a.jpg": ["dog"]}


def test_entities_and_broken_xml_are_listed_together(tmp_path):
    write_xml(write_images(tmp_path, PETS), PETS)
    write(tmp_path / "a.xml", '<!DOCTYPE a [<!ENTITY e "cat">]><annotation>&e;</annotation>')
    write(tmp_path / "b.xml", "<annot")
    with pytest.raises(InputError, match=r"a.xml declares XML entities.*\n.*b.xml is not well"):
        read(tmp_path)


def test_coco_drops_unused_categories_and_keeps_negatives(tmp_path):
    write_coco(tmp_path / "annotations", WITH_NEGATIVE)
    write_images(tmp_path / "images", WITH_NEGATIVE)
    for given in (tmp_path, tmp_path / "annotations/coco.json"):
        dataset = read(given)
        assert (dataset.classes, labels_of(dataset)) == (["bird", "cat", "dog"], WITH_NEGATIVE)


def test_coco_with_a_file_in_each_part(tmp_path):
    for part in ("train", "valid"):
        write_coco(write_images(tmp_path / part, PETS), PETS)
    dataset = read(tmp_path, keep_split=True)
    assert labels_of(dataset)["valid/b.jpg"] == {"cat", "dog"}
    assert dataset.parts.tolist() == [0] * 4 + [2] * 4


def test_coco_with_an_unknown_category_is_refused(tmp_path):
    path = write_coco(write_images(tmp_path, PETS), PETS)
    document = json.loads(path.read_text())
    document["annotations"][1]["category_id"] = 99
    with pytest.raises(InputError, match="annotation 2: there is no category '99'"):
        read(tmp_path, write(path, json.dumps(document)))


@pytest.mark.parametrize("names_file", ["data.yaml", "obj.names", "labels/classes.txt"])
def test_yolo_names_are_resolved_and_images_without_boxes_are_negatives(tmp_path, names_file):
    write_yolo(tmp_path, WITH_NEGATIVE, names_file)
    write_images(tmp_path / "images", [*WITH_NEGATIVE, "f.jpg"])
    write(tmp_path / "README.txt", "About these images")
    for given in (
        (tmp_path,),
        (tmp_path / "images", tmp_path / "labels"),
        (tmp_path, tmp_path / names_file),
    ):
        assert labels_of(read(*given)) == {**WITH_NEGATIVE, "f.jpg": set()}


def test_yolo_with_the_same_names_in_two_parts(tmp_path):
    write_images(tmp_path / "images", ["train/1.jpg", "val/1.jpg"])
    write(tmp_path / "data.yaml", "names:\n  0: no\n  1: 007\n")
    write(tmp_path / "labels/train/1.txt", "0 0.5 0.5 0.1 0.1")
    write(tmp_path / "labels/val/1.txt", "1 0.5 0.5 0.1 0.1")
    assert labels_of(read(tmp_path)) == {"train/1.jpg": {"no"}, "val/1.jpg": {"007"}}
    write(tmp_path / "labels/val/1.txt", "\n2 0.5 0.5 0.1 0.1")
    with pytest.raises(InputError, match="line 2: the class 2 has no name"):
        read(tmp_path)


@pytest.mark.parametrize("outer", ["", "set/", "train/", "seg_train/seg_train/"])
def test_class_folders(tmp_path, outer):
    write_images(tmp_path, [f"{outer}bus/1.jpg", f"{outer}train/1.jpg", "__MACOSX/bus/1.jpg"])
    write_images(tmp_path / outer.replace("train", "test"), ["bus/2.jpg", "train/2.jpg"])
    write(tmp_path / outer / "bus/notes.txt", "Seen on Monday")
    dataset = read(tmp_path)
    assert (dataset.task, dataset.classes, len(dataset.names)) == (
        "multiclass",
        ["bus", "train"],
        4,
    )
    assert all(own == {Path(name).parent.name} for name, own in labels_of(dataset).items())


def test_a_table_adds_groups_to_class_folders(tmp_path):
    write_images(tmp_path / "photos", ["cat/a.jpg", "cat/b.jpg", "dog/c.jpg"])
    table = write(tmp_path / "videos.csv", "file,video\nc.jpg,x\na.jpg,x\nb.jpg,y\n")
    assert read(tmp_path / "photos", features=table, group_column="video").groups.tolist() == [
        0,
        1,
        0,
    ]


def test_several_sets_of_labels_are_refused(tmp_path):
    write_coco(write_xml(write_images(tmp_path, PETS), PETS), PETS)
    with pytest.raises(InputError, match=r"several sets of labels.*--format"):
        read(tmp_path)
    assert labels_of(read(tmp_path, format="coco")) == PETS


def test_a_table_beside_class_folders_is_not_used_silently(tmp_path):
    write_images(tmp_path, ["cat/a.jpg", "dog/b.jpg"])
    write(tmp_path / "credits.csv", "file,author\na.jpg,x\nb.jpg,y\n")
    assert "--format folders" in messages(read(tmp_path), "warning")


@pytest.mark.skipif(not EXPORTS.exists(), reason="the five real exports are not here")
def test_five_real_exports_give_the_same_labels(tmp_path):
    with tarfile.open(EXPORTS) as archive:
        archive.extractall(tmp_path, filter="data")
    root = tmp_path / "label-formats"
    first, *others = (
        summarise(inspect_dataset(read(root / "images", root / export)))["labels"]
        for export in ("voc-xml", "coco-v1", "coco-v2", "yolo", "openimages")
    )
    assert (len(first), sum(map(len, first.values()))) == (100, 164)
    assert others == [first] * 4
