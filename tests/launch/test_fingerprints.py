import os

import pytest

from mtmkl.datasets.marks import OUTPUT_MARK
from mtmkl.launch import fingerprints


@pytest.mark.parametrize(
    ("edited", "noticed"),
    [('"""Other words."""\nlimit = 1  # why\n', False), ('"""Words."""\nlimit = 2\n', True)],
)
def test_code_counts_through_imports_but_comments_do_not(edited, noticed, tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprints, "PACKAGE", tmp_path)
    (tmp_path / "step.py").write_text("from mtmkl.library import limit\n")
    hashes = []
    for source in ('"""Words."""\nlimit = 1\n', edited):
        (tmp_path / "library.py").write_text(source)
        fingerprints._read_module.cache_clear()
        hashes.append(fingerprints.code_fingerprint("mtmkl.step"))
    assert (hashes[0] != hashes[1]) == noticed


def test_files_count_but_a_runs_own_folder_does_not(tmp_path):
    (tmp_path / "a.jpg").write_text("one")
    (tmp_path / "loop").symlink_to(tmp_path)
    before = fingerprints.files_fingerprint([str(tmp_path)])
    (tmp_path / "out").mkdir()
    for name in (OUTPUT_MARK, "figure.png"):
        (tmp_path / "out" / name).touch()
    assert fingerprints.files_fingerprint([str(tmp_path)]) == before
    os.utime(tmp_path / "a.jpg", (0, 0))
    assert fingerprints.files_fingerprint([str(tmp_path)]) != before
