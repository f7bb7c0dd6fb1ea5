"""Random splits and folds that keep groups whole and rare classes on every side.

Labels are (n, k) in {1, -1, 0}, where 0 is ignored. The unit that is dealt out is a group, or a
single row when there are no groups.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mtmkl.datasets.parts import TRAIN, VALIDATION
from mtmkl.errors import InputError

PART_NAMES = ("training", "validation", "test")
# Units of each sign that each part needs. Training needs two, so that one is left over when
# cross-validation holds the other out.
FEWEST_UNITS = (2, 1, 1)
MOST_WEIGHED = 30_000


class RareClassError(InputError):
    """A class cannot be spread as needed. Callers that know its name can use ``class_index``."""

    def __init__(self, class_index: int, reason: str) -> None:
        super().__init__(class_index, reason)
        self.class_index = class_index
        self.reason = reason

    def __str__(self) -> str:
        return f"The class at index {self.class_index} {self.reason}"


def random_split(
    labels: np.ndarray,
    rng: np.random.Generator,
    shares: Sequence[float] = (0.25, 0.25, 0.5),
    groups: ArrayLike | None = None,
) -> np.ndarray:
    """Return the part of each row, int8 (n,): 0 training, 1 validation, 2 test.

    The draw does not look at the labels. Only when it leaves a class without positives or
    negatives in some part is it repaired, by moving as few rows as possible.
    """
    if len(shares) != len(PART_NAMES):
        raise InputError(f"Give three shares (training, validation, test), not {len(shares)}.")
    return _deal(_Units.shuffled(labels, groups, rng), shares)


def stable_split(
    labels: np.ndarray, lots: np.ndarray, shares: Sequence[float], groups: ArrayLike | None = None
) -> np.ndarray:
    """As `random_split`, but a row's part follows from its own lot, a number from 0 to 1.

    So adding rows moves no other, unless a rare class needs it. A group's rows have one lot.
    """
    units = _Units.in_order(labels, groups, lambda first_rows: lots[first_rows].argsort().argsort())
    part_of_unit = np.empty(len(units.sizes), np.intp)
    part_of_unit[units.of_row] = np.searchsorted(np.cumsum(shares)[:-1] / sum(shares), lots)
    return _with_every_sign(units, part_of_unit, len(shares))


def carve_validation(
    labels: np.ndarray,
    parts: np.ndarray,
    rng: np.random.Generator,
    share: float = 1 / 3,
    groups: ArrayLike | None = None,
) -> np.ndarray:
    """Complete a given split: move ``share`` of its training rows to the validation part.

    ``parts`` is coded like the result of `random_split`. Test rows stay where they are, and a
    split that already has a validation part is only checked.
    """
    parts = np.array(parts, dtype=np.int8)
    groups = np.arange(len(parts)) if groups is None else np.asarray(groups)
    _refuse_cut_groups(parts, groups)
    if not (parts == VALIDATION).any():
        training = parts == TRAIN
        units = _Units.shuffled(labels[training], groups[training], rng)
        parts[training] = _deal(units, (1 - share, share))
    for part, name in enumerate(PART_NAMES):
        units = _Units.shuffled(labels[parts == part], groups[parts == part], rng)
        units.require(FEWEST_UNITS[part], f"the {name} part of the given split")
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
    units = _Units.shuffled(labels, groups, rng)
    units.require(FEWEST_UNITS[TRAIN], "cross-validation")

    # The rarest signs are dealt first, each unit to the fold that has least of what it brings.
    totals = units.signs.sum(axis=0)
    rarity = np.where(units.signs, totals, len(labels)).min(axis=1, initial=len(labels))
    held = np.zeros((n_folds, len(totals)))
    rows_held = np.zeros(n_folds)
    fold_of_unit = np.empty(len(units.sizes), dtype=np.intp)
    order = np.lexsort((rarity, -units.sizes))
    if len(order) > MOST_WEIGHED:  # so many are even enough when they are dealt in turn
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
    def shuffled(
        cls, labels: np.ndarray, groups: ArrayLike | None, rng: np.random.Generator
    ) -> "_Units":
        return cls.in_order(labels, groups, lambda first_rows: rng.permutation(len(first_rows)))

    @classmethod
    def in_order(
        cls, labels: np.ndarray, groups: ArrayLike | None, place: Callable[[np.ndarray], np.ndarray]
    ) -> "_Units":
        """``place`` gives each unit its position, from the first row of each."""
        groups = np.arange(len(labels)) if groups is None else np.asarray(groups)
        if labels.ndim != 2 or groups.shape != (len(labels),):
            raise InputError(
                f"Expected labels (n, k) and groups (n,), not {labels.shape} and {groups.shape}."
            )
        _, distinct, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
        of_row = place(distinct)[group_of_row]
        signs = np.zeros((len(distinct), 2 * labels.shape[1]), dtype=bool)
        rows, classes = np.nonzero(labels)
        signs[of_row[rows], 2 * classes + (labels[rows, classes] < 0)] = True
        noun = "examples" if len(distinct) == len(labels) else "groups"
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


def _deal(units: _Units, shares: Sequence[float]) -> np.ndarray:
    """Cut the shuffled units into parts of the given shares; return the part of each row."""
    if min(shares) <= 0 or not np.isclose(sum(shares), 1, atol=1e-2):
        raise InputError(f"The shares must be positive and sum to 1, not {tuple(shares)}.")
    cuts = np.floor(np.cumsum(shares)[:-1] / sum(shares) * len(units.of_row) + 0.5 + 1e-9)
    middles = np.cumsum(units.sizes) - units.sizes / 2
    return _with_every_sign(units, np.searchsorted(cuts, middles), len(shares))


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
        bounds = (at_least[:, watched], at_most[:, watched])
        solution = _fewest_moves(units, watched, part_of_unit, bounds, only_swaps=True)
        if solution is None:
            solution = _fewest_moves(units, watched, part_of_unit, bounds, only_swaps=False)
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
    bounds: tuple[np.ndarray, np.ndarray],
    only_swaps: bool,
) -> np.ndarray | None:
    """Solve the integer program of `_repair`; return None if it has no solution."""
    from scipy import optimize, sparse  # slow to import, and most splits need no repair

    n_parts = len(bounds[0])
    # Units of one kind are interchangeable. The unknowns are how many of each kind go to each part.
    traits = np.column_stack([part_of_unit, units.sizes, units.signs[:, watched]])
    kinds, kind_of_unit, supply = np.unique(traits, axis=0, return_inverse=True, return_counts=True)
    home, size, signs = kinds[:, 0], kinds[:, 1], kinds[:, 2:]

    each_part, each_kind = sparse.eye_array(n_parts), np.ones((1, len(kinds)))
    placed = sparse.kron(np.ones((1, n_parts)), sparse.eye_array(len(kinds)))
    constraints = [
        (placed, supply, supply),
        (sparse.kron(each_part, signs.T), bounds[0].ravel(), bounds[1].ravel()),
    ]
    if only_swaps:
        before = np.bincount(part_of_unit, minlength=n_parts)
        constraints.append((sparse.kron(each_part, each_kind), before, before))
    rows_moved = (np.arange(n_parts)[:, None] != home) * size
    result = optimize.milp(rows_moved.ravel(), integrality=1, constraints=constraints)
    if result.x is None:
        return None

    amounts = np.rint(result.x).astype(np.intp).reshape(n_parts, -1)
    repaired = np.empty_like(part_of_unit)
    for kind in range(len(kinds)):
        repaired[kind_of_unit == kind] = np.repeat(np.arange(n_parts), amounts[:, kind])
    return repaired


def _refuse_cut_groups(parts: np.ndarray, groups: np.ndarray) -> None:
    _, first_row, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    is_cut = parts != parts[first_row][group_of_row]
    if is_cut.any():
        raise InputError(
            f"The group {str(groups[np.argmax(is_cut)])!r} lies on two sides of the given split. "
            "Put each group on one side, or drop the split column or the group column."
        )
