"""A costly step's output may change only with its version, or users would keep stale files.

After raising a version, run this file with Python. It records only what that version bears on.
"""

import json
import tempfile
from collections import defaultdict
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

from mtmkl.features.colour import COLOUR_SETS
from mtmkl.features.extractor import DESCRIPTORS
from mtmkl.launch.fingerprints import STEP_VERSIONS
from mtmkl.steps import demo, distances, features, landmark_distances

RECORD = Path(__file__).with_name("step_outputs.json")
IMAGES, TILINGS = 6, ["1x1", "2x1"]
VOCABULARY, VECTORS = "features.learn_vocabulary", "features.describe_images"
# With the steps that feed each. A download has its checksum.
STEPS = {
    "demo.generate": [],
    VOCABULARY: [],
    VECTORS: [VOCABULARY],
    "distances.compute_distances": [VOCABULARY, VECTORS],
    "landmark_distances.gather": [VOCABULARY, VECTORS],
    "landmark_distances.measure": [VOCABULARY, VECTORS, "landmark_distances.gather"],
}


def versions_behind(step):
    return [STEP_VERSIONS[name] for name in (*STEPS[step], step)]


def sketch(values):
    """The size, and random projections: they move as far as the values do."""
    values = np.ravel(values).astype(float)
    projections = np.random.default_rng(0).normal(size=(3, values.size)) @ values
    return [values.size, *(float(f"{x:.7g}") for x in (np.linalg.norm(values), *projections))]


def sketch_of_file(path):
    with h5py.File(path) as file:
        keys = sorted(key for key in file if key in ("words", "matrix", "landmarks", *TILINGS))
        arrays = [file[key][()].ravel() for key in keys]
    # A Fisher vocabulary is a record of float32 arrays.
    return sketch(np.concatenate([a.view("f4") if a.dtype.names else a for a in arrays]))


def write_images(folder):
    """By integer arithmetic, which is the same on every processor. They need scaling down."""
    rng, names = np.random.default_rng(0), [f"{number}.png" for number in range(IMAGES)]
    for name in names:
        patches = rng.integers(0, 200, (10, 12, 3)).repeat(8, 0).repeat(8, 1)
        pixels = patches + rng.integers(0, 56, patches.shape)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / name)
    listing = {"root": str(folder), "names": names, "checksums": names, "grey_ranges": {}}
    (folder / "images.json").write_text(json.dumps(listing))
    return folder / "images.json"


def outputs_in(folder):
    found, images = defaultdict(dict), write_images(folder)

    def keep(step, kind, path):
        found[step][kind] = sketch_of_file(path)
        return path

    sampling = {"max_side": 64, "step": 4, "bin_sizes": [4, 6], "tilings": TILINGS}
    kinds = {kind: {} for kind in COLOUR_SETS}
    kinds |= {kind: {"tilings": TILINGS[: own.levels]} for kind, own in DESCRIPTORS.items()}
    kinds |= {kind: {"axes": 4} for kind in ("fisher_sift", "fisher_colour")}
    for kind, own in kinds.items():
        feature, words, out = {"kind": kind} | sampling | own, None, folder / f"{kind}.h5"
        if kind not in DESCRIPTORS:
            sample = {"images": 4, "descriptors_per_word": 20, "rounds": 2, "seed": 0}
            features.learn_vocabulary(images, out, feature, 3 if own else 8, sample)
            words = keep(VOCABULARY, kind, out)
        features.describe_images(images, words, out := folder / "vectors.h5", feature, [0, IMAGES])
        vectors = keep(VECTORS, kind, out)
        kernel = {"feature": kind, "tiling": feature["tilings"][-1]}
        distances.compute_distances([vectors], store := folder / f"{kind}_2x1.h5", kernel, IMAGES)
        keep("distances.compute_distances", kind, store)
        landmark_distances.gather([vectors], landmarks := folder / "landmarks.h5", IMAGES, 3)
        keep("landmark_distances.gather", kind, landmarks)
        landmark_distances.measure(vectors, landmarks, out := folder / "measured.h5")
        keep("landmark_distances.measure", kind, out)
    levels = [folder / "grey_2x1.h5", folder / "lbp_2x1.h5"]
    distances.compute_distances(levels, out := folder / "sum.h5", {"sum_of": []}, IMAGES)
    keep("distances.compute_distances", "sum", out)

    demo.generate(folder / "demo", 3, 0)
    pictures = [np.asarray(Image.open(path)) for path in sorted(folder.glob("demo/**/*.jpg"))]
    labels = b"".join(path.read_bytes() for path in sorted(folder.glob("demo/**/*.txt")))
    found["demo.generate"] = {"jpeg": sketch(pictures), "labels": sketch(list(labels))}
    return found


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    return outputs_in(tmp_path_factory.mktemp("steps"))


def test_every_costly_step_is_guarded():
    assert STEPS.keys() == STEP_VERSIONS.keys() - {"download.download"}


@pytest.mark.parametrize("step", STEPS)
def test_the_output_is_what_this_version_recorded(step, outputs):
    recorded = json.loads(RECORD.read_text())[step]
    assert recorded["versions"] == versions_behind(step), f"Record it: python {__file__}"
    for kind, (size, norm, *projections) in recorded["outputs"].items():
        # Gaussians are learnt with the processor's BLAS, and JPEG libraries differ.
        tolerance = 1e-2 if kind.startswith(("fisher", "jpeg")) else 1e-4
        expected = [size, *(pytest.approx(x, abs=tolerance * norm) for x in (norm, *projections))]
        assert outputs[step][kind] == expected, f"{kind} has changed: raise the version of {step}"


if __name__ == "__main__":
    record = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, new in outputs_in(Path(scratch)).items():
            old = record.get(name, {})
            kept = old["outputs"] if old.get("versions") == versions_behind(name) else {}
            record[name] = {"versions": versions_behind(name), "outputs": new | kept}
    lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in record.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
