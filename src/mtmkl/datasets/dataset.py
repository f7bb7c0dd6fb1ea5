"""What every reader returns: labelled items, and what was found wrong with them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Problem:
    """An error stops a run, a warning deserves a look, a notice says what was done."""

    severity: Literal["error", "warning", "notice"]
    message: str


@dataclass
class Dataset:
    """Items (images or table rows) with their labels."""

    format: str
    names: list[str]
    """An image's POSIX path below ``image_root``, or a row's id."""
    classes: list[str]
    labels: np.ndarray
    """int8 (items, classes): 1 present, -1 absent, 0 left out of that class."""
    image_root: Path | None = None
    checksums: list[str] = field(default_factory=list)
    """The SHA-256 of each image's bytes, once the images have been inspected."""
    views: dict[str, np.ndarray] = field(default_factory=dict)
    """Feature tables, each (items, features)."""
    kernels: dict[str, np.ndarray] = field(default_factory=dict)
    """Precomputed kernels, each (items, items)."""
    groups: np.ndarray | None = None
    """int (items,): no split or fold separates items of one group."""
    parts: np.ndarray | None = None
    """int8 (items,): the user's own split; 0 training, 1 validation, 2 test."""
    problems: list[Problem] = field(default_factory=list)
