import pytest
import yaml

from mtmkl import InputError
from mtmkl.features.colour import COLOUR_SETS
from mtmkl.features.extractor import DESCRIPTORS
from mtmkl.launch import WORKFLOW_ROOT
from mtmkl.launch.config import load_config
from mtmkl.launch.plan import model_candidates
from mtmkl.steps.plan import make_plan


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"split": 3}, "no setting 'split'. Did you mean 'splits'"),
        ({"features": {"wrods": 9}}, "Did you mean 'words' under 'features'"),
        ({"max_side": 9}, "Did you mean 'max_side' under 'features'"),
        ({"input": {"group": "id"}}, "Did you mean 'group_column' under 'input'"),
        ({"preset": "vco"}, "Did you mean 'voc'"),
        ({"splits": 2.5}, "'splits' is wrong"),
        ({"tol": "nan"}, "'tol' is wrong"),
        ({"features": 3}, "'features' is wrong"),
        ({"methods": "B_ave,M_0mkl"}, "M_0mkl"),
        ({"shares": [0.5, 0.5, 0.5]}, "add up to 1"),
        ({"preset": "quick"}, "needs your data"),
    ],
)
def test_wrong_settings_are_named(overrides, message):
    with pytest.raises(InputError, match=message):
        load_config(overrides)


def test_strings_from_the_command_line_equal_the_values_of_a_file():
    typed = {"tol": 1e-4, "Cs": [1.0, 2.0], "features": {"words": [50], "pyramid_kernels": True}}
    strings = {"tol": "1e-4", "Cs": "1,2", "features": {"words": "50", "pyramid_kernels": "true"}}
    assert repr(load_config(strings)) == repr(load_config(typed))


def test_the_user_overrides_the_preset_and_the_preset_the_defaults():
    features = load_config({"preset": "demo", "features": {"step": 9}})["features"]
    assert (features["step"], features["words"], features["max_side"]) == (9, [200], 500)


def test_quick_has_fisher_vectors_unless_the_user_chooses_the_colour_sets():
    def features(**settings):
        sizes = {"images_digest": "some", "tables": {}, "samples": 10, "task": "multilabel"}
        config = load_config({"preset": "quick", "data": ".", "features": settings})
        return make_plan(sizes | {"classes": 2}, config)["features"]

    assert features(bin_sizes=[2])["fisher_sift"]["settings"]["bin_sizes"] == [2]
    assert list(features(colour_sets=["grey"])) == ["sift_grey_1000"]
    assert list(features(colour_sets=[], fisher={"descriptors": "colour"})) == ["fisher_colour"]


@pytest.mark.parametrize(
    ("preset", "task", "kernels"),
    [
        ("voc", "multilabel", 15),
        ("voc-fisher", "multilabel", 19),
        ("caltech", "multiclass", 39),
        ("caltech-fisher", "multiclass", 43),
        ("caltech-dinov2", "multiclass", 1),
    ],
)
def test_the_papers_presets_have_their_number_of_kernels(preset, task, kernels):
    sizes = {"images_digest": "some", "tables": {}, "samples": 10, "task": task, "classes": 2}
    assert len(make_plan(sizes, load_config({"preset": preset}))["kernels"]) == kernels


def test_the_schema_offers_what_the_library_has():
    schema = yaml.safe_load((WORKFLOW_ROOT / "workflow/schemas/config.schema.yaml").read_text())
    features = schema["properties"]["features"]["properties"]
    assert features["colour_sets"]["items"]["enum"] == list(COLOUR_SETS)
    assert features["descriptors"]["items"]["enum"] == list(DESCRIPTORS)


@pytest.mark.parametrize(
    ("task", "settings", "expected"),
    [
        ("multilabel", {}, ["M_auto"]),
        ("multiclass", {}, ["auto"]),
        ("regression", {}, ["auto"]),
        ("multilabel", {"model": {"method": "linear"}}, ["linear"]),
        ("multilabel", {"methods": "B_ave,B_auto"}, ["B_ave", "B_auto"]),
        ("multilabel", {"preset": "voc", "methods": "B_ave,M_auto"}, ["B_ave", "M_auto"]),
    ],
)
def test_the_model_of_a_quick_run_is_the_automatic_method(task, settings, expected):
    config = load_config({"preset": "quick", "data": "."} | settings)
    assert model_candidates(task, config) == expected


def test_lp_beta_competes_for_the_model_unless_auto_does():
    def candidates(methods):
        config = load_config({"preset": "caltech", "multiclass": {"methods": methods}})
        return model_candidates("multiclass", config)

    assert candidates("silp,lp_beta") == ["silp", "lp_beta"]
    assert candidates("silp,lp_beta,auto") == ["silp", "auto"]


@pytest.mark.parametrize(
    ("settings", "methods"),
    [
        ({}, 2),
        ({"seed": 1, "model": {"max_items": 500}}, 2),
        ({"splits": 2}, 11),
        ({"methods": "B_ave"}, 1),
    ],
)
def test_quick_compares_methods_only_when_they_or_splits_are_named(settings, methods):
    config = load_config({"preset": "quick", "data": "."} | settings)
    assert (len(config["methods"]), config["compare_methods"]) == (methods, methods != 2)
