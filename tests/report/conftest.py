"""Made-up runs, taken through the real steps from the fits to the page."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from mtmkl.datasets.dataset import Dataset, Problem
from mtmkl.datasets.summary import summarise
from mtmkl.evaluation.splits import random_split
from mtmkl.steps import class_relations, drawing, performance, rank_changes
from mtmkl.steps.records import Fit, Labels, Split
from mtmkl.steps.report import write_report
from mtmkl.storage import write_json

CAPTIONS = Path(__file__).parents[2] / "workflow" / "report"


class MadeUpRun:
    """Scores are the labels plus noise; ``noise`` gives its size for each method."""

    def __init__(self, folder, classes, noise, n_splits):
        self.folder, self.classes = folder, list(classes)
        rng = np.random.default_rng(0)
        self.truth = np.where(rng.random((200, len(classes))) < 0.3, 1, -1).astype(np.int8)
        names = [f"{number}.jpg" for number in range(200)]
        self.labels = folder / "labels.h5"
        Labels(names, self.classes, self.truth).save(self.labels)
        dataset = Dataset("table", names, self.classes, self.truth)
        dataset.problems.append(Problem("warning", "<script>document.title = 'run'</script>"))
        self.summary = summarise(dataset) | {
            "task": "multilabel",
            "skipped": {"<i>.jpg": "cut off"},
        }

        self.splits, self.fits = [], {method: [] for method in noise}
        for number in range(1, n_splits + 1):
            self.splits.append(folder / f"{number}.h5")
            Split(number, random_split(self.truth, rng), np.zeros(50, int)).save(self.splits[-1])
            for method, size in noise.items():
                self.fits[method].append(folder / f"{number}-{method}.h5")
                self._fit(number, method, size, rng).save(self.fits[method][-1])
        self.method = "M_2mkl" if "M_2mkl" in noise else None

    def _fit(self, number, method, noise, rng):
        count = len(self.classes)
        # Each class leans on the next one.
        uses = np.roll(np.diag(np.linspace(0.9, 0.5, count)), 1, axis=1)
        return Fit(
            split=number,
            method=method,
            feature_kernels=["colour", "<u>shape"],
            C=np.ones(count),
            validation_ap=np.zeros((count, 1)),
            gap=np.zeros(count),
            feature_weights=np.tile([0.1, 0.3], (count, 1)),
            scores=self.truth + noise * rng.normal(size=self.truth.shape),
            output_weights=uses if method.startswith("M") else None,
        )

    def table(self, name):
        return self.folder / f"{name}.csv"

    def tabulate(self):
        table, labels, splits = self.table, self.labels, self.splits
        fits = [path for paths in self.fits.values() for path in paths]
        performance.tabulate_ap(labels, splits, fits, table("ap"), "voc2009")
        performance.tabulate_weights(labels, fits, table("weights"))
        markup = self.folder / "mean_ap.md", self.folder / "mean_ap.tex"
        performance.tabulate_means(table("ap"), table("mean_ap"), *markup, paper_means=True)
        compared = self.method, "B_ave"
        performance.tabulate_t_tests(table("ap"), splits, table("t_tests"), *compared)
        if self.method:
            gains = table("class_gain")
            performance.tabulate_class_gains(table("ap"), table("t_tests"), gains, *compared)
            class_relations.tabulate_relations(labels, self.fits[self.method], [table("relations")])
            class_relations.select_strongest(table("relations"), None, table("relation_graph"), 15)
        return self

    def shift_ranks(self, pairs):
        fits = self.fits["B_ave"], self.fits[self.method]
        tables = self.table("relations"), self.table("rank_shift")
        rank_changes.tabulate_boxes(self.labels, self.splits, *fits, *tables, pairs, None)

    def draw(self, name):
        files = self.folder / f"{name}.pdf", self.folder / f"{name}.png"
        drawing.draw_figure(self.table(name), *files)

    def report(self):
        summary, provenance = self.folder / "summary.json", self.folder / "provenance.json"
        write_json(summary, self.summary)
        write_json(
            provenance, {"settings": {"features": {"step": 6}}, "versions": {"numpy": "2.1"}}
        )
        model = self.folder / "model.h5"
        files = [str(model), "a fit", "a store"]
        for job, seconds in enumerate([2.0, 10.5]):
            cost = {"started": job, "seconds": seconds, "cpu_seconds": 1, "peak_mb": 100}
            cost |= {"step": "fit.fit_method", "reads": [files[job + 1]], "writes": [files[job]]}
            write_json(self.folder / "logs" / f"{job}.json", cost)
        stale = cost | {"seconds": 999, "writes": ["a fit of an earlier run"]}
        write_json(self.folder / "logs" / "stale.json", stale)
        page = self.folder / "report.html"
        write_report(
            list(self.folder.iterdir()),
            list(CAPTIONS.iterdir()),
            *(summary, provenance, model, self.folder / "logs", page, self.method, "B_ave"),
        )
        return page


@pytest.fixture(scope="session")
def made_up_run(tmp_path_factory):
    def make(noise, classes=("cat", "dog", "cow"), n_splits=4):
        return MadeUpRun(tmp_path_factory.mktemp("run"), classes, noise, n_splits)

    return make


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not both on the PATH")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"]
    flags += ["disable-background-networking", "disable-component-update"]
    flags += [f"user-data-dir={tmp_path_factory.mktemp('profile')}"]
    flags += ["no-sandbox"] if os.geteuid() == 0 else []  # as root it starts no other way
    for flag in flags:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as running:
        yield running
