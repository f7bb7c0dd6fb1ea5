"""The guide's examples run, and the API reference matches the docstrings."""

import re
import runpy
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("page", ["library.md", "evaluation.md"])
def test_the_examples_of_the_guide_run_and_their_assertions_hold(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    guide = (DOCS / page).read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", guide, flags=re.DOTALL)
    assert examples
    exec("\n".join(examples), {})


def test_the_api_reference_is_current():
    generator = runpy.run_path(str(DOCS / "generate_api.py"))
    stored = generator["PAGE"].read_text(encoding="utf-8")
    assert stored == generator["page"](), "Run: python docs/generate_api.py"
