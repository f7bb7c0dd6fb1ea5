"""What `make reproduce` calls a difference. tests/workflow runs it on the demo."""

import shutil

import pandas as pd
import pytest
import reproduce
import yaml

from mtmkl.io.storage import read_json, write_json
from mtmkl.launch.config import load_config

FOLDERS = reproduce.committed_folders()


@pytest.fixture
def rerun(tmp_path):
    return shutil.copytree(FOLDERS["voc"], tmp_path / "rerun")


def shifted(by):
    return lambda table: table.assign(M_ave=table["M_ave"] + by * (table["split"] == "7"))


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        (shifted(0.004), None),
        (lambda table: table[::-1], None),
        (shifted(-0.006), ["7", "M_ave"]),
        (lambda table: table.assign(B_ave=table["B_ave"].where(table.index != 2)), ["3", "B_ave"]),
        (lambda table: table.drop(columns="B_1mkl"), ["10", "B_1mkl"]),
    ],
)
def test_a_value_beyond_the_tolerance_or_missing_is_shown(rerun, capsys, change, shown):
    file = rerun / "tables/mean_ap.csv"
    change(pd.read_csv(file)).to_csv(file, index=False)
    assert reproduce.compare(FOLDERS["voc"], rerun) == (shown is None)
    rows = [line.split()[:2] for line in capsys.readouterr().out.splitlines()]
    assert shown is None or shown in rows


def test_other_input_is_pointed_out(rerun, tmp_path, capsys):
    committed = shutil.copytree(rerun, tmp_path / "committed")
    for folder, checksum in ((committed, "abc"), (rerun, "def")):
        write_json(folder / "provenance.json", {"sha256": {"images": checksum}})
    assert reproduce.compare(committed, rerun)
    assert "sha256.images was abc, and is now def" in capsys.readouterr().out


@pytest.mark.parametrize("folder", sorted(set(FOLDERS.values())), ids=lambda folder: folder.name)
def test_each_folder_can_be_checked_and_its_preset_is_as_it_was(folder):
    record = read_json(folder / "provenance.json")
    assert len(record["commit"]) == 40
    assert record["cpu_minutes"] > 0
    assert len(record["sha256"]["labels"]) == 64
    assert set(reproduce.files_of(folder)) & set(reproduce.CHECKS)
    given = {key: yaml.safe_load(str(value)) for key, value in record["config"].items()}
    now = load_config(given | {"data": "."})
    for key in record["settings"].keys() & {"features", "methods", "splits", "multiclass"}:
        then, today = (
            pd.json_normalize({key: run[key]}).iloc[0] for run in (record["settings"], now)
        )
        if "obscure" not in str(then.get("multiclass.methods")):
            then = then.drop("multiclass.block_norm", errors="ignore")
        assert dict(then) == dict(today[then.index]), f"Run the {now['preset']} preset again."
