"""What each job of a run takes, from the size of its input.

Memory decides whether a run is refused and what a cluster's job asks for, so it is counted array
by array. Time only feeds the estimate, the progress bar and generous limits, so it has just the
leading terms. The constants were measured on one core of an AMD Zen 3 with AVX2.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mtmkl.launch import Config
from mtmkl.launch import plan as plans
from mtmkl.launch.plan import Plan, PlannedFeature
from mtmkl.methods import registry
from mtmkl.methods.registry import MethodSpec
from mtmkl.task_specs import TASKS

CHEAP_SECONDS = 30  # below this, all the fits of a split are one job
SMALL_JOBS = 8  # the plan, the splits and the report
INTERPRETER_BYTES = 4e8
START_SECONDS = 0.5  # on this machine; a cluster's job takes longer
OTHER_DESCRIPTOR_LENGTH = 60  # for each cell
# Of facebook/dinov2-small. A larger model gets more on a retry.
PRETRAINED_SECONDS, PRETRAINED_BYTES, PRETRAINED_LENGTH = 0.25, 1.5e9, 768
PASSES_WITH_MISSING = 24  # over the rows, when labels are missing


class Cost(NamedTuple):
    """Beyond Python's own. Memory and disk are in bytes."""

    seconds: float = 0
    memory: float = 0
    disk: float = 0

    @property
    def job_seconds(self) -> float:
        return START_SECONDS + self.seconds

    @property
    def job_megabytes(self) -> float:
        return (INTERPRETER_BYTES + self.memory) / 1e6


def in_turn(costs: Iterable[Cost]) -> Cost:
    """Of work that is done one piece after another."""
    seconds, memory, disk = zip(Cost(), *costs, strict=True)
    return Cost(sum(seconds), max(memory), sum(disk))


class FitJob(NamedTuple):
    """The fits of one job, on one split."""

    methods: list[str]
    sizes: list[int | str]
    """Training samples a class, if the task has that protocol."""


class Costs:
    """A public method for each kind of job. ``config`` is as the plan applies it."""

    def __init__(self, plan: Plan, config: Config) -> None:
        self.plan, self.config, self.task = plan, config, TASKS[plan["task"]]
        self.samples, self.classes = plan["samples"], plan["classes"]
        self.kernels, self.landmarks = len(plan["kernels"]), plan["landmarks"] or 0
        self.measured = plans.measured_against(plan)
        self.shard = min(config["features"]["images_per_job"], self.samples)
        tables = [table for table in plan["tables"].values() if table["kind"] == "table"]
        self.columns = sum(table["columns"] for table in tables)
        self.table_bytes = 40 * self.samples * self.columns  # with their parts and scaled copies
        self.candidates = plans.rows_of(plans.model_candidates(plan["task"], config), config)
        automatic = (row for row in self.candidates if row.family == "auto")
        self.likeliest = next(automatic, self.candidates[0])

    def of_all_jobs(self) -> Iterator[Cost]:
        plan, shards, results = self.plan, len(self.plan["shards"]), self.config["results"]
        yield from [self.check(), self.near_duplicates(), self.results(), *[Cost()] * SMALL_JOBS]
        for name, feature in plan["features"].items():
            if feature["words"]:
                yield self.vocabulary(name)
            yield from [self.features(name)] * shards
            if self.landmarks:
                yield from [self.landmark_vectors(name), *[self.landmark_distances(name)] * shards]
        yield from map(self.distances, plans.stored_kernels(plan))
        of_a_split = list(map(self.fits, self.batches()))
        methods = [name for job in self.batches().values() for name in job.methods]
        stages = {"paper": self.stage1, "tuned": self.tuned_stage1}
        of_a_split += [stages[stage]() for stage in plans.first_stages(methods, self.config)]
        if self.task.has_relations and results["check_relations"]:
            of_a_split.append(self.relation_checks())
        if self.task.has_relations and results["output_scales"]:
            of_a_split.append(self.scale_sweep())
        if self.config["compare_methods"]:
            yield from of_a_split * plans.split_count(plan, self.config)
        yield from [self.assessment(), self.importance(), self.model(), self.sample_map()]
        if self.landmarks:
            yield self.model_basis()
            yield from [self.model_rows()] * len(plans.row_blocks(plan))
            yield from [self.model_classes()] * len(plans.class_blocks(plan))

    def check(self) -> Cost:
        columns = sum(table["columns"] for table in self.plan["tables"].values())
        cells = self.samples * (self.classes + columns)
        pixels = max((height * width for height, width in self.plan["image_shapes"]), default=0)
        seconds = 6 + 1e-6 * cells + 1e-8 * self.samples * (pixels + 5e4 if pixels else 0)
        return Cost(seconds, 28 * cells + 600 * self.samples, 4 * cells)

    def vocabulary(self, name: str) -> Cost:
        sample, feature = self.config["features"]["vocabulary"], self.plan["features"][name]
        words, settings = feature["words"] or 0, feature["settings"]
        seconds = min(sample["images"], self.samples) * self._image_seconds(feature)
        if _is_fisher(feature):
            return Cost(seconds, 1.5e6 * words)
        descriptor = 128 if settings["kind"] == "grey" else 3 * 128
        return Cost(seconds, 5 * words * sample["descriptors_per_word"] * descriptor)

    def features(self, name: str) -> Cost:
        feature = self.plan["features"][name]
        seconds = self.shard * self._image_seconds(feature)
        values = self.shard * sum(_lengths(feature).values())
        if "model" in feature["settings"]:
            return Cost(seconds, PRETRAINED_BYTES, 4 * values)
        if _is_fisher(feature):
            return Cost(seconds + 5e-8 * values, 1e8 + 2 * values, 0.55 * values)
        if feature["words"]:
            return Cost(seconds, 5 * values, 0.5 * values)
        return Cost(seconds, 8 * values, 3 * values)

    def distances(self, key: str) -> Cost:
        kernel, pairs = self.plan["kernels"][key], self.samples**2
        if "feature" not in kernel:
            memory = 3e4 * self.samples if "sum_of" in kernel else 2e8 + 12 * pairs
            return Cost(3e-8 * pairs, memory, 4 * pairs)
        feature = self.plan["features"][kernel["feature"]]
        length = _lengths(feature)[kernel["tiling"]]
        block = max(4e7, self.shard * length)
        held = min(self.samples * length, block)
        memory = 2e8 + 3 * block if _is_fisher(feature) else 1e8 + 20 * held
        return Cost(pairs * self._pair_seconds(feature, length), memory, 4 * pairs)

    def landmark_vectors(self, name: str) -> Cost:
        length = sum(_lengths(self.plan["features"][name]).values())
        memory = 8 * length * (self.measured + self.shard)
        return Cost(1e-8 * length * self.samples, memory, length * self.measured)

    def landmark_distances(self, name: str) -> Cost:
        feature, pairs = self.plan["features"][name], self.shard * self.measured
        lengths = _lengths(feature).values()
        seconds = 2 * pairs * sum(self._pair_seconds(feature, length) for length in lengths)
        vectors = max(lengths) * (4 * self.measured + 20 * self.shard)
        block = 16 * min(4e7, self.measured * max(lengths))
        return Cost(seconds, 12 * pairs + vectors + block, 4 * pairs * len(lengths))

    def near_duplicates(self) -> Cost:
        samples = self.samples
        if self.landmarks and (self.plan["features"] or samples > registry.EXACT_SAMPLES):
            block = 2e4 * self.measured * bool(self.plan["features"])  # of stored distances
            return Cost(1e-4 * samples, 3000 * samples + block + self.table_bytes)
        memory = 40 * min(samples**2, 2**23) + 8000 * samples + self.table_bytes
        return Cost(1e-8 * self.kernels * samples**2, memory)

    def batches(self) -> dict[str, FitJob]:
        """A split's jobs by name: one for each family and training size, unless all are cheap.

        The methods that are not compared have a job of their own, named "extra".
        """
        task, config = self.plan["task"], self.config
        methods, extra = plans.compared(task, config), plans.uncompared(task, config)
        sizes = self.task.settings(config).get("train_per_class", ["all"])
        found = {"all": FitJob(methods, sizes)}
        if self._batch(methods, sizes).job_seconds > CHEAP_SECONDS:
            rows, found = plans.rows_of(methods, config), {}
            for size, row in ((size, row) for size in sizes for row in rows):
                job = found.setdefault(f"{row.family}-{size}", FitJob([], [size]))
                job.methods.append(row.name)
        return found | ({"extra": FitJob(extra, sizes)} if extra else {})

    def stage1(self) -> Cost:
        return self._batch(["M_ave"], ["all"])

    def tuned_stage1(self) -> Cost:
        return self._batch(["B_tuned"], ["all"])

    def fits(self, batch: str) -> Cost:
        return self._batch(*self.batches()[batch])

    def scale_sweep(self) -> Cost:
        one = self._batch(["M_ave", "M_2mkl"], ["all"])
        return one._replace(seconds=one.seconds * len(self.config["results"]["output_scales"]))

    def relation_checks(self) -> Cost:
        """The memory of a control. The refits are fewer, but cold and more exact."""
        if self.landmarks:
            rows = min(self.samples, registry.SEARCH_SAMPLES)
            seconds = self._fit(registry.row("M_2mkl"), rows, rows, 18).seconds
            return self._with_data(seconds, 6e8 + 1000 * self.samples)
        method = "M_tuned" if self.config["results"]["method"] == "M_tuned" else "M_2mkl"
        control = self._batch([f"{method}_shuffled"], ["all"])
        return control._replace(seconds=4 * control.seconds)

    def importance(self) -> Cost:
        fit = self._exact_fit(registry.row("auto"), min(self.samples, 3000), 0, 1)
        return self._with_data(3 * fit.seconds, fit.memory)

    def gene_sets(self) -> Cost:
        """The plan does not know the sets, so the memory allows for some 20,000."""
        return self._with_data(1e-6 * self.samples * self.columns * min(self.classes, 20), 2e9)

    def assessment(self) -> Cost:
        """A fit for each fold."""
        if not self.landmarks:
            whole = self.model()
            # Small sets repeat their folds, and the linear model is fitted beside the model.
            fits = 2 if self.samples >= 2000 else 6 * min(max(600 // self.samples, 1), 3)
            fits *= 1 + bool(self.plan.get("covariates"))  # alone, and with each view
            return Cost(fits * whole.seconds, whole.memory)
        sizes = 2 * self.samples / 3, self.samples / 3, 0
        memory = max(self._fit(row, *sizes).memory for row in self.candidates)
        seconds = 4 * self._fit(self.likeliest, *sizes).seconds
        return self._with_data(seconds, memory + 100 * self.samples * self.classes)

    def model(self) -> Cost:
        """The fit on all samples, by the costliest method that may be chosen."""
        features = self.plan["features"]
        if self.landmarks:  # it only joins the jobs below, unless its method has none
            fit = self._finish(self.likeliest, self.samples)
            if self.likeliest.family == "paper":
                fit = self._fit(self.likeliest, self.samples, 0, 0)
            vectors = in_turn(map(self.landmark_vectors, features))
            gathering = INTERPRETER_BYTES + vectors.memory if features else 0
            held = max(20 * self.landmarks**2, gathering)
            return self._with_data(fit.seconds + vectors.seconds, fit.memory + held)
        samples = min(self.samples, self.config["model"]["max_items"])
        fits = [self._fit(row, samples, 0, 2) for row in self.candidates]
        memory = in_turn(fits).memory
        if self.task.is_exclusive:  # larger sets of kernels are read one at a time
            memory = min(memory, 4e9 + 32 * samples**2)
        lengths = (max(_lengths(feature).values()) for feature in features.values())
        memory += 2 * samples * max(lengths, default=0)  # one view's, as it is written
        disk = in_turn(map(self.features, features)).disk * len(self.plan["shards"])
        return self._with_data(max(fit.seconds for fit in fits) + disk / 2e7, memory, disk)

    def sample_map(self) -> Cost:
        kept = self.landmarks or min(self.samples, self.config["model"]["max_items"])
        return self._with_data(1e-4 * kept * self.kernels, 6e4 * kept + self.table_bytes)

    def model_basis(self) -> Cost:
        basis = self._basis(self.likeliest, self.landmarks)
        return self._with_data(basis.seconds, basis.memory, 8 * self.landmarks**2)

    def model_rows(self) -> Cost:
        count, m = self.samples / max(len(plans.row_blocks(self.plan)), 1), self.landmarks
        rows = self._rows(self.likeliest, m, count)
        kept = 4 * m * count if self.plan["has_missing"] else 0
        return self._with_data(rows.seconds, rows.memory, 16 * m**2 + kept)

    def model_classes(self) -> Cost:
        count = self.classes / max(len(plans.class_blocks(self.plan)), 1)
        solve = self._solve(self.likeliest, self.landmarks, self.samples, count)
        return self._with_data(solve.seconds, solve.memory, 8 * self.samples * count)

    def results(self) -> Cost:
        plan, config, cells = self.plan, self.config, self.samples * self.classes
        fits = len(plans.compared(plan["task"], config)) * plans.split_count(plan, config)
        resamples = max(min(config["results"]["resamples"], 30_000_000 // self.samples), 300)
        tables, bootstrap = 100 * cells, 12 * resamples * self.samples
        if self.landmarks:
            memory = max(tables, bootstrap) + 4 * fits * cells
        else:
            memory = tables + bootstrap + (50 + 8 * fits) * cells
        seconds = 8 + cells * (6e-6 + 1e-9 * fits * resamples)
        return Cost(seconds, memory + (300 + 60 * fits) * self.classes**2, 220 * cells)

    def _with_data(self, seconds: float, memory: float, disk: float = 0) -> Cost:
        """A job that fits holds the data. On landmarks that is the whole and its own part."""
        lean = self.table_bytes / 2 + self.samples * (200 + 30 * self.classes)
        return Cost(seconds, memory + (lean if self.landmarks else self.table_bytes), disk)

    def _batch(self, methods: list[str], sizes: list[int | str]) -> Cost:
        rows = plans.rows_of(methods, self.config)
        scores = 8 * self.samples * self.classes * len(rows) * len(sizes) if self.landmarks else 0
        if "M_auto" in methods:  # which has done all of B_auto's work
            rows = [row for row in rows if row.name != "B_auto"]
        fits = []
        for train, scored, grid in map(self._split_sizes, sizes):
            # Images have their landmarks before the splits, and a fit uses only its own.
            own = self.measured * train / self.samples if self.plan["features"] else train
            usable = int(min(own, self.landmarks))
            fits += [self._fit(row, train, scored, grid, usable) for row in rows]
        seconds, memory, _ = in_turn(fits)
        if self.landmarks and self.task.has_class_sizes:  # it is first scored on a fold
            seconds *= 1.8
        return self._with_data(seconds, memory + scores, scores)

    def _split_sizes(self, per_class: int | str) -> tuple[float, float, int]:
        """The samples that a search trains on and that it scores, and the size of its grid."""
        if not self.task.has_class_sizes:
            train = self.samples * (0.7 if self.plan["own_split"] else self.config["shares"][0])
            return train, self.samples - train, len(self.config["Cs"])
        own = self.task.settings(self.config)
        train = self.samples * (1 - own["test_share"])
        train = train if per_class == "all" else min(train, int(per_class) * self.classes)
        test = min(self.samples - train, self.classes * (own["test_per_class"] or self.samples))
        return train, test, len(own["Cs"])

    def _fit(self, row: MethodSpec, n: float, scored: float, grid: int, m: int = 0) -> Cost:
        """A method's search and fit on n samples, on m of the run's landmarks or else on all."""
        if not self.landmarks:
            seconds, memory, _ = self._exact_fit(row, n, scored, grid)
            return Cost(0.15 + seconds + 1e-8 * self.kernels * n * self.samples, memory)
        k, m = self.classes, m or self.landmarks
        if row.family == "own":  # a guess: only the user knows their estimator
            return Cost(1e-6 * n * self.columns * k, 24 * n * self.columns)
        if row.family != "paper":
            rows, solve = self._rows(row, m, n + scored / 2), self._solve(row, m, n, k)
            return in_turn([self._basis(row, m), rows, solve, self._finish(row, n)])
        width = max(m, min(120, m) * self.kernels) + (6 * k if row.ablation else 0)
        visits = 12 * grid * min(n, registry.SEARCH_SAMPLES) + (40 if row.ablation else 15) * n
        searched = 16 * width / self.kernels * k * grid * (self.kernels + k)
        seconds = width * (visits * (7e-11 * k + 3e-10) + 2e-8 * (n + 3 * scored))
        return Cost(seconds, 4e8 + 40 * n * k + searched)

    def _exact_fit(self, row: MethodSpec, n: float, scored: float, grid: int) -> Cost:
        kernels, k = self.kernels, self.classes
        svm_seconds, factoring = 6e-10 * k * grid * n**2, 3e-11 * n**3
        match row.solver:
            case "svm" | "mkl":
                seconds = svm_seconds * (kernels if row.solver == "mkl" else 1)
                memory = 4 * n * (n * (kernels + 2) + 3 * scored)
            case "tuned":
                subsample = min(n, registry.TUNING_SAMPLES)
                seconds = 10 * svm_seconds + 6e-8 * subsample * scored * kernels + factoring
                memory = 4 * max(n * (7 * n + 3 * scored), subsample**2 * (kernels + 3))
            case "obscure":
                seconds = kernels * n**2 * (3e-8 + 1e-9 * k)
                memory = kernels * n * (4 * max(1.9 * n, scored) + 40 * k)
            case "ridge":
                seconds = self._weights_seconds(n) + factoring + 6e-8 * kernels * n**2
                memory = registry.ridge_bytes(n)
            case "other":
                seconds = 4e-7 * k * n**2 + kernels * factoring
                memory = (40 + 4 * kernels) * n**2 + 24 * scored * n
        if row.is_control:  # each class has output kernels of its own, beside the same features
            return Cost(seconds + 4e-9 * k**2 * scored * n, 2 * memory)
        return Cost(seconds, memory)

    # The four stages of ridge regression on m landmarks.

    def _basis(self, row: MethodSpec, m: int) -> Cost:
        subsample = min(self.samples, 1600 if self.task.is_exclusive else 1000)
        bank = self.kernels * (2 if row.family == "linear" else 9)
        memory = min(2 * bank * subsample**2, 4e8) + 40 * (subsample**2 + m**2) + 6e5 * self.columns
        return Cost(self._weights_seconds(subsample) + 1e-8 * bank * m**2, memory)

    def _rows(self, row: MethodSpec, m: int, n: float) -> Cost:
        seconds = n * m * (self._entry_seconds(row) + 2.4e-11 * m)
        return Cost(seconds, 32 * m**2 + 5e4 * m + 1e5 * self.columns)

    def _solve(self, row: MethodSpec, m: int, n: float, k: float) -> Cost:
        passes = PASSES_WITH_MISSING * (1.9e-10 * k + 3e-10)  # over the kernel's kept rows
        entry = passes if self.plan["has_missing"] else self._entry_seconds(row)
        memory = 60 * m**2 + 5e4 * m + 400 * m * k + 1e5 * self.columns
        return Cost(4e-10 * m**3 + n * m * entry, memory)

    def _finish(self, row: MethodSpec, n: float) -> Cost:
        """The exact fit, and the second stage or the balance of exclusive classes."""
        size = min(self.config["exact_samples"], n)
        exact = 2e-11 * size**3 + size**2 * self._entry_seconds(row)
        seconds = n * (2e-5 + 1e-6 * self.classes) + exact * (row.family != "linear")
        return Cost(seconds, 60 * n * self.classes + registry.ridge_bytes(size))

    def _weights_seconds(self, n: float) -> float:
        subsample = min(n, registry.WEIGHTS_SAMPLES)
        tables = min(self.kernels, self.columns / 2) * (n >= registry.METRIC_SAMPLES)
        metrics = tables * max(n / 5000, 1) ** 2
        return metrics + subsample**2 * (1.5e-9 * subsample + 2e-7 * self.kernels)

    def _entry_seconds(self, row: MethodSpec) -> float:
        """Of the weighted kernel between a sample and a landmark."""
        return (4e-9 * self.kernels + 2e-10 * self.columns) / (3 if row.family == "linear" else 1)

    def _image_seconds(self, feature: PlannedFeature) -> float:
        if "model" in feature["settings"]:
            return PRETRAINED_SECONDS
        search = self._descriptors(feature) * (7e-7 + 5e-10 * (feature["words"] or 0))
        return 1.2e-7 * self._pixels(feature) + search

    def _pair_seconds(self, feature: PlannedFeature, length: int) -> float:
        if _is_fisher(feature):
            return 1.5e-11 * length
        return 1e-8 + 1e-10 * min(length, 0.4 * self._descriptors(feature) or length)  # sparse

    def _pixels(self, feature: PlannedFeature) -> float:
        side = feature["settings"]["max_side"]
        areas = [h * w * min(1, side / max(h, w)) ** 2 for h, w in self.plan["image_shapes"]]
        return sum(areas) / len(areas)

    def _descriptors(self, feature: PlannedFeature) -> float:
        scales = len(feature["settings"].get("bin_sizes", ()))
        return self._pixels(feature) * scales / feature["settings"].get("step", 1) ** 2


def _is_fisher(feature: PlannedFeature) -> bool:
    return "axes" in feature["settings"]


def _lengths(feature: PlannedFeature) -> dict[str, int]:
    """Of a feature's vectors, by tiling."""
    settings = feature["settings"]
    cell = PRETRAINED_LENGTH if "model" in settings else feature["words"] or OTHER_DESCRIPTOR_LENGTH
    cell *= 2 * (settings["axes"] + 2) if _is_fisher(feature) else 1
    return {tiling: cell * math.prod(map(int, tiling.split("x"))) for tiling in settings["tilings"]}
