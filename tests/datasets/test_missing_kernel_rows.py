"""A sample that lacks a given kernel has NaN all along its row and its column."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from label_files import messages, read
from numpy.testing import assert_allclose

from mtmkl import AutoMKLClassifier, InputError
from mtmkl.datasets.inspection import inspect_dataset
from mtmkl.datasets.join.new_rows import read_unlabelled
from mtmkl.io.model.tables import table_vectors

POINTS = np.random.default_rng(0).random((12, 3))
IDS = [f"s{row}" for row in range(12)]
LABELS = pd.Series(["ill", "well"] * 6, pd.Index(IDS, name="id"), name="label")
SAVERS = {
    "array.npy": lambda path, kernel: np.save(path, kernel),
    "nan.csv": lambda path, kernel: np.savetxt(path, kernel, delimiter=","),
    "empty.csv": lambda path, kernel: kernel.to_csv(path, index=False, header=False),
    "numbered.csv": lambda path, kernel: pd.DataFrame(kernel.values).to_csv(path, index=False),
    "header.csv": lambda path, kernel: kernel.to_csv(path, index=False),
    "ids.csv": lambda path, kernel: kernel.to_csv(path),
    "r.csv": lambda path, kernel: kernel.to_csv(path, na_rep="NA"),
}


def kernel_without(rows):
    kernel = POINTS @ POINTS.T
    kernel[rows] = kernel[:, rows] = np.nan
    return pd.DataFrame(kernel, IDS, IDS)


def read_kernel(folder, name, kernel, **options):
    SAVERS[name](folder / name, kernel)
    LABELS.to_csv(folder / "labels.csv", index=name != "numbered.csv")
    return inspect_dataset(read(folder / name, folder / "labels.csv", **options))


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("rows", [[0], [3, 7], [11]])
def test_missing_rows_are_passed_on_and_named(tmp_path, name, rows):
    dataset = read_kernel(tmp_path, name, kernel_without(rows))
    assert_allclose(*dataset.kernels.values(), kernel_without(rows))
    assert f"lacks {len(rows)} sample" in messages(dataset, "warning")


def test_a_sample_that_the_file_lacks_is_missing_in_the_same_way(tmp_path):
    kernel_without([]).drop(index="s3", columns="s3").to_csv(tmp_path / "k.csv")
    pd.DataFrame(POINTS, IDS).join(LABELS).to_csv(tmp_path / "x.csv")
    dataset = read(tmp_path / "x.csv", kernels=tmp_path / "k.csv")
    assert_allclose(dataset.kernels["k"], kernel_without([3]))


@pytest.mark.parametrize("name", ["array.npy", "ids.csv"])
def test_any_other_missing_value_is_refused_as_by_the_estimators(tmp_path, name):
    kernel = kernel_without([3])
    kernel.iloc[1, 5] = kernel.iloc[5, 1] = np.nan
    with pytest.raises(InputError, match="NaN or infinity, first at row 1, column 5"):
        read_kernel(tmp_path, name, kernel)
    with pytest.raises(InputError, match="NaN or infinity, first at row 1, column 5"):
        AutoMKLClassifier().fit([kernel], LABELS)


@pytest.mark.parametrize("name", SAVERS)
def test_new_rows_may_be_missing_too(tmp_path, name):
    SAVERS[name](tmp_path / name, new := kernel_without([3])[:5])
    tables = read_unlabelled([tmp_path / name], {"k": 12 if name == "numbered.csv" else IDS})
    model = SimpleNamespace(
        tables={"k": "given1"},
        description={"views": {"given1": {"distance": None, "columns": 12}}},
        columns=lambda name: 12,
        allows_missing=lambda name: False,
        trained=SimpleNamespace(views=[]),
    )
    assert_allclose(table_vectors(model, tables, [])[1]["given1"], new)
    with pytest.raises(InputError, match="'k' holds NaN"):
        table_vectors(model, {"k": new.mask(np.eye(5, 12) > 0)}, [])
