"""From a run's files to the arrays that the methods work on."""

from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from mtmkl.kernels.landmark_store import LandmarkStore
from mtmkl.kernels.store import KernelStore
from mtmkl.kernels.views import Matrix, Table, View
from mtmkl.launch.plan import PlannedKernel
from mtmkl.methods.experiment import Experiment
from mtmkl.records import Labels
from mtmkl.storage import open_hdf5, read_names


class Setup(TypedDict):
    kernels: list[tuple[str, PlannedKernel]]
    """The plan's, in order."""
    config: dict[str, Any]
    """The part that the step's results depend on."""
    code: str
    """A hash of the methods' code, which only makes an edit rerun the step."""


def open_experiment(labels: Path, tables: Path, stores: list[Path], setup: Setup) -> Experiment:
    kernels, store_of = dict(setup["kernels"]), {store.stem: store for store in stores}

    def view(key: str, kernel: PlannedKernel) -> View:
        levels = [kernels[each] for each in kernel.get("sum_of", [key])]
        feature = levels[0].get("feature", "")
        if key in store_of:
            return Matrix.stored(KernelStore(store_of[key]), feature)
        if feature:
            shards = [store for store in stores if store.parent.name == feature]
            source = LandmarkStore(shards, [level["tiling"] for level in levels])
            rows = np.arange(source.size)
            return Matrix(key, source, rows, source.is_distance, source.landmarks, group=feature)
        with open_hdf5(tables, "tables") as file:
            return Table(kernel["name"], file[key][()], read_names(file, f"{key} columns") or None)

    return Experiment(
        Labels.load(labels), [view(*each) for each in kernels.items()], setup["config"]
    )
