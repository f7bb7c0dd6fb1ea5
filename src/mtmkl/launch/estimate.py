"""The likely time, memory and disk of a whole run, and whether it fits."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mtmkl.launch import costs
from mtmkl.launch.costs import Cost
from mtmkl.launch.plan import Config, Plan, class_blocks, row_blocks, split_count, stored_kernels
from mtmkl.memory import memory_bytes
from mtmkl.registry import MULTILABEL, landmarks_remark

SMALL_JOBS = 8  # the plan, the splits and the report
FEWER_KERNELS = "use fewer kernels (features.colour_sets, features.tilings)"


@dataclass(frozen=True)
class Estimate:
    cpu_minutes: float
    memory_gb: float
    """Of the largest job."""
    disk_gb: float
    obstacles: list[str]
    remark: str = ""

    def describe(self) -> str:
        return (
            f"A full run is likely to take {self.cpu_minutes:,.1f} CPU-minutes "
            f"(divide by the cores), {self.memory_gb:.1f} GB of memory for its largest job "
            f"and {max(self.disk_gb, 0.1):.1f} GB of disk. {self.remark}"
        ).strip()


def estimate_run(plan: Plan, config: Config, folder: Path) -> Estimate:
    """The estimate for a run that keeps its files in ``folder``, which may not exist yet."""
    jobs = list(_jobs(plan, config))
    memory = max(cost.megabytes for cost in jobs) / 1000
    disk = sum(cost.disk_megabytes for cost in jobs) / 1000
    memory_limit = config["limits"]["memory_gb"] or memory_bytes() / 1e9
    disk_limit = config["limits"]["disk_gb"] or _disk_bytes(folder) / 1e9
    obstacles = []
    if memory > memory_limit:
        fewer_items = "multiclass.train_per_class" if plan["task"] == "multiclass" else "shares"
        cure = f"Set landmarks, lower model.max_items or the training set ({fewer_items})"
        cure = "Lower landmarks" if plan["landmarks"] else cure
        obstacles.append(
            f"The largest job needs about {memory:.1f} GB of memory, and the limit is "
            f"{memory_limit:.1f} GB. {cure}, "
            f"or {FEWER_KERNELS}. If the jobs run on larger machines, set limits.memory_gb."
        )
    if disk > disk_limit:
        obstacles.append(
            f"The run needs about {disk:.1f} GB of disk, and the limit is {disk_limit:.1f} GB. "
            f"Choose another output folder (out), or {FEWER_KERNELS}."
        )
    return Estimate(
        sum(cost.seconds for cost in jobs) / 60,
        memory,
        disk,
        obstacles,
        landmarks_remark(plan["landmarks"], plan["left_out"]),
    )


def _jobs(plan: Plan, config: Config) -> Iterator[Cost]:
    yield from (cost(plan, config) for cost in (costs.check, costs.results))
    for name, feature in plan["features"].items():
        if feature["words"]:
            yield costs.vocabulary(plan, config, name)
        yield from [costs.features(plan, config, name)] * len(plan["shards"])
        if plan["landmarks"]:
            yield costs.landmark_vectors(plan, config, name)
            yield from [costs.landmark_distances(plan, config, name)] * len(plan["shards"])
    yield from (costs.distances(plan, config, key) for key in stored_kernels(plan))
    of_a_split = [costs.fits(plan, config, name) for name in costs.batches(plan, config)]
    if plan["task"] == MULTILABEL and config["results"]["check_relations"]:
        of_a_split.append(costs.relation_checks(plan, config))
    if plan["task"] == MULTILABEL and config["results"]["output_scales"]:
        of_a_split.append(costs.scale_sweep(plan, config))
    yield from of_a_split * split_count(plan, config)
    yield from (cost(plan, config) for cost in (costs.assessment, costs.importance, costs.model))
    if plan["landmarks"]:
        yield costs.model_basis(plan, config)
        yield from [costs.model_rows(plan, config)] * len(row_blocks(plan))
        yield from [costs.model_classes(plan, config)] * len(class_blocks(plan))
    yield from [costs.job(0, 0)] * SMALL_JOBS


def _disk_bytes(folder: Path) -> int:
    """The free space, with what an earlier run in this folder would give back or reuse."""
    folder = folder.absolute()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    return shutil.disk_usage(existing).free + sum(f.stat().st_size for f in folder.rglob("*.h5"))
