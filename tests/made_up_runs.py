"""Made-up fits, taken through the real steps to the tables, the figures and the page."""

import json
from dataclasses import replace

import numpy as np
from scipy.special import expit, softmax

from mtmkl.datasets.dataset import Dataset, Problem
from mtmkl.datasets.parts import TEST, TRAIN
from mtmkl.datasets.summary import summarise
from mtmkl.io.records import Assessment, Fit, Importance, Labels, SampleMap, Split, save_fits
from mtmkl.io.storage import write_json
from mtmkl.launch.config import load_config
from mtmkl.report.registry import outputs
from mtmkl.steps import results
from mtmkl.steps.report import write_report
from mtmkl.tables.csv_files import read_csv
from mtmkl.tables.scope import run_facts
from mtmkl.task_specs import TASKS

VIEW_KEYS = "view", "drop", "drop_low", "drop_high", "alone", "matters", "verdict"
VIEWS = [
    dict(zip(VIEW_KEYS, view, strict=True))
    for view in [
        ("colour", 0.2, 0.1, 0.3, 0.9, True, "adds"),
        ("<u>shape", 0, -0.1, 0.1, 0.3, False, "none"),
    ]
]


class MadeUpRun:
    """Scores are the labels plus noise; ``noise`` gives its size for each method.

    The model is the first method. Change the records before calling `write`.
    """

    def __init__(
        self, folder, noise, classes=("cat", "dog", "cow"), task="multilabel", samples=200, splits=3
    ):
        self.folder, self.methods, self.rng = folder, list(noise), np.random.default_rng(0)
        values = self.rng.normal(size=(samples, len(classes)))
        truth = {
            "multilabel": np.where(values > 0.5, 1, -1).astype(np.int8),
            "multiclass": (2 * np.eye(len(classes)) - 1).astype(np.int8)[
                np.arange(samples) % len(classes)
            ],
            "regression": values,
        }[task]
        names = [f"{number}.jpg" for number in range(samples)]
        self.data = Labels(names, list(classes), truth, task=task)
        self.splits = [
            Split(number, np.where(self.rng.permutation(samples) < samples / 2, TEST, TRAIN))
            for number in range(1, splits + 1)
        ]
        self.fits = [self._fit(split, *pair) for split in self.splits for pair in noise.items()]
        self.assess(self.noisy(noise[self.methods[0]]))
        self.image_root = None

    def noisy(self, noise):
        return self.data.labels + noise * self.rng.normal(size=self.data.labels.shape)

    def assess(self, scores, **more):
        link = {"multilabel": expit, "multiclass": lambda logits: softmax(logits, axis=1)}
        predictions = link[self.data.task](2 * scores) if self.data.task in link else scores
        self.assessment = Assessment(
            method=self.methods[0],
            choice=[{"C": 1}],
            cv_score=0.5,
            predictions=predictions,
            scores=scores,
            folds=np.zeros((1, len(scores)), int),
            calibration=np.ones((2, scores.shape[1])),
            distance_units=np.ones(2),
            far=1.0,
            **more,
        )

    def _fit(self, split, method, noise):
        count = len(self.data.classes)
        uses = np.roll(np.diag(np.linspace(0.9, 0.5, count)), 1, axis=1)  # each the next one
        return Fit(
            split=split.number,
            method=method,
            scores=self.noisy(noise),
            cv_scores=np.full((1, 1), 0.5),
            C=np.ones(count),
            gap=np.zeros(count),
            feature_kernels=["colour", "<u>shape"],
            feature_weights=np.tile([0.1, 0.3], (count, 1)),
            output_weights=uses if method.startswith("M") else None,
            candidates=[{"C": 1}],
            seconds=1.0,
            train_samples=len(split.train),
            train_per_class=10,
        )

    def write(self, *names, **settings):
        """The findings, and the outputs of these names; without any, all of them."""
        data, work = self.data, self.folder / "work"
        listed, section = {"methods": self.methods}, TASKS[data.task].section
        listed = {section: listed} if section else listed
        config = load_config(
            listed | {"results": {"method": "M_2mkl", "check_relations": False} | settings}
        )
        facts = run_facts(
            config, data.task, len(data.classes), self.image_root is not None, self.methods[:1]
        )
        rows = [row for row in outputs(facts) if not names or row.name in names]
        self.files = [self.folder / file for row in rows for file in row.files]

        records = {"labels": data, "assessment": self.assessment}
        records |= {
            "importance": Importance(VIEWS, [{"view": "colour", "column": "<i>red", "share": 0.19}])
        }
        records |= {"map": SampleMap(np.arange(30), self.rng.normal(size=(30, 2)))}
        records |= {split.number: split for split in self.splits}
        for name, record in records.items():
            record.save(work / f"{name}.h5")
        fits = [work / f"fit {position}.h5" for position in range(len(self.fits))]
        for path, fit in zip(fits, self.fits, strict=True):
            save_fits(path, [fit])
        write_json(work / "images.json", {"root": self.image_root and str(self.image_root)})
        splits = [work / f"{split.number}.h5" for split in self.splits]
        given = work / "labels.h5", splits, fits, self.methods, config
        results.explain(
            results.open_results(*given, images=work / "images.json"),
            **{name: work / f"{name}.h5" for name in ("assessment", "importance")},
            grouped=work / "labels.h5",
            sample_map=work / "map.h5",
            made=self.folder,
            answers=self.folder / "findings.json",
            files=[row.files[0] for row in rows],
        )
        return self

    def change_fits(self, method, **changes):
        self.fits = [replace(fit, **changes) if fit.method == method else fit for fit in self.fits]

    def table(self, name):
        return read_csv(next(file for file in self.files if file.name == f"{name}.csv"))

    @property
    def findings(self):
        return json.loads((self.folder / "findings.json").read_text(encoding="utf-8"))

    def report(self):
        dataset = Dataset("table", self.data.samples, self.data.classes, self.data.labels)
        dataset.problems.append(Problem("warning", "<script>document.title = 'run'</script>"))
        summary = {"task": self.data.task, "skipped": {"<i>.jpg": "cut off"}}
        summary |= {"image_root": self.image_root and str(self.image_root)}
        write_json(self.folder / "summary.json", summarise(dataset) | summary)
        settings = {"features": load_config({})["features"]}
        write_json(
            self.folder / "provenance.json", {"settings": settings, "versions": {"numpy": "2.1"}}
        )
        files = [str(self.folder / "model.h5"), "a fit", "a store"]
        for job, seconds in enumerate([2.0, 10.5]):
            cost = {"started": job, "seconds": seconds, "cpu_seconds": 1, "peak_mb": 100}
            cost |= {"requested_mb": 200}
            cost |= {"step": "fit.fit_method", "reads": [files[job + 1]], "writes": [files[job]]}
            write_json(self.folder / "logs" / f"{job}.json", cost)
        stale = cost | {"seconds": 999, "writes": ["a fit of an earlier run"]}
        write_json(self.folder / "logs" / "stale.json", stale)
        names = "findings.json", "summary.json", "provenance.json", "model.h5", "report.html"
        paths = [self.folder / name for name in names]
        write_report(self.files, *paths[:3], [], *paths[3:])
        return self.folder / "report.html"
