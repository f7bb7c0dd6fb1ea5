"""The gene-set test: how often it is wrong, what it finds, and what it costs.

    python benchmarks/gene_sets.py FOLDER [generated | shuffled | random | p53 | scale ...]

FOLDER holds hallmark.gmt, p53/, nki/ and vdx/.
"""

import resource
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from mtmkl import gene_set_importance, read_gmt

SHUFFLES, REPEATS = 100, 20
Sets = dict[str, list[str]]


def studies(folder: Path) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    X = pd.read_csv(folder / "p53/expression.txt", sep="\t", index_col=0).iloc[:, 1:].T
    yield "p53", X, pd.read_csv(folder / "p53/labels.csv", index_col=0)["p53"]
    for name in "nki", "vdx":
        X, clinical = (
            pd.read_csv(folder / name / file, index_col=0) for file in ("rna.csv", "clinical.csv")
        )
        yield name, X, clinical["er"]


def named(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("G")


def random_sets(genes: pd.Index, count: int, rng: np.random.Generator, most: int = 200) -> Sets:
    sizes = rng.integers(10, most, count, endpoint=True)
    return {
        f"set {at}": list(genes[rng.choice(len(genes), size, replace=False)])
        for at, size in enumerate(sizes)
    }


def modules(samples: int, rng: np.random.Generator) -> tuple[pd.DataFrame, Sets]:
    """50 sets of 40 genes, whose correlation goes from 0 in the first to 0.5 in the last."""
    correlation = np.linspace(0, 0.5, 50).repeat(40)
    shared = rng.normal(size=(samples, 50)).repeat(40, axis=1)
    X = named(correlation**0.5 * shared + (1 - correlation) ** 0.5 * rng.normal(size=shared.shape))
    return X, {f"set {at}": list(X.columns[40 * at : 40 * at + 40]) for at in range(50)}


def print_calls(title: str, tables: Iterable[pd.DataFrame]) -> None:
    tested = [table.dropna() for table in tables]
    pooled, with_calls = pd.concat(tested), sum((table["q"] < 0.05).any() for table in tested)
    print(
        f"{title}: of {len(pooled):,} sets, p < .05 in {(pooled['p'] < 0.05).mean():.1%}, "
        f"p < .001 in {(pooled['p'] < 0.001).mean():.2%}, q < .05 in "
        f"{(pooled['q'] < 0.05).mean():.2%}; any q < .05 in {with_calls} of {len(tested)} runs",
        flush=True,
    )


def generated(folder: Path) -> None:
    rng = np.random.default_rng(0)

    def widespread(are_random: bool) -> pd.DataFrame:
        """80% of the genes have an effect, whatever their set."""
        (X, sets), y = modules(100, rng), np.arange(100) % 2
        X += np.outer(y, rng.normal(0, 0.8, 2000) * (rng.random(2000) < 0.8))
        return gene_set_importance(X, y, random_sets(X.columns, 200, rng) if are_random else sets)

    def in_groups() -> pd.DataFrame:
        groups = np.arange(30).repeat(rng.integers(1, 8, 30))
        (patients, sets), (noise, _) = modules(30, rng), modules(len(groups), rng)
        X = noise + patients.to_numpy()[groups]
        return gene_set_importance(X, groups % 2, sets, groups=groups)

    def planted(correlated_set: str) -> pd.DataFrame:
        """Half of one set's genes differ between the classes, by 0.6 deviations up or down."""
        (X, sets), y = modules(100, rng), np.arange(100) % 2
        X[sets[correlated_set][:20]] += np.outer(y, rng.choice([-0.6, 0.6], 20))
        table = gene_set_importance(X, y, sets)
        return table[table["set"] == correlated_set]

    repeats = range(REPEATS)
    print_calls("Most genes have signal, random sets", (widespread(True) for _ in repeats))
    print_calls("Most genes have signal, correlated sets", (widespread(False) for _ in repeats))
    print_calls("No signal, 30 groups of 1 to 7", (in_groups() for _ in repeats))
    print_calls("A true set, correlation 0.1", (planted("set 10") for _ in repeats))
    print_calls("A true set, correlation 0.3", (planted("set 29") for _ in repeats))


def shuffled(folder: Path) -> None:
    rng, sets = np.random.default_rng(0), read_gmt(folder / "hallmark.gmt")
    for name, X, y in studies(folder):
        tables = (gene_set_importance(X, rng.permutation(y), sets) for _ in range(SHUFFLES))
        print_calls(f"{name}, Hallmark sets, shuffled labels", tables)


def random(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for name, X, y in studies(folder):
        sets = random_sets(X.columns, 5000, rng)
        print_calls(f"{name}, random sets, true labels", [gene_set_importance(X, y, sets)])


def print_timed(X: pd.DataFrame, y: pd.Series, sets: Sets) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    table = gene_set_importance(X, y, sets)
    print(
        f"{len(sets):,} sets on {X.shape}: {time.perf_counter() - wall:.1f} s, "
        f"{time.process_time() - cpu:.1f} CPU s, "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB for the process"
    )
    print(table.head(3).to_string(index=False))


def p53(folder: Path) -> None:
    _, X, y = next(studies(folder))
    print_timed(X, y, read_gmt(folder / "hallmark.gmt"))


def scale(folder: Path) -> None:
    rng = np.random.default_rng(0)
    X = named(rng.normal(size=(500, 20_000)))
    sets = random_sets(X.columns, 2000, rng, most=500)
    print_timed(X, X[sets["set 0"][:10]].sum(axis=1) > 0, sets)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (generated, shuffled, random, p53, scale)}
    with threadpool_limits(1):
        for name in sys.argv[2:] or parts:
            parts[name](Path(sys.argv[1]))
