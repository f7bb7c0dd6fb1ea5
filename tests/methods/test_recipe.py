"""docs/architecture.md says that a method is one module and one row."""

import re
import sys
from pathlib import Path
from textwrap import dedent
from types import ModuleType

import numpy as np
import pytest
from table_runs import TARGETS, VIEWS, patients

import mtmkl
from mtmkl import registry
from mtmkl.launch.config import load_config
from mtmkl.methods import mkl
from mtmkl.solvers.ridge import fit_ridge

PAGE = Path(__file__).parents[2] / "docs" / "architecture.md"


def test_the_documented_method_can_be_named_and_fitted(monkeypatch):
    with pytest.raises(mtmkl.InputError, match="Choose from B_ave, M_ave"):
        load_config({"methods": ["mean_ridge"]})
    code, row = map(
        dedent, re.findall(r"```python\n(.*?) *```", PAGE.read_text("utf-8"), re.DOTALL)
    )
    module = ModuleType("mtmkl.methods.mean_ridge")
    vars(module).update(vars(mkl), fit_ridge=fit_ridge)
    exec(code, vars(module))
    monkeypatch.setitem(sys.modules, "mtmkl.methods.mean_ridge", module)
    monkeypatch.setattr(registry, "ROWS", [*registry.ROWS, eval(row, vars(registry))])

    assert load_config({"methods": ["mean_ridge"]})["methods"] == ["mean_ridge"]
    old, new, classes = (
        patients("multilabel"),
        patients("multilabel", seed=1),
        TARGETS["multilabel"],
    )
    fitted = mtmkl.WorkflowMethod("mean_ridge", views=VIEWS).fit(old, old[classes])
    assert np.mean(fitted.predict(new) == new[classes]) > 0.8
