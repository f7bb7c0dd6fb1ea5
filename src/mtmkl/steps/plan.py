"""Decide which features and kernels a run has, and refuse one that cannot fit."""

import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mtmkl.errors import InputError
from mtmkl.io.storage import read_json, write_json
from mtmkl.launch import Config
from mtmkl.launch.costs import Costs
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
from mtmkl.memory import memory_bytes
from mtmkl.methods import registry
from mtmkl.steps.runner import logger
from mtmkl.task_specs import TASKS

FEWER_KERNELS = "use fewer kernels (features.colour_sets, features.tilings)"


class Estimate(NamedTuple):
    cpu_minutes: float
    memory_gb: float
    """Of the largest job."""
    disk_gb: float
    obstacles: list[str]
    remark: str

    def describe(self) -> str:
        return (
            f"A full run is likely to take {self.cpu_minutes:,.1f} CPU-minutes "
            f"(divide by the cores), {self.memory_gb:.1f} GB of memory for its largest job "
            f"and {max(self.disk_gb, 0.1):.1f} GB of disk. {self.remark}"
        ).strip()


def plan_run(sizes: Path, out: Path, config: Config) -> None:
    plan, estimate = plan_that_fits(read_json(sizes), config, out.parent)
    logger.info("%s", estimate.describe())
    if estimate.obstacles:
        raise InputError(" ".join(estimate.obstacles))
    for feature in plan["features"].values():
        if model := feature["settings"].get("model"):
            from mtmkl.features.pretrained import model_revision

            # Fetched here, on the machine that has the network, and pinned for all later jobs.
            feature["settings"]["revision"] = model_revision(model)
    write_json(out, plan)


def expected_plan(config: Config) -> Plan:
    """The exact plan for the preset's own images, before they are there to be checked."""
    expected = config["expected_data"]
    print(
        f"The data has not been checked yet. These are the jobs for {expected['samples']:,} images "
        f"of {expected['classes']} classes, as the preset expects.",
        file=sys.stderr,
    )
    sizes: Sizes = {
        "task": expected["task"],
        "samples": expected["samples"],
        "classes": expected["classes"],
        "has_missing": False,
        "own_split": False,
        "names_digest": "unknown",
        "images_digest": "unknown",
        "image_shapes": [(375, 500)],
        "tables": {},
    }
    return make_plan(sizes, config)


def plan_that_fits(sizes: Sizes, config: Config, folder: Path) -> tuple[Plan, Estimate]:
    """The first of the choices for ``landmarks`` that is within the limits, or else the last."""
    exact = make_plan(sizes, config)
    for plan in _plans_to_try(exact, config):
        if not (estimate := _estimate(plan, config, folder)).obstacles:
            break
    return plan, estimate


def _estimate(plan: Plan, config: Config, folder: Path) -> Estimate:
    """For a run that keeps its files in ``folder``, which may not exist yet."""
    jobs = list(Costs(plan, as_run(plan, config)).of_all_jobs())
    minutes = sum(job.job_seconds for job in jobs) / 60
    memory = max(job.job_megabytes for job in jobs) / 1000
    disk = sum(job.disk for job in jobs) / 1e9
    memory_limit = _memory_limit(config) / 1e9
    disk_limit = config["limits"]["disk_gb"] or _disk_bytes(folder.absolute()) / 1e9
    obstacles = []
    if memory > memory_limit:
        task = TASKS[plan["task"]]
        setting = f"{task.section}.train_per_class" if task.has_class_sizes else "shares"
        cure = f"Set landmarks, lower model.max_items or the training set ({setting})"
        obstacles.append(
            f"The largest job needs about {memory:.1f} GB of memory, and the limit is "
            f"{memory_limit:.1f} GB. {'Lower landmarks' if plan['landmarks'] else cure}, "
            f"or {FEWER_KERNELS}. If the jobs run on larger machines, set limits.memory_gb."
        )
    if disk > disk_limit:
        obstacles.append(
            f"The run needs about {disk:.1f} GB of disk, and the limit is {disk_limit:.1f} GB. "
            f"Choose another output folder (out), or {FEWER_KERNELS}."
        )
    remark = registry.landmarks_remark(plan["landmarks"], plan["left_out"])
    return Estimate(minutes, memory, disk, obstacles, remark)


def _disk_bytes(folder: Path) -> int:
    """The free space, with what an earlier run in this folder would give back or reuse."""
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    return shutil.disk_usage(existing).free + sum(f.stat().st_size for f in folder.rglob("*.h5"))


def _plans_to_try(exact: Plan, config: Config) -> Iterator[Plan]:
    """Before the landmarks are halved, the exact fit beside them is halved, and then given up."""
    subsample = registry.exact_samples(config["landmarks"], _memory_limit(config))
    for count in _landmark_choices(exact, config):
        if not count:
            yield exact
            continue
        plan = _on_landmarks(exact, config, count)
        yield from (plan | {"exact_samples": size} for size in (subsample, subsample // 2, 0))


def _memory_limit(config: Config) -> float:
    return 1e9 * (config["limits"]["memory_gb"] or 0) or memory_bytes()


def _landmark_choices(exact: Plan, config: Config) -> list[int | None]:
    wanted, samples, has_missing = config["landmarks"], exact["samples"], exact["has_missing"]
    first = registry.landmark_count(wanted, samples, has_missing, _memory_limit(config))
    if wanted != "auto":
        return [first]
    # The images' landmarks are drawn once for all splits, and a fit uses only its own.
    usual = registry.usual_landmarks(has_missing) * (2 if exact["features"] else 1)
    counts = [count for count in (usual, usual // 2, usual // 4, usual // 8) if count < samples / 2]
    # A run of the papers' methods alone would lose too many of them to switch for speed.
    families = {row.family for row in rows_of(compared(exact["task"], config), config)}
    if first is None or (config["compare_methods"] and "auto" not in families):
        return [None, *counts]
    return [*counts] if exact["features"] else [first, *(n for n in counts if n < first)]


def _on_landmarks(exact: Plan, config: Config, count: int) -> Plan:
    task, own = exact["task"], config["estimators"]
    only_tables = not stored_kernels(exact)

    def can_run(name: str) -> bool:
        if name not in own:
            return registry.row(name).takes_landmarks
        from mtmkl.methods.baselines.external import build  # slow to import

        return only_tables and not build(name, own[name], {}).__sklearn_tags__().input_tags.pairwise

    asked = dict.fromkeys([*compared(task, config), *filter(None, [config["model"]["method"]])])
    return exact | {"landmarks": count, "left_out": [name for name in asked if not can_run(name)]}


def make_plan(sizes: Sizes, config: Config) -> Plan:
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
    samples, per_job = sizes["samples"], settings["images_per_job"]
    shards = [[first, min(first + per_job, samples)] for first in range(0, samples, per_job)]
    return {
        **sizes,
        "features": features,
        "kernels": kernels,
        "shards": shards,
        "landmarks": None,
        "left_out": [],
    }


def _image_features(settings: dict[str, Any]) -> dict[str, PlannedFeature]:
    from mtmkl.features.extractor import DESCRIPTORS  # It loads Numba, which tables do without.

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
