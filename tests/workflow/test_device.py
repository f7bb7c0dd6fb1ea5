"""Which jobs ask for a GPU, and what happens when there is none."""

import os
import re

from mtmkl.cli import main
from mtmkl.launch import forward

NO_GPU = os.environ | {"CUDA_VISIBLE_DEVICES": ""}


def resources_by_rule(project, **settings):
    shown = project.attempt("all", "-n", env=NO_GPU, **settings)
    assert shown.returncode == 0, shown.stderr
    jobs = re.findall(r"(?ms)^(?:local)?rule (\w+):.*?resources: (.*?)$", shown.stdout)
    return dict(jobs)


def test_only_the_fits_of_the_automatic_method_ask_for_a_gpu(project):
    project.run("work/plan.json", methods=["B_ave", "B_auto"], model={"method": "B_auto"})
    for device, expected in (("cuda", {"fit_stage2", "assess_model", "fit_model"}), ("cpu", set())):
        jobs = resources_by_rule(
            project, device=device, methods=["B_ave", "B_auto"], model={"method": "B_auto"}
        )
        assert "rank_views" in jobs
        assert {rule for rule in jobs if "gpu=" in jobs[rule]} == expected


def test_a_device_redoes_no_feature_distance_or_fit_of_another_method(project):
    project.run()
    jobs = resources_by_rule(project, device="cuda")
    assert "fit_model" in jobs and not any("gpu=" in own for own in jobs.values())
    assert jobs.keys() == resources_by_rule(project).keys()


def test_a_gpu_that_is_not_there_is_refused_before_any_job(fresh):
    refused = fresh.attempt(device="cuda", env=NO_GPU)
    assert refused.returncode and "Error: The device 'cuda'" in refused.stderr
    assert "Traceback" not in refused.stderr and not fresh.finished_jobs()


def test_one_machines_jobs_take_turns_on_its_gpu(monkeypatch, tmp_path):
    commands = []
    monkeypatch.setattr(forward, "resolve_device", lambda wanted: "cuda")
    monkeypatch.setattr(forward, "_run_snakemake", lambda: commands.append(forward.sys.argv))
    monkeypatch.setattr(forward.sys, "argv", ["mtmkl"])
    monkeypatch.setattr(forward.os, "environ", dict(os.environ))
    monkeypatch.setattr(forward.signal, "signal", lambda *arguments: None)
    (tmp_path / "data").mkdir()
    run = ["run", str(tmp_path / "data"), "--out", str(tmp_path / "out"), "--device", "auto"]
    assert main(run) == main([*run, "--", "--profile", "slurm"]) == 0
    for command, device in zip(commands, ("cuda", "auto"), strict=True):
        saved = forward.read_settings(tmp_path / command[command.index("--configfile") + 1])
        assert saved["device"] == device and ("gpu=1" in command) == (device == "cuda")
