"""What every reader returns: labelled samples, and what was found wrong with them."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from mtmkl.task_specs import MULTICLASS, MULTILABEL, REGRESSION, TASKS, TaskSpec

Severity = Literal["error", "warning", "notice"]


@dataclass(frozen=True)
class Problem:
    """An error stops a run, a warning deserves a look, a notice says what was done."""

    severity: Severity
    message: str


@dataclass
class Dataset:
    """Samples, which are images or rows of tables, with their labels."""

    format: str
    names: list[str]
    """An image's POSIX path below ``image_root``, or a row's id."""
    classes: list[str]
    labels: np.ndarray
    """int8 (samples, classes): 1 present, -1 absent, 0 left out of that class. In a regression the
    classes are the targets' names, and the labels are float64 with NaN for unknown."""
    image_root: Path | None = None
    checksums: list[str] = field(default_factory=list)
    """After inspection: the SHA-256 of each image's bytes, and of its turn and grey scale."""
    grey_ranges: dict[str, list[float]] = field(default_factory=dict)
    """The one scale of the set's deep images, for `load_image`."""
    views: dict[str, np.ndarray] = field(default_factory=dict)
    """Each (samples, features). NaN is a missing value, and a row of NaN a missing view."""
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The columns' names, for the views that have them."""
    dates: dict[str, dict[str, str]] = field(default_factory=dict)
    """The types of the columns of dates, for the views that have any."""
    covariates: list[str] = field(default_factory=list)
    """The views that hold them."""
    reading: dict[str, Any] = field(default_factory=dict)
    """What ``reading.yaml`` says."""
    has_ids: bool = False
    """Whether ``names`` are the user's own ids, and not row numbers."""
    kernels: dict[str, np.ndarray] = field(default_factory=dict)
    """Precomputed kernels, each (samples, samples)."""
    groups: np.ndarray | None = None
    """int (samples,): no split or fold separates samples of one group."""
    group_names: list[str] | None = None
    """By group number."""
    parts: np.ndarray | None = None
    """int8 (samples,): the user's own split; 0 training, 1 validation, 2 test."""
    order: pd.Series | None = None
    """Each sample's date or time as a number, or NaN, under its column's name."""
    annotations: dict[str, np.ndarray] = field(default_factory=dict)
    """The columns to try as confounders, each (samples,) of numbers or of text."""
    batch: str | None = None
    """Which of them holds the batches."""
    problems: list[Problem] = field(default_factory=list)
    zero_is_unknown: bool = False
    """Whether a label of 0 is missing from a table, or else an object marked as difficult."""
    chosen_task: str | None = None
    """Overrides what the labels say about `task`."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The files that were left out, each with the reason."""
    as_read: "Dataset | None" = field(default=None, repr=False)
    """After inspection: the readable samples with all their classes, the rare ones too."""

    @property
    def task(self) -> str:
        """'regression', 'multiclass' if every sample has exactly one class, or 'multilabel'."""
        if self.labels.dtype.kind == "f":
            return self.chosen_task or REGRESSION
        one_each = ((self.labels == 1).sum(axis=1) == 1).all() and (self.labels != 0).all()
        return self.chosen_task or (MULTICLASS if one_each else MULTILABEL)

    @property
    def task_spec(self) -> TaskSpec:
        return TASKS[self.task]

    @property
    def errors(self) -> list[Problem]:
        """The problems that stop a run."""
        return [problem for problem in self.problems if problem.severity == "error"]

    def report(self, severity: Severity, message: str) -> None:
        self.problems.append(Problem(severity, message))

    def select(self, keep: np.ndarray) -> "Dataset":
        """With only the samples where the boolean ``keep`` is true."""
        if keep.all():
            return self
        rows = np.flatnonzero(keep)
        return replace(
            self,
            names=[self.names[row] for row in rows],
            labels=self.labels[rows],
            checksums=[self.checksums[row] for row in rows] if self.checksums else [],
            views={name: view[rows] for name, view in self.views.items()},
            kernels={name: kernel[np.ix_(rows, rows)] for name, kernel in self.kernels.items()},
            groups=None if self.groups is None else self.groups[rows],
            parts=None if self.parts is None else self.parts[rows],
            order=None if self.order is None else self.order.iloc[rows],
            annotations={name: column[rows] for name, column in self.annotations.items()},
        )
