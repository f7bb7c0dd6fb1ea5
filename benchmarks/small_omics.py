"""The automatic method on four small omics studies, beside a lasso, ridge regression and a forest.

    python benchmarks/small_omics.py FOLDER [SEED]

FOLDER holds sinha/, yachida/, nki/ and vdx/. Each figure is the mean AUC of 2 × 5 stratified folds,
with the clinical columns as a view. The linear peers get logarithms of microbes and metabolites.
"""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from mtmkl import AutoMKLClassifier

FIVE_YEARS = 1826
Study = tuple[str, dict[str, pd.DataFrame], pd.Series]


def studies(folder: Path) -> Iterator[Study]:
    for name, assays in ("sinha", ["genera", "mtb"]), ("yachida", ["mtb"]):
        tables = {
            own: pd.read_csv(folder / name / f"{own}.tsv", sep="\t", index_col="Sample")
            for own in ["metadata", *assays]
        }
        clinical = tables.pop("metadata")
        clinical = clinical[clinical["Study.Group"].astype(str).str.match("0|1|Healthy|Stage_I")]
        views = {"clinical": pd.get_dummies(clinical[["Age", "Gender", "BMI"]], dtype=float)}
        yield name, views | tables, clinical["Study.Group"].astype(str).str.match("1|Stage")
    for name in "nki", "vdx":
        clinical, rna = (
            pd.read_csv(folder / name / f"{own}.csv", index_col=0) for own in ("clinical", "rna")
        )
        is_early = clinical["t.dmfs"] <= FIVE_YEARS
        known = clinical["t.dmfs"].notna() & (~is_early | (clinical["e.dmfs"] == 1))
        views = {"clinical": clinical[["er", "grade", "node", "size", "age"]], "rna": rna}
        yield name, views, is_early[known]


def logarithms(view: pd.DataFrame) -> pd.DataFrame:
    """Of abundances, with half a column's least positive value for a zero."""
    if (view < 0).any(axis=None) or not (view == 0).any(axis=None) or view.shape[1] < 10:
        return view
    return np.log(view + view[view > 0].min().fillna(1) / 2)


def aucs(study: Study, seed: int, with_peers: bool = True) -> dict[str, float]:
    _, views, y = study
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=seed)

    def auc(model: object, *tables: pd.DataFrame) -> float:
        X = np.hstack([table.loc[y.index] for table in tables])
        return cross_val_score(model, X, y.to_numpy(), cv=folds, scoring="roc_auc").mean()

    ends = np.cumsum([0, *(view.shape[1] for view in views.values())])
    found = {"auto": auc(AutoMKLClassifier(list(map(slice, ends, ends[1:]))), *views.values())}
    if not with_peers:
        return found
    for name, l1_ratio, Cs in (
        ("Lasso", 1, np.logspace(-2, 1, 7)),
        ("Ridge", 0, np.logspace(-4, 0, 9)),
    ):
        search = LogisticRegressionCV(
            Cs=Cs, l1_ratios=[l1_ratio], solver="liblinear", scoring="neg_log_loss", random_state=0
        )
        model = make_pipeline(SimpleImputer(), StandardScaler(), search)
        found[name] = auc(model, *map(logarithms, views.values()))
    return found | {"Forest": auc(RandomForestClassifier(500, random_state=0), *views.values())}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder, seed = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    with threadpool_limits(1):
        table = pd.DataFrame({study[0]: aucs(study, seed) for study in studies(folder)})
    print(table.assign(Mean=table.mean(axis=1)).round(3).to_string())
