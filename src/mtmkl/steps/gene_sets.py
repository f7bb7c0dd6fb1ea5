"""Find the gene sets' genes in the data, and test the sets."""

from itertools import chain
from pathlib import Path

import numpy as np

from mtmkl.datasets.dataset import Dataset, Problem
from mtmkl.datasets.gene_sets import match_genes, read_gmt
from mtmkl.errors import InputError
from mtmkl.io.storage import open_hdf5, read_json, read_names, write_json
from mtmkl.kernels.views import Table
from mtmkl.methods.experiment import Experiment
from mtmkl.steps.runner import logger
from mtmkl.tables.csv_files import write_csv


def preview_gene_sets(gmt: str, dataset: Dataset) -> Problem:
    """What `mtmkl check` says of them."""
    try:
        return Problem("notice", match_genes(read_gmt(gmt), dataset.columns).description)
    except InputError as error:
        return Problem("error", str(error))


def check_gene_sets(tables: Path, sizes: Path, out: Path, gmt: str) -> None:
    with open_hdf5(tables, "tables") as file:
        columns = {
            table["name"]: read_names(file, f"{key} columns")
            for key, table in read_json(sizes)["tables"].items()
            if table["kind"] == "table"
        }
    match = match_genes(read_gmt(gmt), columns)
    logger.info("%s", match.description)
    write_json(out, vars(match))


def rank_gene_sets(run: Experiment, match: Path, out: Path, gmt: str) -> None:
    # It is slow to import, and the check above is urgent.
    from mtmkl.evaluation.gene_sets import score_gene_sets

    training, genes = run.everything, read_json(match)["genes"]
    every = [view for view in training.views if isinstance(view, Table)]
    tables = [view for view in every if view.name in genes]
    covariates = [view.dense for view in every if view.name in training.covariates]
    table = score_gene_sets(
        np.hstack([view.dense for view in tables]),
        [*chain(*(genes[view.name] for view in tables))],
        read_gmt(gmt),
        training.targets,
        training.groups,
        np.hstack(covariates) if covariates else None,
        run.rules.seed,
    )
    write_csv(out, table)
