"""Which methods a run's results compare, and the facts that decide which results it has.

The rules ask this, so it loads no numpy.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mtmkl.methods.registry import MethodSpec, chooses_nothing, row
from mtmkl.task_specs import TASKS


@dataclass(frozen=True)
class Comparison:
    method: str | None = None
    """The method with a second stage, of which we ask whether classes help each other."""
    ablation: str | None = None
    """The same without the second stage; in the paper's comparison, the baseline."""
    baseline: str | None = None
    """What all methods are measured against."""
    related: str | None = None
    """The method whose weights show the relations between classes."""

    @classmethod
    def of(cls, config: Mapping[str, Any], task: str) -> "Comparison":
        """If the run lacks a method that ``results`` names, the first of its kind stands in."""
        wanted, names = config["results"], TASKS[task].settings(config)["methods"]
        specs = [row(name, estimators=config["estimators"]) for name in names]
        ours = [spec for spec in specs if spec.can_be_saved and not spec.is_baseline]
        # M_auto has no weight for each pair of classes. M_tuned, which has, is the most like it.
        preferred = [wanted["method"], *["M_tuned"] * (wanted["method"] == "M_auto")]
        two_stage = _first([spec for spec in ours if spec.ablation], *preferred)
        baseline = _first([spec for spec in ours if not spec.ablation], wanted["baseline"])
        if two_stage is None:
            return cls(baseline=baseline)
        related = _first([spec for spec in ours if spec.learns_relations], *preferred)
        ablation = baseline if wanted["paper_comparison"] and baseline else row(two_stage).ablation
        return cls(two_stage, ablation, baseline, related)


def data_facts(task: str, has_images: bool) -> set[str]:
    """Those that hold of any labelled data, also outside a run."""
    return {*TASKS[task].results.split(), *["images"] * has_images}


def run_facts(
    config: Mapping[str, Any],
    task: str,
    classes: int,
    has_images: bool,
    candidates: list[str],
    has_covariates: bool = False,
) -> set[str]:
    """``candidates`` are the methods that may become the model."""
    settings, comparison = config["results"], Comparison.of(config, task)
    relations = classes > 1 and comparison.related is not None
    facts = data_facts(task, has_images)
    facts |= {"run", *["automatic"] * chooses_nothing(candidates)}
    facts |= {"covariates"} if has_covariates and chooses_nothing(candidates) else set()
    if not config["compare_methods"]:
        return facts
    holds = {
        "splits": True,
        "several": classes > 1,
        "pair": comparison.method is not None,
        "relations": relations,
        "checks": relations and settings["check_relations"],
        "resamples": settings["resamples"] > 0,
        "scales": settings["output_scales"] and comparison.baseline and "ap" in facts,
    }
    return facts | {fact for fact, is_so in holds.items() if is_so}


def _first(specs: list[MethodSpec], *preferred: str) -> str | None:
    names = [spec.name for spec in specs]
    return next((name for name in [*preferred, *names] if name in names), None)
