"""One row for each task: all that the rules, the settings and the readers know of it.

It loads no numpy, so that the Snakefile and the command line start quickly. Each task's
mathematics and wording are in its class, under `mtmkl.evaluation.tasks`.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

MULTILABEL, MULTICLASS, REGRESSION = "multilabel", "multiclass", "regression"
SURVIVAL = "survival"


class TaskSpec(NamedTuple):
    code: str
    """The `Task` class, as "module:Class" below mtmkl.evaluation.tasks."""
    section: str | None
    """The section of the settings that lists its methods; None for their top level."""
    default_model: str
    automatic: tuple[str, ...] = ("auto",)
    """Its names for the automatic method. The last is the one that the estimators fit."""
    has_classes: bool = True
    """Whether its targets are labels in {1, −1, 0}, or else numbers with NaN for unknown."""
    is_exclusive: bool = False
    """Whether each sample has exactly one class."""
    has_relations: bool = False
    """Whether its classes can help each other, through a second stage."""
    has_class_sizes: bool = False
    """Whether it trains on ``train_per_class`` samples a class, and not on a split's fraction."""
    results: str = ""
    """Its groups of tables and figures in `mtmkl.report.registry`, beside those of all tasks."""

    def settings(self, config: Mapping[str, Any]) -> Mapping[str, Any]:
        return config[self.section] if self.section else config

    def with_settings(self, config: Mapping[str, Any], **own: Any) -> dict[str, Any]:
        return {**config, **({self.section: config[self.section] | own} if self.section else own)}


TASKS = {
    MULTILABEL: TaskSpec(
        "multilabel:Multilabel",
        None,
        "B_ave",
        ("B_auto", "M_auto"),
        has_relations=True,
        results="probabilities ap",
    ),
    MULTICLASS: TaskSpec(
        "multiclass:Multiclass",
        MULTICLASS,
        "average",
        is_exclusive=True,
        has_class_sizes=True,
        results="probabilities accuracy",
    ),
    REGRESSION: TaskSpec(
        "regression:Regression", REGRESSION, "auto", has_classes=False, results="r2"
    ),
    SURVIVAL: TaskSpec("survival:Survival", REGRESSION, "auto", has_classes=False, results="times"),
}
SECTIONS = list(dict.fromkeys(spec.section for spec in TASKS.values() if spec.section))
