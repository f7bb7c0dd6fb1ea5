"""A competitive kernel score test of gene sets. docs/gene_sets.md has the method."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import compress

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import orth
from scipy.stats import false_discovery_control

from mtmkl.datasets.gene_sets import FEWEST_GENES
from mtmkl.datasets.prefixes import positions_by_name
from mtmkl.errors import InputError

DRAWS = 2000  # of permutations, and of random sets of each size
DRAWS_AT_ONCE = 50
TAIL_DRAWS = 100  # the highest, to which an exponential tail is fitted
MOST_COMPONENTS = 20  # of the targets; each costs as much as the first
ROUNDING = 1e-5  # of a squared correlation in float32, relative to its size


def score_gene_sets(
    values: np.ndarray,
    genes: Sequence[str],
    sets: Mapping[str, Collection[str]],
    targets: np.ndarray,
    groups: np.ndarray | None = None,
    covariates: np.ndarray | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """The table ``set, size, score, z, p, q``, best first.

    ``values`` (n, columns), ``targets`` (n, k) and ``covariates`` (n, c) may hold NaN. ``genes``
    names each column's gene; a gene with several columns counts once.
    """
    rng, rows = np.random.default_rng(seed), np.flatnonzero(~np.isnan(targets).all(axis=1))
    basis = None if covariates is None else orth(_standardised(covariates[rows]))
    components, shares = _principal_components(_standardised(targets[rows], basis))
    ranks = _standardised(pd.DataFrame(values[rows]).rank().to_numpy(), basis).astype(np.float32)
    varies = np.count_nonzero(ranks, axis=0) > 0
    ranks, columns_of = ranks[:, varies], positions_by_name(compress(genes, varies))
    by_gene = _averaging(list(columns_of.values()), ranks.shape[1])

    def gene_scores(draws: np.ndarray) -> np.ndarray:
        """From targets (components, n, draws) to squared correlations (genes, draws)."""
        # A permuted target is adjusted anew, or its correlations would be too small.
        adjusted = (_standardised(own, basis).astype(np.float32) for own in draws)
        return by_gene @ sum(
            share * (ranks.T @ own) ** 2 for share, own in zip(shares, adjusted, strict=True)
        )

    position = {gene: at for at, gene in enumerate(columns_of)}
    members = [[position[gene] for gene in position.keys() & own] for own in sets.values()]
    table = pd.DataFrame({"set": list(sets), "size": list(map(len, members))})
    tested = table.index[table["size"].between(FEWEST_GENES, len(position) - 1)]
    if tested.empty:
        raise InputError(
            f"No gene set can be tested: one needs {FEWEST_GENES} genes that vary, and other genes "
            "to be compared with."
        )
    by_set = _averaging([members[at] for at in tested], len(position))
    units = rows if groups is None else groups[rows]
    permuted = (gene_scores(draws) for draws in _permutations(components, units, rng))
    tests = _test(gene_scores(components[:, :, None])[:, 0], permuted, by_set, rng)
    table = table.join(tests.set_index(tested))
    return table.sort_values(["p", "z"], ascending=[True, False], ignore_index=True)


def _test(
    scores: np.ndarray,
    permuted: Iterable[np.ndarray],
    by_set: sparse.csr_array,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A set must beat both permuted targets and random sets: an intersection-union test."""
    sizes, gene_count = np.diff(by_set.indptr), len(scores)
    set_scores, centred = by_set @ scores, scores - scores.mean()
    excess = by_set @ centred
    batches = [(by_set @ own - own.mean(axis=0), own.var(axis=0)) for own in permuted]
    permuted_excess, gene_variance = map(np.hstack, zip(*batches, strict=True))

    # Correlated genes rise and fall together, so their mean varies more than a random set's.
    random_variance = gene_variance.mean() / sizes * (gene_count - sizes) / (gene_count - 1)
    inflation = _ratio(permuted_excess.var(axis=1), random_variance).clip(1)
    picks = (rng.choice(centred, sizes.max(), replace=False) for _ in range(DRAWS))
    random_excess = np.column_stack([own.cumsum()[sizes - 1] / sizes for own in picks])

    rounding = ROUNDING * set_scores  # with few samples a draw may tie, and ties count against
    z, p = zip(
        _against(excess - rounding, permuted_excess),
        _against(excess / np.sqrt(inflation) - rounding, random_excess),
        strict=True,
    )
    table = pd.DataFrame(
        {"score": set_scores, "z": np.minimum(*z), "p": np.maximum(*p)}, dtype=float
    )
    return table.assign(q=false_discovery_control(table["p"]))


def _against(observed: np.ndarray, null: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The z-score and p-value of each value among its row of draws.

    Thousands of sets need p-values far below 1 / DRAWS, so the tail is extrapolated. That of a
    quadratic form is exponential.
    """
    highest = np.sort(np.column_stack([null, observed]), axis=1)[:, -TAIL_DRAWS - 1 :].astype(float)
    threshold = highest[:, 0]
    scale = highest[:, 1:].mean(axis=1) - threshold
    tail = TAIL_DRAWS / DRAWS * np.exp(-_ratio((observed - threshold).clip(0), scale))
    reached = (null >= observed[:, None]).mean(axis=1)
    return _ratio(observed - null.mean(axis=1), null.std(axis=1)), np.maximum(reached, tail)


def _permutations(
    components: np.ndarray, groups: np.ndarray, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Batches (components, n, draws) in which whole groups of one size have changed places.

    A group may have no other of its size, so each also gets a random sign, as in a wild bootstrap.
    """
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    places = np.lexsort([group, sizes[group]])
    signs = [1, -1] if sizes.max() > 1 else [1]
    for _ in range(DRAWS // DRAWS_AT_ONCE):
        draws = np.empty((*components.shape, DRAWS_AT_ONCE))
        for draw in range(DRAWS_AT_ONCE):
            rows = np.lexsort([rng.permutation(len(sizes))[group], sizes[group]])
            draws[:, places, draw] = (components * rng.choice(signs, len(sizes))[group])[:, rows]
        yield draws


def _standardised(columns: np.ndarray, basis: np.ndarray | None = None) -> np.ndarray:
    """Centred, without their part in ``basis``, and of length 1 or 0. A missing value is 0."""
    means = _ratio(np.nansum(columns, axis=0), (~np.isnan(columns)).sum(axis=0))
    centred = np.nan_to_num(columns - means, copy=False)
    if basis is not None:
        centred -= basis @ (basis.T @ centred)
    lengths = np.linalg.norm(centred, axis=0)
    is_rounding = lengths < 1e-10 * np.sqrt(np.nansum(columns**2, axis=0))
    return centred * _ratio(~is_rounding, lengths)


def _principal_components(targets: np.ndarray) -> tuple[np.ndarray, list[float]]:
    """The axes (components, n) and their shares of the variance. Two classes have only one."""
    if not targets.any():
        raise InputError("The targets do not vary, or only with the covariates.")
    axes, lengths, _ = np.linalg.svd(targets, full_matrices=False)
    kept = np.flatnonzero(lengths > 1e-6 * lengths[0])[:MOST_COMPONENTS]
    return axes.T[kept], (lengths[kept] ** 2 / (lengths**2).sum()).tolist()


def _averaging(members: list[list[int]], width: int) -> sparse.csr_array:
    """The matrix whose rows take the means of these positions."""
    sizes = np.array(list(map(len, members)), int)
    columns = [position for own in members for position in sorted(own)]
    weights = np.repeat(1 / sizes, sizes).astype(np.float32)
    return sparse.csr_array((weights, columns, np.r_[0, sizes.cumsum()]), (len(sizes), width))


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """0 where ``bottom`` is."""
    return top / np.where(bottom > 0, bottom, np.inf)
