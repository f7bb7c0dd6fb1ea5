"""Dense SIFT, the word search, Fisher vectors and χ² distances against their peers, on one thread.

    python benchmarks/features.py RUN

RUN is the output folder of a `voc-fisher` run, for photographs, vocabularies and histograms.
The peers are VLFeat (Debian's libvlfeat-dev), OpenCV, NumPy's BLAS and scikit-learn.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel
from threadpoolctl import threadpool_limits

from mtmkl.datasets.images import load_image
from mtmkl.features import dense_sift, nearest_words
from mtmkl.features.extractor import Feature, local_descriptors
from mtmkl.features.fisher import FisherEncoder, gradients, places
from mtmkl.io.storage import read_json
from mtmkl.kernels import chi2_distances
from mtmkl.launch.provenance import processor
from mtmkl.steps.distances import read_vectors
from mtmkl.steps.features import Vocabulary

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import vlfeat

IMAGES = 6
PEER_CHI2_ROWS = 40


def timed(function: Callable[..., Any], inputs: list[Any]) -> tuple[float, list[Any]]:
    """The least mean seconds an input in three rounds, and the results."""
    rounds = []
    for _ in range(3):
        started = time.process_time()
        results = [function(argument) for argument in inputs]
        rounds.append((time.process_time() - started) / len(inputs))
    return min(rounds), results


def print_row(step: str, ours: float, peer: str, theirs: float, agreement: str) -> None:
    times = f"{1000 * ours:,.1f} ms | {peer} | {1000 * theirs:,.0f} ms"
    print(f"| {step} | {times} | {theirs / ours:.0f}× | {agreement} |", flush=True)


def compare_sift(images: list[np.ndarray]) -> None:
    greys = [image.mean(axis=2).astype(np.uint8) for image in images]
    seconds, ours = timed(dense_sift, greys)
    peer_seconds, theirs = timed(vlfeat.dense_sift, greys)
    pairs = zip(ours, theirs, strict=True)
    error = np.concatenate([np.abs(a[0].astype(int) - b[0]) for a, b in pairs])
    agreement = f"{(error == 0).mean():.2%} of bytes equal, {(error <= 1).mean():.4%} within 1"
    print_row("Dense SIFT, one channel", seconds, "VLFeat, fast mode", peer_seconds, agreement)

    def keypoints(grey: np.ndarray) -> list[cv2.KeyPoint]:
        # OpenCV's spatial bin is 1.5 times a keypoint's size.
        return [
            cv2.KeyPoint(float(x), float(y), size / 1.5, 0)
            for size in (4, 6, 8)
            for x, y in dense_sift(grey, bin_sizes=[size])[1]
        ]

    opencv = cv2.SIFT_create()
    peer_seconds, _ = timed(lambda job: opencv.compute(*job), [(g, keypoints(g)) for g in greys])
    print_row("Dense SIFT, one channel", seconds, "OpenCV", peer_seconds, "same grid and bins")


def compare_words(images: list[np.ndarray], feature: Feature, words: np.ndarray) -> None:
    descriptors = [local_descriptors(image, feature)[0] for image in images]
    floats = words.astype(np.float32)
    half_lengths = np.square(floats).sum(axis=1) / 2

    def by_gemm(rows: np.ndarray) -> np.ndarray:
        blocks = np.array_split(rows.astype(np.float32), len(rows) // 1000 + 1)
        return np.concatenate([(block @ floats.T - half_lengths).argmax(1) for block in blocks])

    seconds, ours = timed(lambda rows: nearest_words(rows, words), descriptors)
    peer_seconds, theirs = timed(by_gemm, descriptors)
    same = (np.concatenate(ours) == np.concatenate(theirs)).mean()
    step = f"Nearest of {len(words):,} words, {feature.kind}"
    print_row(step, seconds, "float32 GEMM", peer_seconds, f"{same:.1%} the same words")


def compare_fisher(images: list[np.ndarray], feature: Feature, encoder: FisherEncoder) -> None:
    """From the projected descriptors to the plain gradients, as VLFeat's call goes."""
    mixture, points = encoder.mixture, []
    for image in images:
        descriptors, positions = local_descriptors(image, feature)
        projected = (descriptors - encoder.centre) @ encoder.axes
        points.append(np.hstack([projected, places(positions, image.shape)]))

    seconds, ours = timed(
        lambda rows: gradients(mixture, mixture.moments(rows)) / len(rows), points
    )
    peer_seconds, theirs = timed(lambda rows: vlfeat.fisher_vector(rows, mixture), points)
    pairs = zip(ours, theirs, strict=True)
    error = max(np.linalg.norm(a.ravel() - b) / np.linalg.norm(b) for a, b in pairs)
    step = "Fisher vector, {} Gaussians in {} dimensions".format(*mixture.means.shape)
    print_row(step, seconds, "VLFeat", peer_seconds, f"relative difference {error:.0e}")


def compare_chi2(counts: np.ndarray) -> None:
    histograms = (counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)
    seconds, (ours,) = timed(chi2_distances, [histograms])
    # scikit-learn does the same work for every row, so some rows are timed and scaled up.
    some = histograms[:PEER_CHI2_ROWS]
    peer_seconds, (theirs,) = timed(lambda rows: additive_chi2_kernel(rows, histograms), [some])
    peer_seconds *= len(histograms) / len(some)
    error = np.abs(ours[: len(some)] + theirs).max()
    step = "χ², {:,} × {:,} histograms".format(*histograms.shape)
    print_row(step, seconds, "scikit-learn", peer_seconds, f"largest difference {error:.0e}")


def main(run: Path) -> None:
    work = run / "work"
    listing, features = read_json(work / "images.json"), read_json(work / "plan.json")["features"]
    chosen = np.random.default_rng(0).choice(listing["names"], IMAGES, replace=False)
    images = [load_image(run / listing["root"] / name) for name in chosen]
    print(f"{processor()}, one thread; mean of {IMAGES} images\n")
    print("| Step | mtmkl | Peer | Peer's time | Ratio | Agreement |\n|---|--:|---|--:|--:|---|")
    compare_sift(images)
    for name, feature in features.items():
        words = Vocabulary.load(work / "vocabularies" / f"{name}.h5").words
        settings = Feature(**feature["settings"])
        if settings.is_fisher:
            compare_fisher(images, settings, FisherEncoder.from_array(words))
        else:
            compare_words(images, settings, words)
    for tiling in ("1x1", "2x2"):
        compare_chi2(read_vectors(work / "features" / next(iter(features)) / "0.h5", tiling))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        main(Path(sys.argv[1]))
