"""Random labels survive every format. No damaged file is misread in silence, or crashes."""

import json
import shutil
from contextlib import suppress

import h5py
import numpy as np
import pandas as pd
import pytest
from label_files import (
    AWKWARD_CLASSES,
    PETS,
    WRITERS,
    classes_in,
    labels_of,
    messages,
    read,
    write,
    write_images,
)
from scipy.io import savemat

from mtmkl.datasets.images import load_image
from mtmkl.datasets.inspection import inspect_dataset
from mtmkl.datasets.summary import describe, summarise
from mtmkl.errors import InputError

TRIALS = 40
# Enough of each class that a misspelt label makes a class which is too rare, and is named.
HERD = {f"{copy}{name}": own for copy in "pqrst" for name, own in PETS.items()}
NAMES = [f"{stem}.jpg" for stem in ("001", "002", "10", "a b", "c.d", "é", "NA", "x", "y", "z")]


def damage(content, rng):
    """Cut the bytes short, or overwrite, remove or insert a few."""
    place = int(rng.integers(len(content) + 1))
    signs = rng.choice(list(b'",;\n\t[]{}<>&:-01 '), rng.integers(1, 4)).astype(np.uint8).tobytes()
    noise = rng.bytes(int(rng.integers(1, 5)))
    return [
        content[:place],
        content[:place] + noise + content[place + len(noise) :],
        content[:place] + content[place + int(rng.integers(1, 20)) :],
        content[:place] + signs + content[place:],
    ][rng.integers(4)]


def damaged_readings(files, read_again, trials=TRIALS):
    """Each damaged file that is not refused, while it is damaged, with its reading."""
    rng = np.random.default_rng(0)
    for _ in range(trials):
        path = files[rng.integers(len(files))]
        sound = path.read_bytes()
        path.write_bytes(damage(sound, rng))
        with suppress(InputError):
            yield path, read_again()
        path.write_bytes(sound)


def check_damaged_copies(files, read_again):
    assert len(list(damaged_readings(files, read_again))) < TRIALS


def is_one_class_renamed(labels, others):
    ours, theirs = (
        {name: sorted(image for image in own if name in own[image]) for name in classes_in(own)}
        for own in (labels, others)
    )
    renamed = [name for name in theirs if theirs[name] != ours.get(name)]
    same_samples = sorted(ours.values()) == sorted(theirs.values())
    return same_samples and len(renamed) == 1 and renamed[0].isprintable()


def statements(path, writer):
    """A file without what says nothing: white space, COCO's other keys, and where boxes lie."""
    if writer == "coco":
        annotations = json.loads(path.read_bytes())["annotations"]
        return [(record["image_id"], record["category_id"]) for record in annotations]
    if writer == "yolo" and path.suffix == ".txt":
        return [float(line.split()[0]) for line in path.read_text().splitlines()]
    return b"".join(path.read_bytes().split())


def check(*given, **options):
    return describe(json.loads(json.dumps(summarise(inspect_dataset(read(*given, **options))))))


@pytest.mark.parametrize("writer", WRITERS)
def test_random_labels_come_back(tmp_path, writer):
    images = write_images(tmp_path / "images", NAMES)
    # A devkit keeps its classes in file names.
    pool = [name for name in AWKWARD_CLASSES if writer != "voc" or "/" not in name]
    for seed in range(8):
        rng = np.random.default_rng(seed)
        classes = rng.permutation(pool)[: rng.integers(3, 9) if seed else None].tolist()
        labels = {
            name: {label for label in classes if rng.random() < 0.4}
            for name in rng.permutation(NAMES).tolist()
        }
        dataset = read(images, WRITERS[writer](tmp_path / str(seed), labels))
        assert labels_of(dataset) == labels
        assert dataset.names == sorted(NAMES)


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("trials", [25, pytest.param(120, marks=pytest.mark.slow)])
def test_damaged_labels(tmp_path, writer, trials):
    """Only a file that is as sound as before, but says something else, may pass in silence."""
    images = write_images(tmp_path / "images", HERD)
    given = WRITERS[writer](folder := tmp_path / "labels", HERD)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    usual = inspect_dataset(read(images, given)).problems
    for path, dataset in damaged_readings(files, lambda: read(images, given), trials):
        if (labels := labels_of(dataset)) == HERD or is_one_class_renamed(HERD, labels):
            continue
        if set(inspect_dataset(dataset).problems) <= set(usual):
            WRITERS[writer](tmp_path / "again", labels)
            sound = tmp_path / "again" / path.relative_to(folder)
            assert statements(path, writer) == statements(sound, writer)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,cat\na.jpg,1,0\nb.jpg,0,1\n", "header is one cell short"),
        ("file,,dog\na.jpg,1,0\nb.jpg,0,1\nc.jpg,0,1\n", "passed over the columns '2'"),
        ("file,cat,,dog\na.jpg,1,1,0\nb.jpg,0,0,1\n", "column 3 has no name"),
        ("file,tags\na.jpg,cat;dog\nb.jpg", "line 3: it has 1 cell, but the header has 2"),
        ("file,tags\na.jpg,['cat']\nb.jpg,t']\nc.jpg,['dog']\n", 'line 3: "t\']" is no list'),
        ("file,cat,do\x03\na.jpg,1,0\nb.jpg,0,1\n", "control character"),
    ],
)
def test_signs_of_damage_are_named(tmp_path, text, message):
    assert message in messages(read(write_images(tmp_path, PETS), write(tmp_path / "t.csv", text)))


def test_records_and_boxes_that_ran_together_are_refused(tmp_path):
    images = write_images(tmp_path / "images", PETS)
    with pytest.raises(InputError, match=r"the key 'a\.jpg' occurs twice"):
        read(images, write(tmp_path / "t.json", '{"a.jpg": ["cat"], "a.jpg": ["dog"]}'))
    boxes = WRITERS["yolo"](tmp_path / "yolo", PETS)
    write(boxes / "labels/b.txt", "1 0.5 0.5 0.1.5 0.1 0.1")
    with pytest.raises(InputError, match="is not a class and a box"):
        read(images, boxes)


@pytest.mark.parametrize("name", ["a.csv", "a.csv.xz", "a.npz", "a.mat", "a.h5"])
def test_damaged_features(tmp_path, name):
    features = np.random.default_rng(0).random((8, 2)).round(2)
    arrays = {"X": features, "K": features @ features.T, "y": np.arange(8) % 2}
    path = tmp_path / name
    if name == "a.npz":
        np.savez(path, **arrays)
    elif name == "a.mat":
        savemat(path, arrays)
    elif name == "a.h5":
        with h5py.File(path, "w") as file:
            file.update(arrays)
    else:
        pd.DataFrame(features, columns=["a", "b"]).assign(label=arrays["y"]).to_csv(path)
    check_damaged_copies([path], lambda: check(path))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "bmp", "gif"])
def test_damaged_images(tmp_path, suffix):
    path = write_images(tmp_path, [f"a.{suffix}"]) / f"a.{suffix}"
    check_damaged_copies([path], lambda: load_image(path))


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_damaged_archives(tmp_path, kind):
    write_images(tmp_path / "set", ["cat/a.jpg", "dog/b.jpg"])
    path = tmp_path / shutil.make_archive(tmp_path / "a", kind, tmp_path / "set")
    check_damaged_copies([path], lambda: check(path, unpack_to=tmp_path / "out"))
    assert not list((tmp_path / "out").glob(".partial*"))
