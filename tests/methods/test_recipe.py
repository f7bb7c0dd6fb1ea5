"""The recipes of docs/architecture.md, followed to the letter."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent
from types import ModuleType

import numpy as np
import pytest
from table_runs import TARGETS, VIEWS, patients

import mtmkl
from mtmkl.launch.config import load_config
from mtmkl.methods import registry
from mtmkl.methods.paper import mkl
from mtmkl.solvers.held_out import fit_ridge

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "architecture.md").read_text("utf-8")
TASK, TASK_ROW, METHOD, METHOD_ROW = map(
    dedent, re.findall(r"```python\n(.*?) *```", PAGE, re.DOTALL)
)


@pytest.mark.slow
def test_the_documented_task_runs_to_a_model_and_a_report(tmp_path):
    for folder in ("src", "workflow", "envs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "Snakefile", tmp_path)
    (tmp_path / "src/mtmkl/evaluation/tasks/dose.py").write_text(TASK)
    for file, old, new in (
        ("src/mtmkl/task_specs.py", "TASKS = {", f'TASKS = {{"dose": {TASK_ROW},'),
        ("config.yaml", "\nregression:", "\ndose: {methods: [auto, linear]}\nregression:"),
        ("workflow/schemas/config.schema.yaml", "\n  regression:", "\n  dose: {}\n  regression:"),
    ):
        (tmp_path / file).write_text((ROOT / file).read_text("utf-8").replace(old, new), "utf-8")

    patients("regression").to_csv(tmp_path / "t.csv")
    arguments = ["run", "t.csv", "--task", "dose", "--label-columns", "u", "v", "--out", "out"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "src")}
    command = [sys.executable, "-m", "mtmkl", *arguments, "--", "--config", "splits=1"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    findings = json.loads((tmp_path / "out/findings.json").read_bytes())
    assert findings["task"] == "dose" and 0.8 < findings["model"]["score"] <= 1
    assert "doses that are within 30 mg" in (tmp_path / "out/report.html").read_text("utf-8")


def test_the_documented_method_can_be_named_and_fitted(monkeypatch):
    with pytest.raises(mtmkl.InputError, match="Choose from B_ave, M_ave"):
        load_config({"methods": ["mean_ridge"]})
    module = ModuleType("mtmkl.methods.mean_ridge")
    vars(module).update(vars(mkl), fit_ridge=fit_ridge)
    exec(METHOD, vars(module))
    monkeypatch.setitem(sys.modules, "mtmkl.methods.mean_ridge", module)
    monkeypatch.setattr(registry, "METHODS", [*registry.METHODS, eval(METHOD_ROW, vars(registry))])

    assert load_config({"methods": ["mean_ridge"]})["methods"] == ["mean_ridge"]
    old, new, classes = (
        patients("multilabel"),
        patients("multilabel", seed=1),
        TARGETS["multilabel"],
    )
    fitted = mtmkl.WorkflowMethod("mean_ridge", views=VIEWS).fit(old, old[classes])
    assert np.mean(fitted.predict(new) == new[classes]) > 0.8
