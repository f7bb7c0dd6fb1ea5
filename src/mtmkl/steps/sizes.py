"""What the workflow needs to know about the data in order to plan a run."""

import hashlib

import numpy as np

from mtmkl.datasets.dataset import Dataset
from mtmkl.datasets.images import load_image
from mtmkl.launch.plan import Sizes

IMAGES_MEASURED = 20


def measure(dataset: Dataset) -> Sizes:
    """Counts, and digests that change when, and only when, the pixels or features do."""
    has_images = dataset.image_root is not None
    tables = {"table": dataset.views, "given": dataset.kernels}
    return {
        "task": dataset.task,
        "items": len(dataset.names),
        "classes": len(dataset.classes),
        "has_gaps": _has_gaps(dataset.labels),
        "own_split": dataset.parts is not None,
        "images_digest": _digest("".join(dataset.checksums).encode()) if has_images else None,
        "image_shapes": _some_shapes(dataset),
        "tables": {
            f"{prefix}{position}": {
                "kind": prefix,
                "name": name,
                "columns": array.shape[1],
                "digest": _digest(np.ascontiguousarray(array).data),
            }
            for prefix, arrays in tables.items()
            for position, (name, array) in enumerate(arrays.items(), 1)
        },
    }


def _has_gaps(labels: np.ndarray) -> bool:
    unknown = np.isnan(labels) if labels.dtype.kind == "f" else labels == 0
    return bool((unknown.any(axis=1) & ~unknown.all(axis=1)).any())


def _digest(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()


def _some_shapes(dataset: Dataset) -> list[tuple[int, ...]]:
    if dataset.image_root is None:
        return []
    names = dataset.names[:: max(1, len(dataset.names) // IMAGES_MEASURED)]
    return [load_image(dataset.image_root / name, max_side=1000).shape[:2] for name in names]
