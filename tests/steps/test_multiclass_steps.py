import numpy as np
import pytest
from multiclass_problems import make_problem
from scipy.spatial.distance import cdist

from mtmkl.errors import InputError
from mtmkl.kernels.store import write_store
from mtmkl.launch.config import load_config
from mtmkl.solvers.multiclass.machine import KernelMachine
from mtmkl.steps.multiclass import drawing, refit, tables
from mtmkl.steps.multiclass.trial import run_trial
from mtmkl.steps.records import Labels
from mtmkl.steps.refit_record import Refit
from mtmkl.storage import read_json, write_json
from mtmkl.tables.csv_files import read_csv

PROBLEM = make_problem(0, items=64, noises=(0.6, 0.9, 20))
CLASSES = ["NA", "007", "$x$", "=1+1"]
PARTS = np.repeat(np.int8([0, 1, 2]), [32, 12, 20])
SMALL_GRIDS = {"Cs": [1, 10], "block_norm": [1.1, 2], "nu": [0.5, 0.9], "online_epochs": 5}


def write_data(folder, views=PROBLEM.views, labels=PROBLEM.labels, **extras):
    signs = (2 * np.eye(4) - 1).astype(np.int8)[labels]
    Labels([str(item) for item in range(64)], CLASSES, signs, **extras).save(folder / "labels.h5")
    stores = [folder / f"{index}.h5" for index in range(len(views))]
    for store, view in zip(stores, views, strict=True):
        write_store(store, f"view {store.stem}", 64, [(0, 0, cdist(view, view, "sqeuclidean"))])
    return folder / "labels.h5", stores


def run_trials(labels, stores, **changes):
    options = load_config({"multiclass": SMALL_GRIDS | changes})["multiclass"]
    trials = [labels.with_name(f"{size}.json") for size in options["train_per_class"]]
    for trial in trials:
        run_trial(labels, stores, trial, 1, trial.stem, 0, 3, options)
    return trials


def test_test_items_change_nothing_but_the_accuracy(tmp_path):
    is_test = PARTS == 2
    scrambled = [np.where(is_test[:, None], 3 * view[::-1], view) for view in PROBLEM.views]
    relabelled = np.where(is_test, (PROBLEM.labels + 1) % 4, PROBLEM.labels)
    honest, spoilt = (
        read_json(run_trials(*write_data(tmp_path, *data, parts=PARTS), train_per_class=["all"])[0])
        for data in [(), (scrambled, relabelled)]
    )
    for name in ("candidates", "weights"):
        assert honest["tables"][name] == spoilt["tables"][name]
    for good, bad in zip(honest["tables"]["runs"], spoilt["tables"]["runs"], strict=True):
        assert good["accuracy"] > 0.8 > bad["accuracy"]
        assert (good["train_items"], good["test_items"]) == (44, 20)
    # The user's own 12 validation items, three a class, chose the settings.
    hits = 12 * np.array([each["validation_accuracy"] for each in honest["tables"]["candidates"]])
    np.testing.assert_allclose(hits, hits.round())


@pytest.mark.parametrize("methods", [["average"], ["obscure", "lp_beta"]])
def test_any_methods_give_every_table_and_figure(tmp_path, methods):
    labels, stores = write_data(tmp_path, groups=np.arange(64) // 8)
    trials = run_trials(labels, stores, methods=methods, train_per_class=[50, 2, "all"])
    outputs = [tmp_path / name for name in ("runs.csv", "v.csv", "means.csv", "m.md", "m.tex")]
    tables.tabulate_accuracy(trials, *outputs)
    runs = read_csv(outputs[0])
    assert runs["method"].tolist() == 2 * methods
    assert runs["train_per_class"].unique().tolist() == [2, 10]

    figures = [tmp_path / f"{name}.csv" for name in drawing.DRAW]
    tables.tabulate_figures(trials, labels, figures)
    shares = read_csv(tmp_path / "confusion.csv").groupby("class")["share"].sum()
    assert shares.to_dict() == pytest.approx(dict.fromkeys(CLASSES, 1))
    drawn = {table.stem: drawing.DRAW[table.stem](drawing.read_table(table)) for table in figures}
    ticks = drawn["confusion"].axes[0].get_xticklabels()
    assert {tick.get_text() for tick in ticks} == set(CLASSES)
    assert bool(drawn["convergence"].axes) == ("obscure" in methods)


def test_the_model_is_chosen_on_validation_alone(tmp_path):
    def trial(split, *ratings):
        names = [("silp", 1), ("silp", 10), ("average", 1)]
        candidates = [
            {"method": method, "C": C, "validation_accuracy": rating}
            for (method, C), rating in zip(names, ratings, strict=True)
        ]
        content = {"split": split, "train_per_class": 5, "tables": {"candidates": candidates}}
        write_json(tmp_path / f"{split}.json", content)
        return tmp_path / f"{split}.json"

    trials, outputs = (
        [trial(1, 0.9, 0.8, 0.7), trial(2, 0.5, 0.7, 0.7)],
        [tmp_path / "c", tmp_path / "t"],
    )
    for wanted, expected in [(None, ("silp", 10)), ("average", ("average", 1))]:
        tables.choose_model(trials, *outputs, wanted)
        assert tuple(map(read_json(outputs[0]).get, ["method", "C"])) == expected
    with pytest.raises(InputError, match="its methods are silp, average"):
        tables.choose_model(trials, *outputs, "M_2mkl")


@pytest.mark.parametrize("method", ["average", "silp", "obscure_dual", "lp_beta"])
def test_refit_gives_one_model_whether_or_not_the_kernels_fit_in_memory(
    tmp_path, monkeypatch, method
):
    labels, stores = write_data(tmp_path)
    choice = {
        "method": method,
        "C": 10.0,
        "block_norm": 1.1,
        "nu": 0.5,
        "expert_Cs": [1.0, 10.0, 1.0],
    }
    write_json(tmp_path / "choice.json", choice)
    fits = []
    for room in (1e9, 0):
        monkeypatch.setattr(refit, "MOST_BYTES_OF_KERNELS", room)
        refit.refit(
            labels, stores, tmp_path / "choice.json", tmp_path / "refit.h5", 100, 0.01, 4, 0
        )
        fits.append(Refit.load(tmp_path / "refit.h5"))
    fit = fits[0]
    np.testing.assert_array_equal(fit.coefficients, fits[1].coefficients)
    kernels = [
        scale * np.exp(-cdist(view, view, "sqeuclidean") / width)
        for view, width, scale in zip(PROBLEM.views, fit.widths, fit.scales, strict=True)
    ]
    machine = KernelMachine(fit.weights[0], fit.coefficients.swapaxes(-1, -2), fit.intercepts)
    assert (machine.scores(kernels).argmax(axis=1) == PROBLEM.labels).mean() > 0.95
    scored = np.isfinite(fit.held_out_scores[:, 0])
    assert (fit.held_out_scores.argmax(axis=1) == PROBLEM.labels)[scored].mean() > 0.8
