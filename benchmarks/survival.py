"""Harrell's C of `AutoMKLSurvival`, beside scikit-survival's models on the same folds.

    python benchmarks/survival.py sets FOLDER [NAME ...]   the sets of Burk et al., on their folds
    python benchmarks/survival.py omics FOLDER             brca/, nki/ and vdx/, with covariates
    python benchmarks/survival.py intervals                how often the 95% interval holds

A set is NAME.csv, with `time` and `status`, and NAME.test_rows.csv with a column for each fold.
"""

import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.util import Surv
from threadpoolctl import threadpool_limits

from mtmkl import AutoMKLSurvival, cross_evaluate

MOST_FOR_COX = 6000  # samples; beyond them scikit-survival is slow, and Cox's figure is Burk's


def numbers(X: pd.DataFrame) -> pd.DataFrame:
    return pd.get_dummies(X, drop_first=True, dtype=float)


def scaled(model: Any) -> Any:
    return make_pipeline(SimpleImputer(), StandardScaler(), model)


def sets(folder: Path, *names: str) -> None:
    published = pd.read_csv(folder / "published_harrell_c.csv", index_col=0)
    rows = {}
    for name in names or published.index:
        X, tests = (pd.read_csv(folder / f"{name}{end}.csv") for end in ("", ".test_rows"))
        y = Surv.from_arrays(X.pop("status") == 1, X.pop("time"))
        folds = [(np.flatnonzero(own == 0), np.flatnonzero(own)) for own in tests.to_numpy().T]
        started = time.process_time()
        ours = cross_val_score(AutoMKLSurvival(), X, y, cv=folds, error_score="raise").mean()
        seconds, cox = (time.process_time() - started) / len(folds), published["CPH"][name]
        if len(y) <= MOST_FOR_COX:
            cox = cross_val_score(
                scaled(CoxPHSurvivalAnalysis(1e-3)), numbers(X), y, cv=folds
            ).mean()
        rows[name] = {"mtmkl": ours, "Cox": cox, "Cox, published": published["CPH"][name]}
        print(f"| {name} | {len(y):,} | {ours:.3f} | {cox:.3f} | {seconds:.1f} |", flush=True)
    table = pd.DataFrame(rows).T
    print(table.mean().round(4).to_string())
    print(f"The best published learner: {published.loc[table.index].mean().max():.4f}")
    print(f"The most behind Cox: {(table['Cox'] - table['mtmkl']).max():.4f}")


def studies(
    folder: Path,
) -> Iterator[tuple[str, pd.DataFrame, dict[str, pd.DataFrame], np.ndarray]]:
    def read(study: str, name: str) -> pd.DataFrame:
        return pd.read_csv(folder / study / f"{name}.csv", index_col=0)

    clinical = read("brca", "clinical")
    views = {name: read("brca", f"{name}_EigengeneMatrix").T for name in ("RNAseq", "miRNAseq")}
    views |= {"CNV": read("brca", "CNV")[["LENGTH_KB"]], "TMB": read("brca", "TMB")}
    y = Surv.from_arrays(clinical["OS_Status"] == "DECEASED", clinical["OS_Months"])
    yield "brca", clinical[["Age", "ER_Status", "PR_Status"]], views, y
    for name in "nki", "vdx":
        clinical = read(name, "clinical").dropna(subset=["t.dmfs", "e.dmfs"])
        y = Surv.from_arrays(clinical["e.dmfs"] == 1, clinical["t.dmfs"])
        yield name, clinical[["er", "grade", "node", "size", "age"]], {"rna": read(name, "rna")}, y


def omics(folder: Path) -> None:
    """2 × 5 folds. The elastic net leaves the clinical columns unpenalised too."""
    rows = {}
    for name, clinical, views, y in studies(folder):
        views = {key: own.loc[clinical.index].add_prefix(f"{key} ") for key, own in views.items()}
        X, clinical = (
            clinical.join(list(views.values())),
            numbers(clinical).loc[:, lambda own: own.nunique() > 1],
        )
        every = clinical.join(list(views.values()))
        folds = list(RepeatedStratifiedKFold(n_repeats=2, random_state=0).split(X, y["event"]))
        net = CoxnetSurvivalAnalysis(
            l1_ratio=0.5, penalty_factor=1.0 * ~every.columns.isin(clinical)
        )
        grid = {"alphas": [[alpha] for alpha in np.geomspace(0.5, 0.05, 5)]}
        covariates = [column for column in X if not any(column in own for own in views.values())]
        ours = AutoMKLSurvival(
            {key: list(own) for key, own in views.items()}, covariates=covariates
        )
        forest = RandomSurvivalForest(300, min_samples_leaf=5, random_state=0, low_memory=True)
        models = {
            "mtmkl": (ours, X),
            "Cox, clinical": (scaled(CoxPHSurvivalAnalysis(1e-3)), clinical),
            "Elastic-net Cox": (scaled(GridSearchCV(net, grid, cv=3)), every),
            "Survival forest": (scaled(forest), every),
        }
        rows[name] = {key: cross_val_score(*own, y, cv=folds).mean() for key, own in models.items()}
    print(pd.DataFrame(rows).T.round(3).to_string())


def intervals(count: int = 100) -> None:
    """The truth is the score, on 3,000 new samples, of the model of all 150."""
    print("| Signal | Events | The interval holds | Beats chance |\n|--:|--:|--:|--:|")
    for strength, follow_up in (0, 2), (0.8, 2), (0.8, 0.1):
        found = []
        for seed in range(count):
            rng = np.random.default_rng(seed)
            X = rng.normal(size=(3150, 8))
            event = rng.exponential(np.exp(-strength * X[:, 0]))
            censoring = rng.exponential(follow_up, len(X))
            y = Surv.from_arrays(event < censoring, np.minimum(event, censoring))
            truth = AutoMKLSurvival().fit(X[:150], y[:150]).score(X[150:], y[150:])
            said = cross_evaluate(AutoMKLSurvival(), X[:150], y[:150])
            found.append([y["event"].mean(), said.low <= truth <= said.high, said.beats_chance])
        print(f"| {strength} |", *(f"{own:.0%} |" for own in np.mean(found, axis=0)), flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        if sys.argv[1] == "intervals":
            intervals()
        else:
            {"sets": sets, "omics": omics}[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
