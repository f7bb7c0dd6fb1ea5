"""Merge the defaults, a preset and the user's settings; convert them and check them."""

import difflib
import json
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from mtmkl.datasets.options import ReadOptions
from mtmkl.errors import InputError
from mtmkl.launch import WORKFLOW_ROOT, Config
from mtmkl.launch.plan import OWN_DATA_PRESETS, compared
from mtmkl.methods import registry
from mtmkl.task_specs import MULTILABEL, SECTIONS, TASKS

PATHS = ("data", "labels", "gene_sets", "out", "reuse")
BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
SCHEMA_BY_DEFAULT: dict[Any, Config] = {
    False: {"type": "boolean"},
    None: {"type": ["string", "null"]},
}


def load_config(overrides: Mapping[str, Any], root: Path = WORKFLOW_ROOT) -> Config:
    """The complete settings, with paths made absolute from the current folder."""
    defaults = read_settings(root / "config.yaml")
    presets = {path.stem: path for path in (root / "workflow" / "presets").glob("*.yaml")}
    preset = str(overrides.get("preset", defaults["preset"]))
    if preset not in presets:
        raise InputError(f"There is no preset {preset!r}. {_suggest(preset, sorted(presets))}")
    schema = read_settings(root / "workflow" / "schemas" / "config.schema.yaml")
    schema["properties"]["input"]["properties"] = {
        option.name: SCHEMA_BY_DEFAULT.get(option.default, {}) for option in fields(ReadOptions)
    }
    compares = preset == "quick" and _asks_for_a_comparison(overrides)
    given = merged(merged(defaults, _preset("compare" if compares else preset, presets)), overrides)
    config = _convert(given, schema, "", schema)
    errors = list(jsonschema.Draft202012Validator(schema).iter_errors(config))
    if errors:
        raise InputError("\n".join(map(_explain, errors)))
    own_features = overrides.get("features", {})
    if (
        preset in OWN_DATA_PRESETS
        and "colour_sets" in own_features
        and "fisher" not in own_features
    ):
        config["features"]["fisher"]["descriptors"] = []  # they stand in for one colour set
    _check_together(config)
    return _with_absolute_paths(config)


def _asks_for_a_comparison(overrides: Mapping[str, Any]) -> bool:
    """Whether a setting is given that only a comparison of methods has a use for."""
    model = overrides.get("model")
    return bool(isinstance(model, Mapping) and model.get("method")) or any(
        overrides.get(key)
        for key in ("methods", "estimators", "splits", "shares", "results", *SECTIONS)
    )


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> Config:
    result = dict(base)
    for key, value in overrides.items():
        is_section = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if is_section else value
    return result


def read_settings(file: Path) -> Config:
    try:
        settings = yaml.load(file.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{file} is not valid YAML: {error}") from error
    if not isinstance(settings, dict):
        raise InputError(f"{file} must hold settings as 'key: value' lines.")
    return settings


def _preset(name: str, files: Mapping[str, Path]) -> Config:
    settings = read_settings(files[name])
    parent = settings.pop("based_on", None)
    return merged(_preset(parent, files), settings) if parent else settings


def _convert(value: Any, schema: Config, prefix: str, whole: Config) -> Any:
    """Give a value its schema's type: the command line gives strings, and 1 must equal 1.0."""
    types = schema.get("type", [])
    if isinstance(value, Mapping) and "properties" in schema:
        known = schema["properties"]
        if unknown := [f"{prefix}{key}" for key in value if key not in known]:
            hints = (
                f"There is no setting {key!r}. {_suggest(key, _keys(whole))}" for key in unknown
            )
            raise InputError("\n".join(hints))
        return {key: _convert(value[key], known[key], f"{prefix}{key}.", whole) for key in value}
    if prefix == "estimators." and isinstance(value, Mapping):
        return _as_typed(value)
    if "null" in types and value in (None, "null", "None"):
        return None
    if "array" in types:
        entries = value if isinstance(value, list | tuple) else str(value).split(",")
        return [_convert(entry, schema.get("items", {}), prefix, whole) for entry in entries]
    if "boolean" in types and isinstance(value, str):
        return BOOLEANS.get(value.lower(), value)
    if isinstance(value, bool):
        return value
    if "number" in types or "integer" in types:
        with suppress(TypeError, ValueError):
            number = float(value)
            if not math.isfinite(number):
                return str(value)
            return int(number) if "integer" in types and number.is_integer() else number
    return str(value) if "string" in types and isinstance(value, int | float | Path) else value


def _as_typed(value: Any) -> Any:
    """An estimator's parameters have no schema, so text is read as a number if it is one."""
    if isinstance(value, Mapping):
        return {key: _as_typed(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_as_typed(entry) for entry in value]
    with suppress(TypeError, ValueError):
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    return value


def _keys(schema: Config, prefix: str = "") -> list[str]:
    return [
        key
        for name, inner in schema.get("properties", {}).items()
        for key in (f"{prefix}{name}", *_keys(inner, f"{prefix}{name}."))
    ]


def _suggest(wrong: str, choices: Iterable[str]) -> str:
    def likeness(choice: str) -> float:
        # The last parts count as well, to find a right key that was put in the wrong section.
        pairs = ((wrong, choice), (wrong.rpartition(".")[2], choice.rpartition(".")[2]))
        return sum(difflib.SequenceMatcher(None, a.lower(), b.lower()).ratio() for a, b in pairs)

    nearest = max(choices, key=likeness)
    section, _, key = nearest.rpartition(".")
    return f"Did you mean {key!r}{f' under {section!r}' if section else ''}?"


def _explain(error: jsonschema.ValidationError) -> str:
    key = ".".join(part for part in error.absolute_path if isinstance(part, str))
    return f"The setting {key!r} is wrong: {error.message}."


def _check_together(config: Config) -> None:
    if abs(sum(config["shares"]) - 1) > 0.011:
        raise InputError(f"The setting 'shares' is wrong: {config['shares']} do not add up to 1.")
    if config["data"] is None and config["preset"] != "demo" and not config["download"]["url"]:
        raise InputError(f"The preset {config['preset']!r} needs your data: add data=DIR.")
    if config["download"]["url"] and not config["download"]["checksum"]:
        raise InputError("The setting 'download.url' needs a 'download.checksum'.")
    ReadOptions(**config["input"])
    _check_methods(config)


def _check_methods(config: Config) -> None:
    own, results = config["estimators"], config["results"]
    if taken := [name for name in own if registry.is_known(name)]:
        raise InputError(f"The estimator {taken[0]!r} has the name of one of our methods.")
    for task in TASKS:
        for name in compared(task, config):
            registry.row(name, task, own)
    for key, needs_second_stage in (("method", True), ("baseline", False)):
        row = registry.row(results[key], MULTILABEL)
        if bool(row.ablation) != needs_second_stage or row.is_control or row.is_baseline:
            kind = "with" if needs_second_stage else "without"
            raise InputError(
                f"The setting 'results.{key}' is wrong: it must be a method {kind} a second "
                f"stage, such as {'M' if needs_second_stage else 'B'}_tuned, and not {row.name}."
            )
    wanted = config["model"]["method"]
    if wanted and not registry.row(wanted, estimators=own).can_be_saved:
        raise InputError(
            f"The setting 'model.method' is wrong: model.h5 cannot hold {wanted}, as it holds no "
            "pickle and no control."
        )


def _with_absolute_paths(config: Config) -> Config:
    def absolute(path: str) -> str:
        return str(Path(path).expanduser().resolve())

    config["out"] = config["out"] or f"results/{config['preset']}"
    config |= {key: absolute(config[key]) for key in PATHS if config[key]}
    config["features"]["pretrained"] = [
        absolute(model) if Path(model).expanduser().is_dir() else model
        for model in config["features"]["pretrained"]
    ]
    for entry in config["estimators"].values():
        file, is_file, name = entry["class"].rpartition(".py:")
        if is_file:
            entry["class"] = f"{absolute(f'{file}.py')}:{name}"
    options = ReadOptions(**config["input"])
    for key in ("features", "kernels"):
        if files := getattr(options, key):
            config["input"][key] = [absolute(file) for file in files]
    for key in ("unpack_to", "reading"):
        if file := getattr(options, key):
            config["input"][key] = absolute(file)
    return config
