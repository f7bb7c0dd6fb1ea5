"""All that differs between the kinds of target, in a class for each."""

from pkgutil import resolve_name

from mtmkl.evaluation.tasks.base import HeldOutPredictions, Task
from mtmkl.evaluation.tasks.multiclass import Multiclass
from mtmkl.evaluation.tasks.multilabel import Multilabel
from mtmkl.evaluation.tasks.regression import Regression
from mtmkl.evaluation.tasks.survival import Survival
from mtmkl.task_specs import TASKS

__all__ = [
    "HeldOutPredictions",
    "Multiclass",
    "Multilabel",
    "Regression",
    "Survival",
    "Task",
    "task_named",
]


def task_named(name: str, average_precision: str = "voc2009") -> Task:
    return resolve_name(f"{__name__}.{TASKS[name].code}")(average_precision)
