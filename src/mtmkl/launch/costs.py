"""What one job of each kind takes, from the size of its input.

The constants were measured on one core of an AMD Zen 3 with AVX2.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from mtmkl.launch.methods import CONTROL_SUFFIX, TUNING_ITEMS, is_control, is_tuned

Plan = Mapping[str, Any]
Config = Mapping[str, Any]

SETTINGS = ("features", "splits", "shares", "methods", "Cs", "multiclass", "model", "limits")
RESULT_SETTINGS = ("method", "check_relations", "output_scales")
CHECKED_RELATIONS = 20  # or more, if the graph shows more

INTERPRETER_MB = 400
START_SECONDS = 2
BYTES_PER_MB = 1e6
OTHER_DESCRIPTOR_LENGTH = 60  # for each cell
# Of facebook/dinov2-small. A larger model gets more on a retry.
PRETRAINED_SECONDS, PRETRAINED_MB, PRETRAINED_LENGTH = 0.25, 1500, 768


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    disk_megabytes: float


def job(seconds: float, memory_bytes: float, disk_bytes: float = 0) -> Cost:
    return Cost(
        START_SECONDS + seconds,
        INTERPRETER_MB + memory_bytes / BYTES_PER_MB,
        disk_bytes / BYTES_PER_MB,
    )


def settings_of(config: Config) -> dict[str, Any]:
    """The part of the config that the plan and its costs depend on."""
    results = {key: config["results"][key] for key in RESULT_SETTINGS}
    return {key: config[key] for key in SETTINGS} | {"results": results}


def split_count(plan: Plan, config: Config) -> int:
    """A user's own split is run once."""
    return 1 if plan["own_split"] else config["splits"]


def vocabulary(plan: Plan, config: Config, feature: str) -> Cost:
    sample, words = config["features"]["vocabulary"], plan["features"][feature]["words"]
    descriptors = words * sample["descriptors_per_word"]
    sampling = min(sample["images"], plan["items"]) * _sift_seconds(plan, feature)
    k_means = sample["rounds"] * descriptors * _word_seconds(words)
    return job(sampling + k_means, 5 * descriptors * 128 * _channels(plan, feature))


def features(plan: Plan, config: Config, feature: str) -> Cost:
    images = min(config["features"]["images_per_job"], plan["items"])
    words, tilings = plan["features"][feature]["words"], _settings(plan, feature)["tilings"]
    values = images * sum(_length(plan, feature, tiling) for tiling in tilings)
    if "model" in _settings(plan, feature):
        return job(images * PRETRAINED_SECONDS, PRETRAINED_MB * BYTES_PER_MB, 4 * values)
    if words is None:
        return job(images * 1.5e-7 * _pixels(plan, feature), 8 * values, 3 * values)
    searching = _descriptors(plan, feature) * _word_seconds(words)
    return job(images * (_sift_seconds(plan, feature) + searching), 5 * values, 0.5 * values)


def distances(plan: Plan, config: Config, kernel: str) -> Cost:
    items, source = plan["items"], plan["kernels"][kernel]
    store = 4 * items**2
    if "sum_of" in source:
        return job(1e-8 * items**2 * len(source["sum_of"]), 3e4 * items, store)
    if "feature" not in source:
        values = items * source["columns"]
        return job(1e-10 * items * values + 3e-8 * items**2, 2e8 + 12 * values, store)
    feature = source["feature"]
    length = _length(plan, feature, source["tiling"])
    filled = min(length, 0.4 * _descriptors(plan, feature) or length)
    block_values = min(items * length, max(4e7, config["features"]["images_per_job"] * length))
    return job(items**2 * (1e-10 * filled + 1e-8), 1e8 + 20 * block_values, store)


def fit(plan: Plan, config: Config, method: str = "M_1mkl") -> Cost:
    items, train, kernels = plan["items"], _train(plan, config), len(plan["kernels"])
    passes = {"ave": 1, "B_tuned": 1, "M_tuned": 10}
    rounds = next((count for name, count in passes.items() if name in method), kernels)
    solving = 6e-10 * plan["classes"] * len(config["Cs"]) * train**2 * rounds
    held = 2 if is_tuned(method) else kernels
    memory = 4 * train**2 * (held + 2) + 12 * items * train
    if is_control(method):  # each class has output kernels of its own, beside the same features
        solving += 4e-9 * plan["classes"] ** 2 * items * train
        memory += 4 * held * items * train
    return job(_reading_seconds(plan, config) + solving, memory)


def tuning(plan: Plan, config: Config) -> Cost:
    train = _train(plan, config)
    sample = min(train, TUNING_ITEMS)
    searching = 6e-8 * sample * (plan["items"] * len(plan["kernels"]) + sample * plan["classes"])
    memory = max(4 * sample**2 * len(plan["kernels"]), 12 * plan["items"] * train) + 12 * train**2
    return job(_reading_seconds(plan, config) + searching + _ridge_seconds(train), memory)


def rival(plan: Plan, config: Config) -> Cost:
    train = _train(plan, config)
    solving = 4e-7 * plan["classes"] * train**2 + len(plan["kernels"]) * _ridge_seconds(train)
    return job(_reading_seconds(plan, config) + solving, (40 * train + 24 * plan["items"]) * train)


def scale_sweep(plan: Plan, config: Config) -> Cost:
    one = fit(plan, config, "M_2mkl")
    return one._replace(seconds=one.seconds * len(config["results"]["output_scales"]))


def relation_checks(plan: Plan, config: Config) -> Cost:
    """The memory of the method's control. Its refits are fewer, but cold and more exact."""
    control = fit(plan, config, f"{config['results']['method']}{CONTROL_SUFFIX}")
    return control._replace(seconds=4 * control.seconds)


def trial(plan: Plan, config: Config, size: int | str) -> Cost:
    """All multiclass methods, with their searches, on one split at one training size."""
    options, items, classes = config["multiclass"], plan["items"], plan["classes"]
    train = items * (1 - options["test_share"])
    train = train if size == "all" else min(train, int(size) * classes)
    test = min(items - train, classes * (options["test_per_class"] or items))
    entries = len(plan["kernels"]) * train
    seconds = entries * (1e-8 * items + train * (1.5e-7 + 5e-9 * classes))
    return job(seconds, entries * (4 * max(1.9 * train, test) + 40 * classes) + 24 * train**2)


def model(plan: Plan, config: Config) -> Cost:
    items, kernels = min(plan["items"], config["model"]["max_items"]), len(plan["kernels"])
    vectors = sum(features(plan, config, name).disk_megabytes for name in plan["features"])
    stored = vectors * len(plan["shards"]) * BYTES_PER_MB
    seconds = 1e-8 * plan["classes"] * kernels * items**2 + stored / 2e7
    held = 4 * items**2 * kernels
    if plan["task"] != "multiclass" and any(map(is_tuned, config["methods"])):
        seconds += _ridge_seconds(items)
    if plan["task"] == "multiclass":
        # Larger sets of kernels are read one at a time; a fifth of the rows are scored together.
        held = max(min(held, 4e9), held / 6)
    return job(seconds, held + 16 * items**2, stored)


def _settings(plan: Plan, feature: str) -> Mapping[str, Any]:
    return plan["features"][feature]["settings"]


def _channels(plan: Plan, feature: str) -> int:
    return 1 if _settings(plan, feature)["kind"] == "grey" else 3


def _pixels(plan: Plan, feature: str) -> float:
    side = _settings(plan, feature)["max_side"]
    areas = [h * w * min(1, side / max(h, w)) ** 2 for h, w in plan["image_shapes"]]
    return sum(areas) / len(areas)


def _descriptors(plan: Plan, feature: str) -> float:
    settings = _settings(plan, feature)
    return (
        _pixels(plan, feature) * len(settings.get("bin_sizes", ())) / settings.get("step", 1) ** 2
    )


def _length(plan: Plan, feature: str, tiling: str) -> int:
    if "model" in _settings(plan, feature):
        return PRETRAINED_LENGTH
    rows, columns = map(int, tiling.split("x"))
    return rows * columns * (plan["features"][feature]["words"] or OTHER_DESCRIPTOR_LENGTH)


def _sift_seconds(plan: Plan, feature: str) -> float:
    scales = len(_settings(plan, feature)["bin_sizes"])
    return _pixels(plan, feature) * (2e-8 + 1.2e-8 * scales * _channels(plan, feature))


def _word_seconds(words: int) -> float:
    return 7e-7 + 5e-10 * words


def _train(plan: Plan, config: Config) -> float:
    return plan["items"] * (0.7 if plan["own_split"] else config["shares"][0])


def _reading_seconds(plan: Plan, config: Config) -> float:
    return 2e-8 * len(plan["kernels"]) * plan["items"] * _train(plan, config)


def _ridge_seconds(items: float) -> float:
    return 3e-11 * items**3
