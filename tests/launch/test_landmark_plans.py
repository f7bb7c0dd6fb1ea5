"""When a run takes landmarks, what it then leaves out, and how its work is cut."""

from pathlib import Path

import pytest

from mtmkl.errors import InputError
from mtmkl.launch.config import load_config
from mtmkl.launch.plan import (
    as_run,
    class_blocks,
    compared,
    measured_against,
    model_candidates,
    plan_settings,
    row_blocks,
)
from mtmkl.methods.registry import landmark_count
from mtmkl.steps.plan import plan_that_fits

ROOMY = {"memory_gb": 16, "disk_gb": 100}


def planned(samples, task="multilabel", images=False, has_missing=False, **settings):
    config = load_config({"preset": "compare", "data": ".", "limits": ROOMY} | settings)
    table = {"table1": {"kind": "table", "name": "all", "columns": 100, "digest": ""}}
    sizes = {
        "task": task,
        "samples": samples,
        "classes": 40,
        "has_missing": has_missing,
        "own_split": False,
    }
    sizes |= {
        "images_digest": "x" * images,
        "image_shapes": [(64, 64)],
        "tables": {} if images else table,
    }
    plan, estimate = plan_that_fits(sizes, plan_settings(config), Path())
    return plan, estimate, as_run(plan, config)


@pytest.mark.parametrize("task", ["multilabel", "multiclass", "regression"])
@pytest.mark.parametrize(("samples", "images"), [(1_000_000, False), (110_000, True)])
def test_a_large_run_is_not_refused(task, samples, images):
    plan, estimate, config = planned(samples, task, images)
    assert plan["landmarks"] >= 3000 and not estimate.obstacles
    assert {"linear", "M_auto" if task == "multilabel" else "auto"} <= set(compared(task, config))
    assert not set(plan["left_out"]) & set(compared(task, config))
    assert all(name in estimate.describe() for name in plan["left_out"])


def test_the_switch_goes_by_size_and_by_memory():
    assert planned(9000)[0]["landmarks"] is None
    assert planned(11_000)[0]["left_out"] == ["B_1mkl", "M_1mkl", "B_tuned", "M_tuned"]
    plan, estimate, _ = planned(9000, limits=ROOMY | {"memory_gb": 1.5})
    assert plan["landmarks"] and estimate.memory_gb <= 1.5


@pytest.mark.parametrize("has_missing", [False, True])
@pytest.mark.parametrize(
    ("samples", "memory_gb", "is_exact"),
    [(10_000, 16, True), (10_001, 16, False), (5000, 2.5, True), (9000, 2.5, False)],
)
def test_a_run_switches_where_an_estimator_does(samples, memory_gb, is_exact, has_missing):
    count = landmark_count("auto", samples, has_missing, 1e9 * memory_gb)
    limits = ROOMY | {"memory_gb": memory_gb}
    plan = planned(samples, "regression", has_missing=has_missing, limits=limits)[0]
    assert plan["landmarks"] == count == (None if is_exact else 1500 if has_missing else 3000)


def test_the_papers_methods_stay_exact_while_they_fit_and_then_others_stand_in():
    only = {"methods": ["M_1mkl"], "model": {"method": "B_tuned"}}
    assert planned(15_000, **only)[0]["landmarks"] is None
    plan, _, config = planned(300_000, **only)
    assert plan["left_out"] == ["M_1mkl", "B_tuned"]
    assert model_candidates("multilabel", config) == ["M_auto"]


def test_the_switch_keeps_the_exact_fit_if_memory_allows_and_no_number_is_set():
    assert planned(11_000)[2]["exact_samples"] == 10_000
    assert measured_against(planned(11_000, images=True)[0]) == 10_000
    assert 0 < planned(11_000, limits=ROOMY | {"memory_gb": 2.5})[2]["exact_samples"] < 10_000
    assert planned(11_000, landmarks=3000)[2]["exact_samples"] == 0


def test_the_setting_overrides_the_switch():
    assert planned(500, landmarks="50")[0]["landmarks"] == 50
    assert planned(500, landmarks=900)[0]["landmarks"] == 500
    assert "Set landmarks" in planned(300_000, landmarks=None)[1].obstacles[0]
    with pytest.raises(InputError, match="'landmarks' is wrong"):
        planned(500, landmarks="many")


def test_an_estimator_stays_unless_it_needs_a_kernel():
    own = {
        "tree": {"class": "sklearn.tree.DecisionTreeClassifier"},
        "svm": {"class": "sklearn.svm.SVC", "parameters": {"kernel": "precomputed"}},
    }
    assert list(planned(50_000, estimators=own)[2]["estimators"]) == ["tree"]
    assert not planned(50_000, images=True, estimators=own)[2]["estimators"]


@pytest.mark.parametrize("samples", [10_001, 60_001, 777_777])
def test_the_blocks_cover_every_row_and_class_once(samples):
    plan = planned(samples, has_missing=True)[0]
    for blocks, count in ((row_blocks(plan), samples), (class_blocks(plan), 40)):
        assert [at for block in blocks for at in range(*block)] == list(range(count))
