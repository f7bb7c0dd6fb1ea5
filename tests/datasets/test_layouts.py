"""One study, saved in many ways. Each gives the same data set, and so does its reading.yaml."""

import gzip

import h5py
import numpy as np
import pandas as pd
import pytest
import yaml
from label_files import labels_of, messages, read, write
from scipy.sparse import csr_array

from mtmkl.cli import main
from mtmkl.datasets.join.new_rows import read_unlabelled
from mtmkl.datasets.record import as_yaml
from mtmkl.errors import InputError

RNG = np.random.default_rng(0)
IDS = pd.Index([f"{row + 10}-P" for row in range(24)], name="sample")
X = pd.DataFrame(RNG.normal(size=(24, 5)).round(3), IDS, ["AAA", "BBB", "CCC", "DDD", "EEE"])
Y = pd.Series(RNG.permutation(["ill", "well"] * 12), IDS, name="label")
LABELS = {"labels.csv": Y[::-1].to_csv()}


def genes_in_rows(corner, **notes):
    table = X.T.rename_axis(corner)
    for place, (name, cells) in enumerate(notes.items()):
        table.insert(place, name, cells)
    return table.to_csv(sep="\t")


def workbook(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["Measured in May", "by the lab"]}).to_excel(
            book, sheet_name="README", index=False
        )
        X.to_excel(book, sheet_name="rna")
        Y[::-1].to_excel(book, sheet_name="labels")


def anndata(path):
    matrix, (codes, levels) = csr_array(X), pd.factorize(Y)
    with h5py.File(path, "w") as file:
        file.update({f"X/{key}": getattr(matrix, key) for key in ("data", "indices", "indptr")})
        file.update({"obs/cell": list(IDS), "var/gene": list(X), "obs/n_counts": RNG.random(24)})
        file.update({"obs/label/codes": codes, "obs/label/categories": list(levels)})
        file["X"].attrs.update({"encoding-type": "csr_matrix", "shape": X.shape})
        file["obs"].attrs.update({"_index": "cell", "column-order": ["n_counts", "label"]})
        file["var"].attrs["_index"] = "gene"


def with_units():
    header, rows = X.join(Y).to_csv().split("\n", 1)
    return f"{header}\n,mg,mg/l,%,cm,mg,\n{rows}"


LONG = X.reset_index().melt("sample", var_name="gene").sample(frac=1, random_state=0)
CLINICAL = "#Identifier\tOutcome\n#As recorded\tAs recorded\n#STRING\tSTRING\n#1\t1\n"
GEO = '!Series_title\t"A, study"\n!Sample_title' + '\t"a b"' * 24 + "\n!series_matrix_table_begin\n"
STUDIES = {
    "cBioPortal": {
        "data_mrna.txt": genes_in_rows("Hugo_Symbol", Entrez_Gene_Id=range(5)),
        "data_clinical_patient.txt": CLINICAL + Y.rename_axis("PATIENT_ID").to_csv(sep="\t"),
        "data_mutations.txt": "Hugo_Symbol\tBarcode\n"
        + "".join(f"AAA\t{name}\n" for name in [*IDS] * 2),
        "meta_mrna.txt": "cancer_study_identifier: a\ndatatype: CONTINUOUS\nstable_id: mrna\n",
    },
    "GEO": LABELS
    | {
        "series.txt.gz": gzip.compress(
            f"{GEO}{genes_in_rows('ID_REF')}!series_matrix_table_end\n".encode()
        )
    },
    "QIIME": {
        "x.tsv": "# Constructed from biom file\n" + genes_in_rows("#OTU ID"),
        "labels.tsv": "#SampleID\tlabel\n#q2:types\tcategorical\n"
        + Y.to_csv(sep="\t", header=False),
    },
    "GCT": LABELS | {"x.gct": "#1.2\n5\t24\n" + genes_in_rows("Name", Description="na")},
    "featureCounts": LABELS
    | {"x.counts": "# Program: x\n" + genes_in_rows("Geneid", Chr="chr1", Length=range(5))},
    "renamed by R": LABELS
    | {"x.csv": X.T.rename(columns=lambda name: f"X{name.replace('-', '.')}").to_csv()},
    "a row of labels": {"x.csv": Y.to_frame().join(X).T.rename_axis("Sample").to_csv()},
    "units": {"x.csv": with_units()},
    "two header rows": {"x.csv": pd.concat({"rna": X, "meta": Y}, axis=1).to_csv()},
    "long": LABELS | {"x.csv": LONG.assign(view="rna").to_csv(index=False)},
    "long with labels": {"x.csv": LONG.join(Y, on="sample").to_csv()},
    "a list of the features": LABELS
    | {"x.csv": X.to_csv(), "features.txt": "".join(f"{n} g{n}\n" for n in range(1, 6))},
    "a counter": {"x.csv": X.assign(record=range(1, 25)).join(Y).to_csv()},
    "workbook": {"x.xlsx": workbook},
    "AnnData": {"x.h5ad": anndata},
    "Feather": {"x.feather": X.join(Y).to_feather},
    "partitions": {"x.parquet": lambda path: X.join(Y).to_parquet(path, partition_cols=["label"])},
}


def saved(folder, files):
    for name, content in files.items():
        folder.mkdir(exist_ok=True)
        content(folder / name) if callable(content) else write(folder / name, content)
    return folder


def as_frame(dataset):
    ((name, values),) = dataset.views.items()
    ids = [own.removeprefix("X").replace(".", "-") for own in dataset.names]
    columns = [column.removeprefix("rna:") for column in dataset.columns[name]]
    labels = [label for own in labels_of(dataset).values() for label in own]
    return pd.DataFrame(values, ids, columns).assign(label=labels).sort_index().sort_index(axis=1)


@pytest.mark.parametrize("study", STUDIES)
def test_every_layout_gives_the_study_and_its_reading_repeats_that(study, tmp_path):
    first = read(data := saved(tmp_path / "data", STUDIES[study]))
    again = read(data, reading=write(tmp_path / "reading.yaml", as_yaml(first.reading)))
    for dataset in (first, again):
        pd.testing.assert_frame_equal(
            as_frame(dataset), X.join(Y).rename_axis(None), check_index_type=False
        )
    assert again.reading == first.reading
    ((view, new),) = read_unlabelled([data], first.columns).items()
    np.testing.assert_array_equal(new.loc[first.names], first.views[view])


def test_an_edited_reading_puts_one_file_and_one_column_right(tmp_path):
    table = X.assign(ward=np.arange(24) % 3, clinic=np.arange(24) // 6, kind=Y.str[0])
    data = saved(tmp_path / "data", LABELS | {"x.csv": table.to_csv(), "old.csv": X.to_csv()})
    file = tmp_path / "r.yaml"
    assert main(["check", str(data), "--save-reading", str(file)]) == 0
    reading = yaml.safe_load(file.read_text())
    columns = reading["files"]["x.csv"]["columns"]
    columns["ward"]["type"], columns["clinic"]["role"] = "category", "group"
    columns["kind"]["role"] = columns["BBB"]["role"] = "unused"
    reading["files"]["old.csv"]["use"] = False
    dataset = read(data, reading=write(file, yaml.dump(reading)))
    assert dataset.columns == {"x": ["AAA", "CCC", "DDD", "EEE", "ward=0", "ward=1", "ward=2"]}
    assert dataset.groups.tolist() == list(table["clinic"])
    assert dataset.reading["files"]["old.csv"] == {"use": False}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("files: {z.csv: {header_line: 1}}", "'z.csv', which the data lacks"),
        ("files: {x.csv: {header: 1}}", "no key 'header'"),
        ("files: {x.csv: {header_line: 99}}", "nothing on line 99"),
        ("files: {x.csv: {columns: {AAB: {role: id}}}}", "no column 'AAB'"),
        ("files: {x.csv: {columns: {AAA: {role: target}}}}", "AAA: role is 'target'; choose"),
        ("files: {x.csv: {columns: {AAA: label}}}", "AAA: expected"),
        (
            "files: {x.csv: {columns: {label: {role: feature, type: number}, AAA: {role: label}}}}",
            "line 2: .*must hold numbers",
        ),
        ("options: {task: ranking}", "--task is 'ranking'"),
        ("format_version: 99", "Upgrade"),
        ("files: [", "cannot be read as a reading"),
    ],
)
def test_a_wrong_reading_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(
            write(tmp_path / "x.csv", X.join(Y).to_csv()), reading=write(tmp_path / "r.yaml", text)
        )


def test_a_wide_table_is_shown_briefly_and_no_other_file_is_replaced(tmp_path, capsys):
    wide = pd.DataFrame(RNG.random((24, 3000)).round(2), IDS).add_suffix("x").join(Y)
    command = ["check", str(path := write(tmp_path / "x.csv", wide.to_csv())), "--save-reading"]
    assert main([*command, str(tmp_path / "r.yaml")]) == 0
    shown = capsys.readouterr().out
    assert "the other 3,000 columns" in shown and len(shown) < 1500
    assert len((tmp_path / "r.yaml").read_text()) < 1000
    assert main([*command, str(path)]) == 1
    assert path.read_text() == wide.to_csv()


def test_a_header_line_is_for_the_files_that_it_fits(tmp_path):
    features = write(tmp_path / "x.csv", "a,b,c,d,e,f\n" * 4 + X.to_csv())
    dataset = read(features, write(tmp_path / "y.csv", Y.to_csv()), header_line=5)
    pd.testing.assert_frame_equal(
        as_frame(dataset), X.join(Y).rename_axis(None), check_index_type=False
    )


def test_the_join_says_how_many_rows_matched(tmp_path):
    files = read(saved(tmp_path, LABELS | {"x.csv": X[4:].to_csv()})).reading["files"]
    assert [files[name]["joined"][:8] for name in ("x.csv", "labels.csv")] == [
        "20 of 20",
        "20 of 24",
    ]


@pytest.mark.parametrize("name", ["participant", "lesion_id", "name", "code"])
def test_an_id_that_repeats_is_the_groups(tmp_path, name):
    people = np.arange(48) // 3
    table = (
        pd.concat([X.join(Y)] * 2)
        .reset_index(drop=True)
        .assign(**{name: [f"P{n}" for n in people]})
    )
    dataset = read(write(tmp_path / "x.csv", table.to_csv(index=False)))
    assert (dataset.groups.tolist(), dataset.columns) == (people.tolist(), {"x": list(X)})


def test_many_levels_that_each_have_one_label_are_groups_under_any_name(tmp_path):
    table = pd.concat([X.join(Y).assign(cow=list("abcdefghijklmnopqrstuvwx"))] * 2)
    dataset = read(write(tmp_path / "x.csv", table.to_csv(index=False)))
    assert (dataset.groups.tolist(), dataset.columns) == ([*range(24)] * 2, {"x": list(X)})


def test_a_persons_label_goes_to_each_of_their_rows(tmp_path):
    dataset = read(saved(tmp_path, LABELS | {"x.csv": pd.concat([X, -X]).to_csv()}))
    assert [*labels_of(dataset).values()] == [{label} for label in [*Y, *Y]]
    assert dataset.groups.tolist() == [*range(24)] * 2


def test_ids_that_cross_are_refused(tmp_path):
    ids = {"user_id": np.arange(24) % 8 + 5, "film_id": np.arange(24) // 2 + 5}
    with pytest.raises(InputError, match=r"'user_id', 'film_id' repeat.*--group-column"):
        read(write(tmp_path / "x.csv", X.join(Y).assign(**ids).to_csv()))


@pytest.mark.parametrize(
    "columns", [{"sex": Y, "weight": X["AAA"]}, {"lung_disease": Y == "ill", "fell": X["AAA"] > 0}]
)
def test_a_covariate_is_not_guessed_to_be_the_label(tmp_path, columns):
    with pytest.raises(InputError, match="--label-columns"):
        read(write(tmp_path / "x.csv", X.assign(**columns).to_csv()))


@pytest.mark.parametrize(
    ("name", "first", "task"),
    [
        ("age", 20, "regression"),
        ("class", 20, "multiclass"),
        ("y", 1, "multiclass"),
        ("rings", 1, None),
    ],
)
def test_whole_numbers_are_classes_or_a_quantity(tmp_path, name, first, task):
    table = pd.DataFrame({"a": RNG.random(120), name: first + np.arange(120) % 15})
    path = write(tmp_path / "x.csv", table.to_csv(index=False))
    if task:
        assert read(path, label_columns=name).task == task
    else:
        with pytest.raises(InputError, match="--task"):
            read(path, label_columns=name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.rds", "?", "R data file.*write.csv"),
        ("x.qza", "?", "QIIME 2.*export"),
        ("x.biom", "?", "biom convert"),
        ("matrix.mtx", "?", "10x"),
        ("x.csv", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
    ],
)
def test_what_is_not_read_is_refused_by_name(tmp_path, name, content, message):
    for data in (write(tmp_path / name, content), saved(tmp_path, LABELS)):
        with pytest.raises(InputError, match=message):
            read(data)


def test_classes_that_differ_by_a_full_stop_or_a_zero_are_one(tmp_path):
    for spellings, classes in (
        (["yes", "yes.", "no"], ["no", "yes"]),
        (["1", "1.0", "x"], ["1", "x"]),
    ):
        dataset = read(write(tmp_path / "x.csv", X.assign(label=spellings * 8).to_csv()))
        assert (dataset.classes, messages(dataset, "warning")) == (classes, "")
