"""What one job of each kind takes, from the size of its input.

The constants were measured on one core of an AMD Zen 3 with AVX2.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from mtmkl import registry
from mtmkl.launch import landmark_costs
from mtmkl.launch.plan import (
    Config,
    Plan,
    class_blocks,
    compared,
    model_candidates,
    row_blocks,
    rows_of,
    split_count,
    uncompared,
)

SETTINGS = (
    *("features", "splits", "shares", "folds", "methods", "estimators", "Cs"),
    *("multiclass", "regression", "model", "limits", "landmarks"),
)
RESULT_SETTINGS = ("method", "check_relations", "output_scales", "paper_comparison", "resamples")
CHECKED_RELATIONS = 20  # or more, if the graph shows more
CHEAP_SECONDS = 30  # below this, all the fits of a split are one job

INTERPRETER_MB = 400
START_SECONDS = 0.5  # on this machine; a cluster's job takes longer
BYTES_PER_MB = 1e6
OTHER_DESCRIPTOR_LENGTH = 60  # for each cell
# Of facebook/dinov2-small. A larger model gets more on a retry.
PRETRAINED_SECONDS, PRETRAINED_MB, PRETRAINED_LENGTH = 0.25, 1500, 768


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    disk_megabytes: float


class Batch(NamedTuple):
    """The fits of one job, on one split."""

    methods: list[str]
    sizes: list[int | str]
    """Training items a class, if the task is multiclass."""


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


def check(plan: Plan, config: Config) -> Cost:
    """Reading and checking the data, with Snakemake's start and the imports."""
    cells = plan["items"] * (
        plan["classes"] + sum(each["columns"] for each in plan["tables"].values())
    )
    images = plan["items"] if plan["images_digest"] else 0
    pixels = max((height * width for height, width in plan["image_shapes"]), default=0)
    return job(
        6 + 1e-6 * cells + images * (5e-4 + 1e-8 * pixels),
        28 * cells + 600 * plan["items"],
        4 * cells,
    )


def vocabulary(plan: Plan, config: Config, feature: str) -> Cost:
    sample, words = config["features"]["vocabulary"], plan["features"][feature]["words"] or 0
    descriptors = words * sample["descriptors_per_word"]
    sampling = min(sample["images"], plan["items"]) * _sift_seconds(plan, feature)
    if _is_fisher(plan, feature):  # 25 rounds on 500 descriptors a Gaussian
        return job(sampling + 25 * 500 * words * _gaussian_seconds(plan, feature), 1.5e6 * words)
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
    if _is_fisher(plan, feature):
        encoding = 2 * _descriptors(plan, feature) * _gaussian_seconds(plan, feature)
        seconds = images * (_sift_seconds(plan, feature) + encoding) + 5e-8 * values
        return job(seconds, 1e8 + 2 * values, 0.55 * values)
    searching = _descriptors(plan, feature) * _word_seconds(words)
    return job(images * (_sift_seconds(plan, feature) + searching), 5 * values, 0.5 * values)


def distances(plan: Plan, config: Config, kernel: str) -> Cost:
    items, source = plan["items"], plan["kernels"][kernel]
    store = 4 * items**2
    if "sum_of" in source:
        return job(1e-8 * items**2 * len(source["sum_of"]), 3e4 * items, store)
    if "feature" not in source:
        return job(3e-8 * items**2, 2e8 + 12 * items**2, store)
    feature = source["feature"]
    length = _length(plan, feature, source["tiling"])
    if _is_fisher(plan, feature):
        block_values = max(4e7, min(items, config["features"]["images_per_job"]) * length)
        return job(items**2 * 1.5e-11 * length, 2e8 + 3 * block_values, store)
    filled = min(length, 0.4 * _descriptors(plan, feature) or length)
    block_values = min(items * length, max(4e7, config["features"]["images_per_job"] * length))
    return job(items**2 * (1e-10 * filled + 1e-8), 1e8 + 20 * block_values, store)


def landmark_vectors(plan: Plan, config: Config, feature: str) -> Cost:
    values = sum(_length(plan, feature, each) for each in _settings(plan, feature)["tilings"])
    shard = min(config["features"]["images_per_job"], plan["items"])
    held = values * (plan["landmarks"] or 0)
    return job(1e-8 * values * plan["items"], 8 * (held + shard * values), held)


def landmark_distances(plan: Plan, config: Config, feature: str) -> Cost:
    """One shard's share of what a store of all pairs would take."""
    shard, count = min(config["features"]["images_per_job"], plan["items"]), plan["landmarks"] or 0
    own = [key for key, each in plan["kernels"].items() if each.get("feature") == feature]
    whole = [distances(plan, config, key) for key in own]
    lengths = [_length(plan, feature, plan["kernels"][key]["tiling"]) for key in own]
    seconds = (
        sum(each.seconds - START_SECONDS for each in whole) * shard * count / plan["items"] ** 2
    )
    memory = (
        12 * shard * count
        + max(lengths) * (4 * count + 20 * shard)
        + 16 * min(4e7, count * max(lengths))
    )
    return job(seconds + 2e-8 * count * sum(lengths), memory, 4 * shard * count * len(own))


def batches(plan: Plan, config: Config) -> dict[str, Batch]:
    """A split's jobs by name: one for each family and training size, unless all are cheap.

    The methods that are not compared have a job of their own, named "extra".
    """
    task, sizes = plan["task"], config["multiclass"]["train_per_class"]
    sizes = sizes if task == registry.MULTICLASS else ["all"]
    found = {"all": Batch(compared(task, config), sizes)}
    if _batch(plan, config, found["all"]).seconds > CHEAP_SECONDS:
        rows, found = rows_of(compared(task, config), config), {}
        for size, row in ((size, row) for size in sizes for row in rows):
            found.setdefault(f"{row.family}-{size}", Batch([], [size])).methods.append(row.name)
    extra = uncompared(task, config)
    return found | ({"extra": Batch(extra, sizes)} if extra else {})


def fits(plan: Plan, config: Config, batch: str) -> Cost:
    return _batch(plan, config, batches(plan, config)[batch])


def scale_sweep(plan: Plan, config: Config) -> Cost:
    one = _batch(plan, config, Batch(["M_ave", "M_2mkl"], ["all"]))
    return one._replace(seconds=one.seconds * len(config["results"]["output_scales"]))


def relation_checks(plan: Plan, config: Config) -> Cost:
    """The memory of a control. The refits are fewer, but cold and more exact."""
    if plan["landmarks"]:
        sample = min(plan["items"], registry.SEARCH_ITEMS)
        need = landmark_costs.fit(plan, registry.row("M_2mkl"), sample, sample, 18)
        return _on_landmarks(plan, need._replace(bytes=6e8 + 1000 * plan["items"]))
    method = "M_tuned" if config["results"]["method"] == "M_tuned" else "M_2mkl"
    control = _batch(plan, config, Batch([f"{method}_shuffled"], ["all"]))
    return control._replace(seconds=START_SECONDS + 4 * (control.seconds - START_SECONDS))


def model(plan: Plan, config: Config) -> Cost:
    """The fit on all items, by the costliest method that may be chosen."""
    if plan["landmarks"]:  # it only joins the jobs below, unless its method has none
        row, items = _likeliest_model(plan, config), plan["items"]
        is_whole = row.family == "paper"
        need = (
            landmark_costs.fit(plan, row, items, 0, 0)
            if is_whole
            else landmark_costs.finish(plan, items)
        )
        gathering = [landmark_vectors(plan, config, name) for name in plan["features"]]
        memory = max(
            [20 * plan["landmarks"] ** 2, *(each.megabytes * BYTES_PER_MB for each in gathering)]
        )
        seconds = need.seconds + sum(each.seconds for each in gathering)
        return _on_landmarks(plan, registry.Need(seconds, need.bytes + memory))
    items = min(plan["items"], config["model"]["max_items"])
    vectors = sum(features(plan, config, name).disk_megabytes for name in plan["features"])
    stored = vectors * len(plan["shards"]) * BYTES_PER_MB
    size = registry.Size(items, 0, len(plan["kernels"]), plan["classes"], 2)
    needs = [row.needs(size) for row in rows_of(model_candidates(plan["task"], config), config)]
    memory = max(need.bytes for need in needs)
    if plan["task"] == registry.MULTICLASS:  # larger sets of kernels are read one at a time
        memory = min(memory, 4e9 + 32 * items**2)
    seconds = max(need.seconds for need in needs) + _reading_seconds(plan, items, items)
    images = (each for each in plan["kernels"].values() if "feature" in each)
    longest = max((_length(plan, each["feature"], each["tiling"]) for each in images), default=0)
    memory += 2 * items * longest  # one view's vectors, as they are gathered for the file
    return job(seconds + stored / 2e7, memory + _table_bytes(plan), stored)


def model_basis(plan: Plan, config: Config) -> Cost:
    need = landmark_costs.basis(plan, _likeliest_model(plan, config))
    return _on_landmarks(plan, need, 8 * (plan["landmarks"] or 0) ** 2)


def model_rows(plan: Plan, config: Config) -> Cost:
    rows = plan["items"] / max(len(row_blocks(plan)), 1)
    need = landmark_costs.rows(plan, _likeliest_model(plan, config), rows)
    count = plan["landmarks"] or 0
    return _on_landmarks(plan, need, 4 * count * (4 * count + rows * plan["has_gaps"]))


def model_classes(plan: Plan, config: Config) -> Cost:
    share = 1 / max(len(class_blocks(plan)), 1)
    need = landmark_costs.classes(plan, _likeliest_model(plan, config), plan["items"], share)
    return _on_landmarks(plan, need, 8 * plan["items"] * plan["classes"] * share)


def assessment(plan: Plan, config: Config) -> Cost:
    """A fit for each fold, and a look at all pairs of items."""
    if plan["landmarks"]:
        items, rows = plan["items"], rows_of(model_candidates(plan["task"], config), config)
        needs = [landmark_costs.fit(plan, row, 2 * items / 3, items / 3, 0) for row in rows]
        seconds = 3 * needs[rows.index(_likeliest_model(plan, config))].seconds
        memory = max(3000 * items, *(each.bytes for each in needs)) + 40 * items * plan["classes"]
        near_copies = items * (4e-5 + 4e-6 * len(plan["kernels"]))
        return _on_landmarks(plan, registry.Need(seconds + near_copies, memory))
    one = model(plan, config)
    seconds = 2 * (one.seconds - START_SECONDS) + _reading_seconds(
        plan, plan["items"], plan["items"]
    )
    return Cost(START_SECONDS + seconds, one.megabytes, 0)


def importance(plan: Plan, config: Config) -> Cost:
    items = min(plan["items"], registry.TUNING_ITEMS)
    need = registry.row("auto").needs(
        registry.Size(items, 0, len(plan["kernels"]), plan["classes"], 1)
    )
    if plan["landmarks"]:
        return _on_landmarks(plan, need._replace(seconds=3 * need.seconds))
    return job(3 * need.seconds, need.bytes + _table_bytes(plan))


def results(plan: Plan, config: Config) -> Cost:
    cells, pairs = plan["items"] * plan["classes"], plan["classes"] ** 2
    fits = len(compared(plan["task"], config)) * split_count(plan, config)
    resamples = max(min(config["results"]["resamples"], 30_000_000 // plan["items"]), 300)
    parts = (100 * cells, 12 * resamples * plan["items"])
    held = (
        max(parts) + 4 * fits * cells if plan["landmarks"] else sum(parts) + (50 + 8 * fits) * cells
    )
    seconds = 8 + cells * (6e-6 + 1e-9 * fits * resamples) + 2e-5 * pairs
    return job(seconds, held + (300 + 60 * fits) * pairs, 220 * cells)


def _batch(plan: Plan, config: Config, batch: Batch) -> Cost:
    rows, seconds, memory = rows_of(batch.methods, config), 0.0, 0.0
    if plan["landmarks"]:
        return _batch_on_landmarks(plan, config, batch)
    for size in (_size(plan, config, each) for each in batch.sizes):
        needs = [row.needs(size) for row in rows]
        seconds += sum(need.seconds for need in needs)
        seconds += len(rows) * (0.15 + _reading_seconds(plan, size.train, plan["items"]))
        memory = max(memory, *(need.bytes for need in needs))
    return job(seconds, memory + _table_bytes(plan))


def _batch_on_landmarks(plan: Plan, config: Config, batch: Batch) -> Cost:
    rows, needs = rows_of(batch.methods, config), []
    # A multiclass method is rated on a fold before it is fitted.
    fits = 1.8 if plan["task"] == registry.MULTICLASS else 1
    for size in (_size(plan, config, each) for each in batch.sizes):
        own = plan | {"landmarks": int(min(size.train, _usable_landmarks(plan, size.train)))}
        shared = (row for row in rows if row.name != "B_auto" or "M_auto" not in batch.methods)
        needs += [
            landmark_costs.fit(own, row, size.train, size.scored, size.candidates) for row in shared
        ]
    seconds, memory = fits * sum(each.seconds for each in needs), max(each.bytes for each in needs)
    scores = 8 * plan["items"] * plan["classes"] * len(rows) * len(batch.sizes)
    return _on_landmarks(plan, registry.Need(seconds, memory + scores), scores)


def _usable_landmarks(plan: Plan, train: float) -> float:
    return (plan["landmarks"] or 0) * (train / plan["items"] if plan["features"] else 1)


def _likeliest_model(plan: Plan, config: Config) -> registry.Row:
    rows = rows_of(model_candidates(plan["task"], config), config)
    return next((row for row in rows if row.family == "auto"), rows[0])


def _on_landmarks(plan: Plan, need: registry.Need, disk_bytes: float = 0) -> Cost:
    """With the data, of which a job holds the whole and its own part."""
    data = _table_bytes(plan) / 2 + plan["items"] * (200 + 30 * plan["classes"])
    return job(need.seconds + data / 4e8, need.bytes + data, disk_bytes)


def _size(plan: Plan, config: Config, per_class: int | str) -> registry.Size:
    items, classes, options = plan["items"], plan["classes"], config["multiclass"]
    if plan["task"] != registry.MULTICLASS:
        train = items * (0.7 if plan["own_split"] else config["shares"][0])
        return registry.Size(train, items - train, len(plan["kernels"]), classes, len(config["Cs"]))
    train = items * (1 - options["test_share"])
    train = train if per_class == "all" else min(train, int(per_class) * classes)
    test = min(items - train, classes * (options["test_per_class"] or items))
    return registry.Size(train, test, len(plan["kernels"]), classes, len(options["Cs"]))


def _table_bytes(plan: Plan) -> float:
    """The tables, their parts and their scaled copies."""
    columns = (each["columns"] for each in plan["tables"].values() if each["kind"] == "table")
    return 40 * plan["items"] * sum(columns)


def _settings(plan: Plan, feature: str) -> Mapping[str, Any]:
    return plan["features"][feature]["settings"]


def _channels(plan: Plan, feature: str) -> int:
    return 1 if _settings(plan, feature)["kind"] in ("grey", "fisher_sift") else 3


def _is_fisher(plan: Plan, feature: str) -> bool:
    return "axes" in _settings(plan, feature)


def _gaussian_seconds(plan: Plan, feature: str) -> float:
    """To share one descriptor among the Gaussians."""
    return 2e-7 + 5e-11 * _length(plan, feature, "1x1") / 2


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
    per_word = 2 * (_settings(plan, feature)["axes"] + 2) if _is_fisher(plan, feature) else 1
    words = plan["features"][feature]["words"]
    return rows * columns * (words * per_word if words else OTHER_DESCRIPTOR_LENGTH)


def _sift_seconds(plan: Plan, feature: str) -> float:
    scales = len(_settings(plan, feature)["bin_sizes"])
    return _pixels(plan, feature) * (2e-8 + 1.2e-8 * scales * _channels(plan, feature))


def _word_seconds(words: int) -> float:
    return 7e-7 + 5e-10 * words


def _reading_seconds(plan: Plan, rows: float, columns: float) -> float:
    return (
        (1e-8 * len(plan["kernels"]) + 1e-12 * _table_bytes(plan) / plan["items"]) * rows * columns
    )
