import os

import pytest

from mtmkl import sources
from mtmkl.datasets.marks import OUTPUT_MARK
from mtmkl.launch import fingerprints
from mtmkl.launch.config import load_config
from mtmkl.launch.ledger import Ledger
from mtmkl.launch.release import KEPT_STEPS
from mtmkl.launch.source import watched_paths


@pytest.mark.parametrize(
    ("edited", "noticed"),
    [('"""Other words."""\nlimit = 1  # why\n', False), ('"""Words."""\nlimit = 2\n', True)],
)
def test_code_counts_through_imports_but_comments_do_not(edited, noticed, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "PACKAGE", tmp_path)
    (tmp_path / "step.py").write_text("from mtmkl.library import limit\n")
    hashes = []
    for source in ('"""Words."""\nlimit = 1\n', edited):
        (tmp_path / "library.py").write_text(source)
        fingerprints._code_digest.cache_clear()
        hashes.append(fingerprints.code_fingerprint("mtmkl.step"))
    assert (hashes[0] != hashes[1]) == noticed


def test_files_count_but_those_of_a_run_among_them_do_not(tmp_path):
    (tmp_path / "a.jpg").write_text("one")
    (tmp_path / "loop").symlink_to(tmp_path)
    before = fingerprints.files_fingerprint([str(tmp_path)])
    (tmp_path / "out").mkdir()
    for name in (OUTPUT_MARK, "report.html"):
        (tmp_path / "out" / name).touch()
    Ledger(tmp_path / "out").enter("report.html", "a digest", {})
    assert fingerprints.files_fingerprint([str(tmp_path)]) == before
    os.utime(tmp_path / "a.jpg", (0, 0))
    changed = fingerprints.files_fingerprint([str(tmp_path)])
    (tmp_path / "out/b.jpg").touch()  # a label file may name it
    assert len({before, changed, fingerprints.files_fingerprint([str(tmp_path)])}) == 3


@pytest.mark.parametrize("step", KEPT_STEPS)
def test_the_costly_steps_rest_on_no_fitting_code(step):
    module = f"mtmkl.steps.{step.partition('.')[0]}"
    files = sources.sources_of(module, fingerprints.WITHOUT_EFFECT)
    parts = {file.relative_to(sources.PACKAGE).parts[0] for file in files}
    assert "steps" in parts
    assert not parts & {"methods", "solvers", "tasks", "model", "records.py", "registry.py"}


@pytest.mark.parametrize(
    "source", ['colour = "#1"', "say('a', '#1')", 'text = """\n#1\n"""', 'say(\n    """1"""\n)']
)
def test_a_string_is_code_however_much_it_looks_like_a_comment(source, tmp_path):
    for name, text in (("old", source), ("new", source.replace("1", "2"))):
        (tmp_path / name).write_text(text)
    assert len({fingerprints._code_digest(tmp_path / name) for name in ("old", "new")}) == 2


@pytest.mark.parametrize(
    ("given", "beside"), [({"data": "a.arff"}, "a.xml"), ({"labels": "classes.txt"}, "1.txt")]
)
def test_files_that_a_reader_finds_beside_the_given_one_count(given, beside, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = load_config(given)
    before = fingerprints.files_fingerprint(watched_paths(config))
    (tmp_path / beside).touch()
    assert fingerprints.files_fingerprint(watched_paths(config)) != before
