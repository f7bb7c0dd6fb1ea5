import numpy as np
import pytest

from mtmkl import extras
from mtmkl.cli import main
from mtmkl.launch import terminal
from mtmkl.launch.terminal import Progress, Running


@pytest.mark.parametrize("slowness", [0.2, 1, 5])
def test_progress_only_grows_and_learns_the_machines_pace(slowness, monkeypatch):
    now = 0.0
    monkeypatch.setattr(terminal.time, "monotonic", lambda: now)
    seconds = dict(enumerate(np.random.default_rng(0).uniform(1, 60, 40)))
    progress, fractions, end = Progress(seconds, cores=1), [], slowness * sum(seconds.values())
    for job, estimate in seconds.items():
        running = {job: Running("Fit", now, None)}
        for _ in range(4):
            now += slowness * estimate / 4
            fractions.append(progress.estimate(running)[0])
        progress.finish(job)
        if job == 30:
            assert progress.estimate({})[1] == pytest.approx(end - now, rel=0.5)
    assert fractions == sorted(fractions)
    assert progress.estimate({}) == pytest.approx((1, 0), abs=1e-9)


def test_pretrained_without_its_extra_is_refused_before_any_work(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert main(["run", str(tmp_path), "--out", str(tmp_path / "out"), "--pretrained"]) == 1
    assert "'facebook/dinov2-small' needs torch and transformers" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
