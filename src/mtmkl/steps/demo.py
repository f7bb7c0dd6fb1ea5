"""Generate the demo's images."""

from pathlib import Path

from mtmkl.datasets.archives import new_folder
from mtmkl.datasets.demo import generate_demo


def generate(out: Path, images: int, seed: int) -> None:
    with new_folder(out) as folder:
        generate_demo(folder, images, seed)
