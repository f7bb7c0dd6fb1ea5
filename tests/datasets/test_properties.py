"""Random labels survive every format, and no damaged file ends in a traceback."""

import json
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
from label_files import AWKWARD_CLASSES, PETS, WRITERS, labels_of, read, write_images
from scipy.io import savemat

from mtmkl.datasets.images import load_image
from mtmkl.datasets.inspection import inspect_dataset
from mtmkl.datasets.summary import describe, summarise
from mtmkl.errors import InputError

TRIALS = 40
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


def check_damaged_copies(files, read_again):
    rng = np.random.default_rng(0)
    refused = 0
    for _ in range(TRIALS):
        path = files[rng.integers(len(files))]
        sound = path.read_bytes()
        path.write_bytes(damage(sound, rng))
        try:
            read_again()
        except InputError:
            refused += 1
        path.write_bytes(sound)
    assert refused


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
            name: {each for each in classes if rng.random() < 0.4}
            for name in rng.permutation(NAMES).tolist()
        }
        dataset = read(images, WRITERS[writer](tmp_path / str(seed), labels))
        assert labels_of(dataset) == labels
        assert dataset.names == sorted(NAMES)


@pytest.mark.parametrize("writer", WRITERS)
def test_damaged_labels(tmp_path, writer):
    images = write_images(tmp_path / "images", PETS)
    given = WRITERS[writer](tmp_path / "labels", PETS)
    files = sorted(path for path in (tmp_path / "labels").rglob("*") if path.is_file())
    check_damaged_copies(files, lambda: check(images, given))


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
