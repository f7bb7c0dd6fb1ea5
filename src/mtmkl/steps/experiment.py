"""From a run's files to the arrays that the methods work on."""

from pathlib import Path
from typing import Any, TypedDict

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
        if key in store_of:
            level = kernels[kernel["sum_of"][0]] if "sum_of" in kernel else kernel
            return Matrix.stored(KernelStore(store_of[key]), level.get("feature", ""))
        with open_hdf5(tables, "tables") as file:
            return Table(kernel["name"], file[key][()], read_names(file, f"{key} columns") or None)

    return Experiment(
        Labels.load(labels), [view(*each) for each in kernels.items()], setup["config"]
    )
