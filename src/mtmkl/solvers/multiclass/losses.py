"""Losses on a sample's class scores, given the cost of each kind of mistake.

With ``raised = scores + costs[label]``, the hinge loss is max(raised) − scores[label] and the
logistic loss is log Σ exp(raised) − scores[label]. By default a mistake costs 1 in the hinge
loss and 0 in the logistic one, which gives their usual forms.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp

from mtmkl.errors import InputError
from mtmkl.jit import compiled


@dataclass(frozen=True)
class MulticlassLoss:
    costs: np.ndarray
    """float64 (classes, classes): the cost of predicting the column when the row is true."""
    logistic: bool = False

    def values(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The loss of each row of ``scores`` (n, classes)."""
        raised = scores + self.costs[labels]
        highest = logsumexp(raised, axis=1) if self.logistic else raised.max(axis=1)
        return highest - scores[np.arange(len(labels)), labels]


def make_loss(name: str, class_count: int, costs: Any = None) -> MulticlassLoss:
    if name not in ("hinge", "logistic"):
        raise InputError(f"loss must be 'hinge' or 'logistic', not {name!r}.")
    logistic = name == "logistic"
    if costs is None:
        return MulticlassLoss((1 - np.eye(class_count)) * (not logistic), logistic)
    matrix = np.array(costs, dtype=np.float64, order="C")
    if matrix.shape != (class_count, class_count):
        raise InputError(
            f"costs must have a row and a column for each of the {class_count} classes, "
            f"but its shape is {matrix.shape}."
        )
    if not np.isfinite(matrix).all() or matrix.min() < 0 or matrix.diagonal().any():
        raise InputError("costs must be finite and not negative, with zeros on the diagonal.")
    if not matrix.any():
        raise InputError("All costs are zero, which leaves nothing to learn.")
    return MulticlassLoss(matrix, logistic)


def tree_costs(parents: Mapping[Any, Hashable], classes: Sequence[Hashable]) -> np.ndarray:
    """The number of edges between each two classes in a tree, divided by the largest.

    ``parents`` maps a class or a group to the group above it. Groups with no parent hang from
    a common root.
    """
    missing = [name for name in classes if name not in parents and name not in parents.values()]
    if missing:
        raise InputError(f"The class tree lacks the classes {missing}. Give each a parent.")
    lineages = [_lineage(parents, name) for name in classes]
    edges = np.array([[len(first ^ second) for second in lineages] for first in lineages])
    return edges / edges.max()


def _lineage(parents: Mapping[Any, Hashable], node: Hashable) -> set[Hashable]:
    lineage = {node}
    while parents.get(node) is not None:
        node = parents[node]
        if node in lineage:
            raise InputError(f"The class tree has a cycle: {node!r} is its own ancestor.")
        lineage.add(node)
    return lineage


@compiled
def descent_direction(
    scores: np.ndarray, label: int, costs: np.ndarray, logistic: bool
) -> np.ndarray:
    """Minus a subgradient of one sample's loss with respect to its scores."""
    worst = label
    for other in range(len(scores)):
        if scores[other] + costs[label, other] > scores[worst] + costs[label, worst]:
            worst = other
    direction = np.zeros(len(scores))
    if logistic:
        highest, total = scores[worst] + costs[label, worst], 0.0
        for other in range(len(scores)):
            direction[other] = np.exp(scores[other] + costs[label, other] - highest)
            total += direction[other]
        for other in range(len(scores)):
            direction[other] /= -total
    else:
        direction[worst] = -1
    direction[label] += 1
    return direction
