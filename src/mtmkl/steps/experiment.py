"""From a run's files to the arrays that the methods work on."""

from pathlib import Path
from typing import Any

from mtmkl.extras import resolve_device
from mtmkl.io.records import Labels
from mtmkl.io.storage import open_hdf5, read_names
from mtmkl.kernels.store import KernelStore
from mtmkl.kernels.views import Matrix, Table, View
from mtmkl.launch.plan import PlannedKernel
from mtmkl.methods.experiment import Experiment


def open_experiment(
    labels: Path,
    tables: Path,
    stores: list[Path],
    kernels: list[tuple[str, PlannedKernel]],
    config: dict[str, Any],
    estimators: dict[str, Any] | None = None,
    device: str = "cpu",
) -> Experiment:
    """``config`` is the part that the step's results depend on."""
    planned, store_of = dict(kernels), {store.stem: store for store in stores}

    def view(key: str, kernel: PlannedKernel) -> View:
        levels = [planned[level] for level in kernel.get("sum_of", [key])]
        feature = levels[0].get("feature", "")
        if key in store_of:
            return Matrix.stored(KernelStore(store_of[key]), feature)
        if feature:
            shards = [store for store in stores if store.parent.name == feature]
            tilings = [level["tiling"] for level in levels]
            return Matrix.stored(KernelStore(*shards, tilings=tilings), feature, key)
        with open_hdf5(tables, "tables") as file:
            return Table(kernel["name"], file[key][()], read_names(file, f"{key} columns") or None)

    views = [view(key, kernel) for key, kernel in kernels]
    config = config | {"estimators": estimators or {}}
    return Experiment(Labels.load(labels), views, config, resolve_device(device))
