"""Random splits and folds that keep groups whole and rare classes on every side.

Labels are (n, k) in {1, -1, 0}, where 0 is ignored. The unit that is assigned is a group, or a
single row when there are no groups.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mtmkl.datasets.parts import TRAIN, VALIDATION
from mtmkl.errors import InputError

# Units of each sign that each part needs. Training needs two, so that one is left over when
# cross-validation holds the other out.
FEWEST_UNITS = (2, 1, 1)
CARVED = (1 - 1 / 3, 1 / 3)  # the split fractions of a given training part
MOST_STRATIFIED = 30_000  # units; more are even enough when they go to the folds in turn


@dataclass(eq=False)
class RareClassError(InputError):
    """A class cannot be spread as needed. Callers that know its name can use ``class_index``."""

    class_index: int
    reason: str

    def __str__(self) -> str:
        return f"The class at index {self.class_index} {self.reason}"


def random_split(
    labels: np.ndarray,
    rng: np.random.Generator,
    fractions: Sequence[float] = (0.25, 0.25, 0.5),
    groups: ArrayLike | None = None,
) -> np.ndarray:
    """Return the part of each row, int8 (n,): 0 training, 1 validation, 2 test.

    The draw does not look at the labels. Only when it leaves a class without positives or
    negatives in some part is it repaired, by moving as few rows as possible.
    """
    units = _Units.of(labels, groups, rng)
    cuts = np.floor(np.cumsum(fractions)[:-1] / sum(fractions) * len(labels) + 0.5 + 1e-9)
    middles = np.cumsum(units.sizes) - units.sizes / 2
    return _with_every_sign(units, np.searchsorted(cuts, middles), len(fractions))


def stable_split(
    labels: np.ndarray, hashes: np.ndarray, fractions: Sequence[float], groups: np.ndarray | None
) -> np.ndarray:
    """As `random_split`, but a row's part follows from its own hash, a number from 0 to 1.

    So adding rows moves no other, unless a rare class needs it. A group's rows have one hash.
    """
    units = _Units.of(labels, groups, hashes)
    part_of_unit = np.empty(len(units.sizes), np.intp)
    part_of_unit[units.of_row] = np.searchsorted(np.cumsum(fractions)[:-1] / sum(fractions), hashes)
    return _with_every_sign(units, part_of_unit, len(fractions))


def carve_validation(
    labels: np.ndarray, parts: np.ndarray, rng: np.random.Generator, groups: ArrayLike | None = None
) -> np.ndarray:
    """Complete a given split: move a third of its training rows to the validation part.

    ``parts`` is coded like the result of `random_split`. Test rows stay where they are, and a
    split that already has a validation part is only checked.
    """
    parts = np.array(parts, dtype=np.int8)
    groups = np.arange(len(parts)) if groups is None else np.asarray(groups)
    _, first_row, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    is_cut = parts != parts[first_row][group_of_row]
    if is_cut.any():
        raise InputError(
            f"The group {str(groups[np.argmax(is_cut)])!r} lies on two sides of the given split. "
            "Put each group on one side, or drop the split column or the group column."
        )
    if not (parts == VALIDATION).any():
        training = parts == TRAIN
        parts[training] = random_split(labels[training], rng, CARVED, groups[training])
    for part, name in (TRAIN, "training"), (VALIDATION, "validation"):
        units = _Units.of(labels[parts == part], groups[parts == part], rng)
        units.require(FEWEST_UNITS[part], f"the {name} part of the split")
    return parts


def assign_folds(
    labels: np.ndarray, n_folds: int, rng: np.random.Generator, groups: ArrayLike | None = None
) -> np.ndarray:
    """Return the cross-validation fold of each row, (n,) in 0 ... n_folds - 1.

    Pass the training rows only. Every class keeps both signs when any one fold is held out.
    With fewer groups (or rows) than folds, the last folds stay empty.
    """
    if n_folds < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {n_folds}.")
    units = _Units.of(labels, groups, rng)
    units.require(FEWEST_UNITS[TRAIN], "cross-validation")

    # The rarest signs are assigned first, each unit to the fold that has least of what it brings.
    totals = units.signs.sum(axis=0)
    rarity = np.where(units.signs, totals, len(labels)).min(axis=1, initial=len(labels))
    held = np.zeros((n_folds, len(totals)))
    rows_held = np.zeros(n_folds)
    fold_of_unit = np.empty(len(units.sizes), dtype=np.intp)
    order = np.lexsort((rarity, -units.sizes))
    if len(order) > MOST_STRATIFIED:
        fold_of_unit[order], order = np.arange(len(order)) % n_folds, order[:0]
    for unit in order:
        brings = units.signs[unit] / totals
        crowding = held @ brings / brings.sum() if brings.any() else 0.0
        fold = fold_of_unit[unit] = np.argmin(crowding + rows_held / len(labels))
        held[fold] += brings
        rows_held[fold] += units.sizes[unit]

    at_most = np.broadcast_to(totals - 1, held.shape)
    return _repair(units, fold_of_unit, np.zeros(held.shape), at_most)[units.of_row]


@dataclass(frozen=True)
class _Units:
    """Groups, or single rows, in random order."""

    of_row: np.ndarray  # (n,)
    sizes: np.ndarray  # (units,) rows in each
    signs: np.ndarray  # (units, 2k) has a positive of class 0, a negative of class 0, ...
    noun: str

    @classmethod
    def of(
        cls, labels: np.ndarray, groups: ArrayLike | None, order: np.random.Generator | np.ndarray
    ) -> "_Units":
        """Shuffled by a generator, or sorted by a key for each row."""
        groups = np.arange(len(labels)) if groups is None else np.asarray(groups)
        if labels.ndim != 2 or groups.shape != (len(labels),):
            raise InputError(
                f"Expected labels (n, k) and groups (n,), not {labels.shape} and {groups.shape}."
            )
        _, distinct, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
        if isinstance(order, np.ndarray):
            of_row = order[distinct].argsort().argsort()[group_of_row]
        else:
            of_row = order.permutation(len(distinct))[group_of_row]
        signs = np.zeros((len(distinct), 2 * labels.shape[1]), dtype=bool)
        rows, classes = np.nonzero(labels)
        signs[of_row[rows], 2 * classes + (labels[rows, classes] < 0)] = True
        noun = "samples" if len(distinct) == len(labels) else "groups"
        return cls(of_row, np.bincount(of_row, minlength=len(distinct)), signs, noun)

    def require(self, fewest: int, purpose: str) -> None:
        totals = self.signs.sum(axis=0)
        if (totals < fewest).any():
            column = int(np.argmax(totals < fewest))
            sign = ("positive", "negative")[column % 2]
            raise RareClassError(
                column // 2,
                f"is {sign} in {totals[column]} {self.noun}, and {purpose} needs at least "
                f"{fewest}. Add {self.noun} or leave the class out.",
            )


def _with_every_sign(units: _Units, part_of_unit: np.ndarray, part_count: int) -> np.ndarray:
    """The part of each row, once every part has enough units of each sign."""
    fewest = np.array(FEWEST_UNITS[:part_count])
    units.require(int(fewest.sum()), "a split")
    at_least = np.repeat(fewest[:, None], units.signs.shape[1], axis=1)
    part_of_unit = _repair(units, part_of_unit, at_least, np.full(at_least.shape, np.inf))
    return part_of_unit[units.of_row].astype(np.int8)


def _repair(
    units: _Units, part_of_unit: np.ndarray, at_least: np.ndarray, at_most: np.ndarray
) -> np.ndarray:
    """Move the fewest rows so that each part's count of each sign lies within its bounds.

    Classes share rows, so mending one can break another. A small integer program settles them
    together; it watches only the signs that have been found out of bounds so far.
    """
    membership = np.eye(len(at_least))
    watched = np.zeros(units.signs.shape[1], dtype=bool)
    repaired = part_of_unit
    while True:
        counts = membership[repaired].T @ units.signs
        out_of_bounds = ((counts < at_least) | (counts > at_most)).any(axis=0)
        if not out_of_bounds.any():
            return repaired
        watched |= out_of_bounds
        solution = _fewest_moves(units, watched, part_of_unit, at_least, at_most)
        if solution is None:
            raise RareClassError(
                int(np.argmax(out_of_bounds)) // 2,
                f"shares its few {units.noun} with other rare classes, so that they cannot all "
                f"be on every side. Add {units.noun} or leave the class out.",
            )
        repaired = solution


def _fewest_moves(
    units: _Units,
    watched: np.ndarray,
    part_of_unit: np.ndarray,
    at_least: np.ndarray,
    at_most: np.ndarray,
) -> np.ndarray | None:
    """Solve the integer program of `_repair`; return None if it has no solution."""
    from scipy import optimize, sparse  # slow to import, and most splits need no repair

    n_parts = len(at_least)
    # Units of one kind are interchangeable. The unknowns are how many of each kind go to each part.
    traits = np.column_stack([part_of_unit, units.sizes, units.signs[:, watched]])
    kinds, kind_of_unit, supply = np.unique(traits, axis=0, return_inverse=True, return_counts=True)
    home, size, signs = kinds[:, 0], kinds[:, 1], kinds[:, 2:]

    by_part, all_kinds = sparse.eye_array(n_parts), np.ones((1, len(kinds)))
    placed = sparse.kron(np.ones((1, n_parts)), sparse.eye_array(len(kinds)))
    bounds = at_least[:, watched].ravel(), at_most[:, watched].ravel()
    needed = [(placed, supply, supply), (sparse.kron(by_part, signs.T), *bounds)]
    before = np.bincount(part_of_unit, minlength=n_parts)
    only_swaps = sparse.kron(by_part, all_kinds), before, before
    rows_moved = ((np.arange(n_parts)[:, None] != home) * size).ravel()
    result = optimize.milp(rows_moved, integrality=1, constraints=[*needed, only_swaps])
    if result.x is None:
        result = optimize.milp(rows_moved, integrality=1, constraints=needed)
    if result.x is None:
        return None

    amounts = np.rint(result.x).astype(np.intp).reshape(n_parts, -1)
    repaired = np.empty_like(part_of_unit)
    for kind in range(len(kinds)):
        repaired[kind_of_unit == kind] = np.repeat(np.arange(n_parts), amounts[:, kind])
    return repaired
