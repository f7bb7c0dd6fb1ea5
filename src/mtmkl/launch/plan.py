"""``work/plan.json``: what a run is made of, once its data has been checked."""

from typing import Any, NotRequired, TypedDict

from mtmkl.launch import Config
from mtmkl.methods import registry
from mtmkl.task_specs import SECTIONS, TASKS

PLAN_SETTINGS = (
    *("preset", "features", "splits", "shares", "folds", "methods", "estimators", "Cs"),
    *("compare_methods", "model", "limits", "landmarks", *SECTIONS),
)
RESULT_SETTINGS = ("method", "check_relations", "output_scales", "paper_comparison", "resamples")
OWN_DATA_PRESETS = ("quick", "compare")
CHECKED_RELATIONS = 20  # or more, if the graph shows more
ROWS_A_LANDMARK = 40  # in one job; its sums cost as much to store as a few rows a landmark
CLASSES_A_JOB = 16  # with fewer, a pass over the rows waits for memory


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
    dates: dict[str, str]
    digest: str


class Sizes(TypedDict):
    task: str
    samples: int
    classes: int
    has_missing: bool
    """Whether a sample has some of its labels or targets, and not all."""
    covariates: NotRequired[int]
    """How many views hold them."""
    own_split: bool
    names_digest: str
    images_digest: str | None
    image_shapes: list[tuple[int, ...]]
    tables: dict[str, PlannedKernel]


class Plan(Sizes):
    features: dict[str, PlannedFeature]
    kernels: dict[str, PlannedKernel]
    shards: list[list[int]]
    """The first row of each job's images, and the row after its last."""
    landmarks: int | None
    """None if the kernels are exact."""
    exact_samples: NotRequired[int]
    """On landmarks, how many samples the automatic methods also fit exactly."""
    left_out: list[str]
    """The methods that were asked for, and need exact kernels."""


def plan_settings(config: Config) -> Config:
    """The part of the config that the plan and its costs depend on."""
    results = {key: config["results"][key] for key in RESULT_SETTINGS}
    return {key: config[key] for key in PLAN_SETTINGS} | {"results": results}


def stored_kernels(plan: Plan) -> list[str]:
    """Those with an n × n store. A table has none, as it is scaled anew for each training set."""
    kinds = ["given"] if plan["landmarks"] else ["given", None]
    return [key for key, kernel in plan["kernels"].items() if kernel.get("kind") in kinds]


def row_blocks(plan: Plan) -> list[list[int]]:
    """For each job of the model on landmarks: its first row, and the row after its last."""
    return _cut(plan["samples"], ROWS_A_LANDMARK * plan["landmarks"]) if plan["landmarks"] else []


def class_blocks(plan: Plan) -> list[list[int]]:
    """Likewise. Classes without missing labels share all their work, and so a job."""
    jobs, classes = len(row_blocks(plan)), plan["classes"]
    most = max(CLASSES_A_JOB, -(-classes // max(jobs, 1))) if plan["has_missing"] else classes
    return _cut(classes, most) if jobs else []


def _cut(count: int, most: int) -> list[list[int]]:
    parts = -(-count // most)
    return [[count * at // parts, count * (at + 1) // parts] for at in range(parts)]


def measured_against(plan: Plan) -> int:
    """On landmarks, the number of images to which the distances of all are stored."""
    return min(max(plan["landmarks"] or 0, plan.get("exact_samples", 0)), plan["samples"])


def as_run(plan: Plan, config: Config) -> Config:
    """The settings as the plan applies them: a number of landmarks, and the methods that run."""
    task, left_out = TASKS[plan["task"]], plan["left_out"]
    if not plan["landmarks"]:
        return {**config, "landmarks": None, "exact_samples": 0}
    methods = [name for name in task.settings(config)["methods"] if name not in left_out]
    if not any(row.can_be_saved and not row.is_baseline for row in rows_of(methods, config)):
        methods += task.automatic
    if task.has_class_sizes and plan["features"]:  # a few images a class hold no landmark
        sizes = task.settings(config)["train_per_class"]
        largest = "all" if "all" in sizes else max(sizes)
        config = task.with_settings(config, train_per_class=[largest])
    wanted, own = config["model"]["method"], config["estimators"]
    return task.with_settings(config, methods=methods) | {
        "landmarks": plan["landmarks"],
        "exact_samples": plan.get("exact_samples", 0),
        "estimators": {name: own[name] for name in own if name not in left_out},
        "model": config["model"] | {"method": None if wanted in left_out else wanted},
    }


def split_count(plan: Sizes, config: Config) -> int:
    """A user's own split is run once."""
    return 1 if plan["own_split"] else config["splits"]


def rows_of(names: list[str], config: Config) -> list[registry.MethodSpec]:
    return [registry.row(name, estimators=config["estimators"]) for name in names]


def first_stages(methods: list[str], config: Config) -> list[str]:
    """The stored first stages that these methods read."""
    return sorted({row.first_stage for row in rows_of(methods, config) if row.first_stage})


def compared(task: str, config: Config) -> list[str]:
    """The methods that the tables and figures show, in order."""
    return list(dict.fromkeys([*TASKS[task].settings(config)["methods"], *config["estimators"]]))


def model_candidates(task: str, config: Config) -> list[str]:
    """The methods among which validation chooses the one that ``model.h5`` holds."""
    if config["model"]["method"]:
        return [config["model"]["method"]]
    shown, automatic = compared(task, config), TASKS[task].automatic[-1]
    if not config["compare_methods"] or (
        config["preset"] in OWN_DATA_PRESETS and automatic in shown
    ):
        return [automatic]  # so that a run and an estimator give one model
    rows = rows_of(shown, config)
    if any(row.family == "auto" for row in rows):
        rows = [row for row in rows if not row.has_selection_bias]
    names = [row.name for row in rows if row.can_be_saved and not row.is_baseline]
    return names or [TASKS[task].default_model]


def uncompared(task: str, config: Config) -> list[str]:
    """The methods that are fitted only for the model, or as a second stage's ablation."""
    shown = compared(task, config)
    rows = [] if config["results"]["paper_comparison"] else rows_of(shown, config)
    ablations = [
        row.ablation for row in rows if row.ablation and row.can_be_saved and not row.is_baseline
    ]
    return [
        name
        for name in dict.fromkeys(ablations + model_candidates(task, config))
        if name not in shown
    ]
