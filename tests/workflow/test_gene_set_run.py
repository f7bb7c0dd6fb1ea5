"""A run with gene sets, whose file lies among the data."""

import json
import subprocess

import numpy as np
import pandas as pd
from runs import MTMKL, Project

import mtmkl
from mtmkl.tables.csv_files import read_csv

NAME = "=<b>true</b>"


def test_gene_sets_are_checked_first_reported_and_redone_alone(tmp_path):
    def command(*words):
        words = [*MTMKL, *words, "data", "--gene-sets=data/sets.gmt", "--out=out", "--cores=1"]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)

    def save_sets(sets):
        lines = ["\t".join([name, "na", *genes]) for name, genes in sets.items()]
        (tmp_path / "data/sets.gmt").write_text("\n".join(lines))

    def steps_since(earlier):
        return {step for step, _, _ in project.finished_jobs() - earlier}

    rng, project = np.random.default_rng(0), Project(tmp_path, "out")
    genes, ids = (
        [f"ABC{at}X" for at in range(100)],
        pd.Index(map("s{}".format, range(60)), name="id"),
    )
    y = pd.Series(["case", "control"] * 30, ids, name="label")
    cnv, rna = (pd.DataFrame(rng.normal(size=(60, 100)).round(3), ids, genes) for _ in range(2))
    rna.loc[y == "case", genes[:10]] += 2
    (tmp_path / "data").mkdir()
    for name, table in {"cnv": cnv, "rna": rna, "labels": y}.items():
        table.to_csv(tmp_path / "data" / f"{name}.csv")

    save_sets({"other ids": ["ENSG01", "ENSG02"]})
    for refused in command("check"), command("run"):
        assert refused.returncode
        assert all(name in refused.stdout + refused.stderr for name in ("'ENSG01'", "'ABC0X'"))
    assert steps_since(set()) <= {"check_data", "plan_run", "record", "write_reading"}

    sets = {"007": genes[10:30], NAME: [*genes[:10], "TP53"], "none": ["BAX"]}
    save_sets(sets)
    assert "30 of the sets' 32 genes, in 'cnv', 'rna'" in command("check").stdout
    done = command("run")
    assert done.returncode == 0, done.stderr[-3000:]
    table = project.out / "tables/gene_sets.csv"
    expected = mtmkl.gene_set_importance(pd.concat({"cnv": cnv, "rna": rna}, axis=1), y, sets)
    pd.testing.assert_frame_equal(read_csv(table), expected, rtol=1e-3)
    assert f"\n'{NAME}," in table.read_text()
    page = (project.out / "report.html").read_text(encoding="utf-8")
    assert "“=&lt;b&gt;true&lt;/b&gt;”" in page.partition("</header>")[0]
    assert NAME not in page

    before = project.finished_jobs()
    save_sets({"renamed": genes[:10]})
    assert command("run").returncode == 0
    again = {"check_gene_sets", "rank_gene_sets", "report_gene_sets", "write_report"}
    assert steps_since(before) == again
    found = json.loads((project.out / "findings.json").read_text(encoding="utf-8"))
    assert found["gene_sets"]["significant"] == ["renamed"]
    assert any("“renamed”" in sentence for sentence in found["summary"])
