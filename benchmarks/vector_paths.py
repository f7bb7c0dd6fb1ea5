"""The word search on each vector path that this processor has.

python benchmarks/vector_paths.py PHOTOGRAPHS
"""

import hashlib
import os
import subprocess
import sys
import time
import timeit
from pathlib import Path

import llvmlite.binding
import numpy as np

from mtmkl.datasets.images import load_image
from mtmkl.features import dense_sift, nearest_words
from mtmkl.launch.provenance import processor

IMAGES, WORDS = 6, 4000
FEATURES = {"avx512bw": "+avx2,+fma,+avx512f,+avx512bw", "avx2": "+avx2,+fma", "portable": ""}


def measure(folder: Path) -> None:
    """Print the milliseconds for an image, and a hash of the words that were found."""
    images = (load_image(path, 500) for path in sorted(folder.glob("*.jpg"))[:IMAGES])
    descriptors = np.vstack([dense_sift(image.mean(2).astype(np.uint8))[0] for image in images])
    words = np.random.default_rng(0).permutation(descriptors)[:WORDS]
    found = hashlib.sha256(nearest_words(descriptors, words).tobytes()).hexdigest()[:8]
    search = timeit.Timer(lambda: nearest_words(descriptors, words), timer=time.process_time)
    print(f"{1000 * min(search.repeat(3, 1)) / IMAGES:.0f} ms, words {found}")


if __name__ == "__main__":
    if "NUMBA_CPU_FEATURES" in os.environ:
        measure(Path(sys.argv[1]))
        sys.exit()
    print(processor())
    for path, features in FEATURES.items():
        if not features or llvmlite.binding.get_host_cpu_features().get(path):
            numba = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
            print(f"{path}: ", end="", flush=True)
            subprocess.run([sys.executable, *sys.argv], env=os.environ | numba, check=True)
