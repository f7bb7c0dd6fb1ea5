"""Fetch a paper's data set."""

from pathlib import Path

from mtmkl.datasets.archives import fetch


def download(out: Path, url: str, checksum: str) -> None:
    fetch(url, checksum, out)
