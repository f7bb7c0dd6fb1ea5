"""``work/plan.json``: what a run is made of, once its data has been checked."""

from collections.abc import Mapping
from typing import Any, TypedDict

from mtmkl import registry

Config = Mapping[str, Any]


class PlannedFeature(TypedDict):
    words: int | None
    """Or Gaussians."""
    settings: dict[str, Any]
    """The fields of `mtmkl.features.extractor.Feature`."""


class PlannedKernel(TypedDict, total=False):
    """A feature at one tiling; or the sum of such; or else a user's table or given kernel."""

    feature: str
    tiling: str
    sum_of: list[str]
    kind: str
    name: str
    columns: int
    digest: str


class Sizes(TypedDict):
    task: str
    items: int
    classes: int
    own_split: bool
    images_digest: str | None
    image_shapes: list[tuple[int, ...]]
    tables: dict[str, PlannedKernel]


class Plan(Sizes):
    features: dict[str, PlannedFeature]
    kernels: dict[str, PlannedKernel]
    shards: list[list[int]]
    """The first row of each job's images, and the row after its last."""


def stored_kernels(kernels: Mapping[str, PlannedKernel]) -> list[str]:
    """Those with a store. A table has none, as it is scaled anew for each training set."""
    return [key for key, kernel in kernels.items() if kernel.get("kind") != "table"]


def split_count(plan: Sizes, config: Config) -> int:
    """A user's own split is run once."""
    return 1 if plan["own_split"] else config["splits"]


def rows_of(names: list[str], config: Config) -> list[registry.Row]:
    return [registry.row(name, estimators=config["estimators"]) for name in names]


def compared(task: str, config: Config) -> list[str]:
    """The methods that the tables and figures show, in order."""
    section = config if task == registry.MULTILABEL else config[task]
    return list(dict.fromkeys([*section["methods"], *config["estimators"]]))


def model_candidates(task: str, config: Config) -> list[str]:
    """The methods among which validation chooses the one that ``model.h5`` holds."""
    if config["model"]["method"]:
        return [config["model"]["method"]]
    rows = rows_of(compared(task, config), config)
    names = [row.name for row in rows if row.can_be_saved and not row.is_rival]
    return names or [registry.DEFAULT_MODEL[task]]


def uncompared(task: str, config: Config) -> list[str]:
    """The methods that are fitted only for the model, or as a second stage's twin."""
    shown = compared(task, config)
    rows = [] if config["results"]["paper_comparison"] else rows_of(shown, config)
    twins = [row.twin for row in rows if row.twin and row.can_be_saved and not row.is_rival]
    return [
        name for name in dict.fromkeys(twins + model_candidates(task, config)) if name not in shown
    ]
