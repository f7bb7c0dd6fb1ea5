"""Which methods a run's results compare, and the facts that decide which results it has.

The rules ask this, so it loads no numpy.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mtmkl.registry import MULTILABEL, REGRESSION, Row, row

Config = Mapping[str, Any]


@dataclass(frozen=True)
class Comparison:
    method: str | None = None
    """The method with a second stage, of which we ask whether classes help each other."""
    twin: str | None = None
    """The same without the second stage; in the paper's comparison, the baseline."""
    baseline: str | None = None
    """What all methods are measured against."""
    related: str | None = None
    """The method whose weights show the relations between classes."""

    @classmethod
    def of(cls, config: Config, task: str) -> "Comparison":
        """If the run lacks a method that ``results`` names, the first of its kind stands in."""
        wanted, rows = config["results"], _rows(config, task)
        ours = [each for each in rows if each.can_be_saved and not each.is_rival]
        # M_auto has no weight for each pair of classes. M_tuned, which has, is the most like it.
        preferred = [wanted["method"], *["M_tuned"] * (wanted["method"] == "M_auto")]
        two_stage = _first([each for each in ours if each.twin], *preferred)
        baseline = _first([each for each in ours if not each.twin], wanted["baseline"])
        if two_stage is None:
            return cls(baseline=baseline)
        related = _first([each for each in ours if each.learns_relations], *preferred)
        twin = baseline if wanted["paper_comparison"] and baseline else row(two_stage).twin
        return cls(two_stage, twin, baseline, related)


def data_facts(task: str, has_images: bool) -> set[str]:
    """Those that hold of any labelled data, also outside a run."""
    return {task, *["classes"] * (task != REGRESSION), *["images"] * has_images}


def run_facts(config: Config, task: str, classes: int, has_images: bool) -> set[str]:
    settings, comparison = config["results"], Comparison.of(config, task)
    relations = classes > 1 and comparison.related is not None
    holds = {
        "run": True,
        "several": classes > 1,
        "pair": comparison.method is not None,
        "relations": relations,
        "checks": relations and settings["check_relations"] and task == MULTILABEL,
        "resamples": settings["resamples"] > 0,
        "scales": settings["output_scales"] and comparison.baseline and task == MULTILABEL,
    }
    return data_facts(task, has_images) | {fact for fact, is_so in holds.items() if is_so}


def _rows(config: Config, task: str) -> list[Row]:
    names = config["methods"] if task == MULTILABEL else config[task]["methods"]
    return [row(name, task, config["estimators"]) for name in names]


def _first(rows: list[Row], *preferred: str) -> str | None:
    names = [each.name for each in rows]
    return next((name for name in [*preferred, *names] if name in names), None)
