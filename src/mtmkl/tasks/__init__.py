"""The kinds of target. Everything that differs between them is here."""

from mtmkl.tasks.kinds import Multiclass, Multilabel, Regression, Task, task_named

__all__ = ["Multiclass", "Multilabel", "Regression", "Task", "task_named"]
