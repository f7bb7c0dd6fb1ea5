import numpy as np
import pytest
from label_files import PLANTED_RELATIONS

from mtmkl import MultiTaskMKL
from mtmkl.datasets.demo import CLASSES, generate_demo
from mtmkl.datasets.images import load_image
from mtmkl.datasets.reading import read_dataset
from mtmkl.evaluation import relations
from mtmkl.evaluation.splits import TRAIN, random_split
from mtmkl.features import dense_sift, nearest_words
from mtmkl.features.vocabulary import learn_vocabulary
from mtmkl.kernels import chi2_distances


def word_kernel(dataset, rng):
    images = (load_image(dataset.image_root / name).mean(axis=2) for name in dataset.names)
    descriptors = np.array([dense_sift(image, step=4, bin_sizes=(4, 6))[0] for image in images])
    vocabulary = learn_vocabulary(np.vstack(descriptors[:30]), 200, 5, rng)
    words = nearest_words(np.vstack(descriptors), vocabulary).reshape(len(descriptors), -1)
    distances = chi2_distances([np.bincount(row, minlength=200) for row in words])
    return np.exp(-distances / distances.mean())


@pytest.mark.parametrize("seed", [10, 11])
def test_the_planted_relations_are_found(tmp_path, seed):
    generate_demo(tmp_path, 600, seed)
    dataset = read_dataset(tmp_path)
    assert dataset.classes == list(CLASSES)
    together, alike, exclusive = (
        PLANTED_RELATIONS[kind] for kind in ("appear_together", "look_alike", "exclude_each_other")
    )

    table = relations.cooccurrence(dataset.labels, CLASSES).set_index(["class", "given"])
    lift = table["probability"] / table["overall_probability"]
    assert lift[together] > 1.8
    assert lift[exclusive] == 0

    # As in the workflow: several splits, each of which trains on a quarter of the images.
    rng = np.random.default_rng(seed)
    kernel = word_kernel(dataset, rng)
    quarters = [np.flatnonzero(random_split(dataset.labels, rng) == TRAIN) for _ in range(5)]
    models = [
        MultiTaskMKL(kernel="precomputed").fit([kernel[np.ix_(rows, rows)]], dataset.labels[rows])
        for rows in quarters
    ]
    tau = relations.score_correlations([model.train_scores_ for model in models], CLASSES)
    tau = tau.set_index(["source", "target"])["tau"]
    assert tau[together] > 0.2
    assert tau[alike] > 0.2
    assert tau[exclusive] < -0.2

    strongest = relations.relations([model.relations_.to_numpy() for model in models], CLASSES)
    pairs = list(dict.fromkeys(map(frozenset, strongest[["source", "target"]].to_numpy())))
    assert set(pairs[:3]) == set(map(frozenset, PLANTED_RELATIONS.values()))


def test_the_seed_alone_decides_the_files(tmp_path):
    def files(name, seed):
        generate_demo(tmp_path / name, 5, seed)
        return [path.read_bytes() for path in sorted((tmp_path / name).rglob("*.*"))]

    assert files("first", 0) == files("again", 0) != files("other", 1)
