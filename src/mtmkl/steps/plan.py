"""Decide which features and kernels a run has, and refuse one that cannot fit."""

import re
from pathlib import Path
from typing import Any

from mtmkl import registry
from mtmkl.errors import InputError
from mtmkl.features.descriptors import DESCRIPTORS
from mtmkl.features.pretrained import model_revision
from mtmkl.launch.estimate import Estimate, estimate_run
from mtmkl.launch.plan import (
    Plan,
    PlannedFeature,
    PlannedKernel,
    Sizes,
    as_run,
    compared,
    model_candidates,
    rows_of,
    stored_kernels,
)
from mtmkl.steps.runner import logger
from mtmkl.storage import read_json, write_json


def plan_run(sizes: Path, out: Path, config: dict[str, Any]) -> None:
    plan, estimate = plan_that_fits(read_json(sizes), config, out.parent)
    logger.info("%s", estimate.describe())
    if estimate.obstacles:
        raise InputError(" ".join(estimate.obstacles))
    for feature in plan["features"].values():
        if model := feature["settings"].get("model"):
            # Fetched here, on the machine that has the network, and pinned for all later jobs.
            feature["settings"]["revision"] = model_revision(model)
    write_json(out, plan)


def plan_that_fits(sizes: Sizes, config: dict[str, Any], folder: Path) -> tuple[Plan, Estimate]:
    """The first of the choices for ``landmarks`` that is within the limits, or else the last."""
    exact = make_plan(sizes, config)
    for count in _landmark_choices(exact, config):
        plan = _on_landmarks(exact, config, count) if count else exact
        if not (estimate := estimate_run(plan, as_run(plan, config), folder)).obstacles:
            break
    return plan, estimate


def _landmark_choices(exact: Plan, config: dict[str, Any]) -> list[int | None]:
    wanted, items = config["landmarks"], exact["items"]
    if wanted != "auto":
        return [wanted and min(wanted, items)]
    # The images' landmarks are drawn once for all splits, and a fit uses only its own.
    usual = registry.usual_landmarks(exact["has_gaps"]) * (2 if exact["features"] else 1)
    counts = [count for count in (usual, usual // 2, usual // 4, usual // 8) if count < items / 2]
    # A run of the papers' methods alone would lose too many of them to switch for speed.
    families = {row.family for row in rows_of(compared(exact["task"], config), config)}
    is_large = items > registry.EXACT_ITEMS and "auto" in families
    return [*counts] if is_large else [None, *counts]


def _on_landmarks(exact: Plan, config: dict[str, Any], count: int) -> Plan:
    task, own = exact["task"], config["estimators"]
    only_tables = not stored_kernels(exact)

    def can_run(name: str) -> bool:
        if name not in own:
            return registry.row(name).takes_landmarks
        from mtmkl.methods.foreign import build  # slow to import

        return only_tables and not build(name, own[name], {}).__sklearn_tags__().input_tags.pairwise

    asked = dict.fromkeys([*compared(task, config), *filter(None, [config["model"]["method"]])])
    return exact | {"landmarks": count, "left_out": [name for name in asked if not can_run(name)]}


def make_plan(sizes: Sizes, config: dict[str, Any]) -> Plan:
    """An exact run: the sizes, ``features`` and ``kernels`` by id, and the ``shards``' rows."""
    for name in model_candidates(sizes["task"], config):
        registry.row(name, sizes["task"])  # only now is it known whether it suits the task
    settings = config["features"]
    features = _image_features(settings) if sizes["images_digest"] else {}
    kernels: dict[str, PlannedKernel] = {}
    for name, feature in features.items():
        tilings = feature["settings"]["tilings"]
        levels = {
            f"{name}_{tiling}": PlannedKernel(feature=name, tiling=tiling) for tiling in tilings
        }
        kernels |= levels
        # The levels of a Fisher vector are linear kernels, which every method adds up anyway.
        if settings["pyramid_kernels"] and len(levels) > 1 and "axes" not in feature["settings"]:
            kernels[f"{name}_pyramid"] = {"sum_of": list(levels)}
    for name, table in sizes["tables"].items():
        taken = {kernel.get("name", key) for key, kernel in kernels.items()}
        clashes = table["name"] in taken
        kernels[name] = table | {"name": f"{table['name']} ({name})" if clashes else table["name"]}
    if not kernels:
        raise InputError(
            "There are no kernels: set colour_sets, fisher, descriptors or pretrained "
            "under features."
        )
    items, per_job = sizes["items"], settings["images_per_job"]
    shards = [[first, min(first + per_job, items)] for first in range(0, items, per_job)]
    return {
        **sizes,
        "features": features,
        "kernels": kernels,
        "shards": shards,
        "landmarks": None,
        "left_out": [],
    }


def _image_features(settings: dict[str, Any]) -> dict[str, PlannedFeature]:
    sampling = {key: settings[key] for key in ("max_side", "tilings", "step", "bin_sizes")}
    features: dict[str, PlannedFeature] = {
        f"sift_{colours}_{words}": {"words": words, "settings": {"kind": colours, **sampling}}
        for colours in settings["colour_sets"]
        for words in settings["words"]
    }
    for name in settings["fisher"]["descriptors"]:
        own = {key: value for key, value in settings["fisher"][name].items() if value}
        own = {"kind": f"fisher_{name}"} | sampling | own
        features[f"fisher_{name}"] = {"words": own.pop("gaussians"), "settings": own}
    for name in settings["descriptors"]:
        tilings = settings["tilings"][: DESCRIPTORS[name].levels]
        described = {"kind": name, "max_side": settings["max_side"], "tilings": tilings}
        features[name] = {"words": None, "settings": described}
    for model in settings["pretrained"]:
        name = re.sub(r"\W", "_", Path(model).name.lower(), flags=re.ASCII)
        while name in features:
            name += "_"
        whole_image = {"kind": "pretrained", "max_side": settings["max_side"], "tilings": ["1x1"]}
        features[name] = {"words": None, "settings": whole_image | {"model": model}}
    return features
