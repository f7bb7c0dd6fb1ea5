"""Arguments that several commands share."""

import argparse
import os
from dataclasses import fields
from typing import Any

from mtmkl.datasets.options import ReadOptions, add_arguments
from mtmkl.extras import require_pretrained_extra

DEFAULT_MODEL = "facebook/dinov2-small"


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="?",
        metavar="DATA",
        help="a folder of images, an archive or a feature table; "
        "the demo, voc and caltech presets can do without",
    )
    parser.add_argument("--labels", metavar="FILE", help="if they are not inside DATA")
    parser.add_argument("--gene-sets", metavar="FILE.gmt", help="test which of these sets matter")
    parser.add_argument(
        "--preset", metavar="NAME", help="quick (default), compare, demo, voc or caltech"
    )
    parser.add_argument("--out", metavar="DIR", help="default: results/PRESET")
    parser.add_argument(
        "--skip-unreadable", action="store_true", help="leave out images that cannot be read"
    )
    parser.add_argument(
        "--pretrained",
        nargs="?",
        const=DEFAULT_MODEL,
        metavar="NAME",
        help=f"add a vision model from Hugging Face or a folder; default: {DEFAULT_MODEL}",
    )
    add_arguments(parser)


def core_count(text: str) -> int:
    if text == "all":
        return all_cores()
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def reading_from(options: argparse.Namespace) -> dict[str, Any]:
    """The `ReadOptions` that were given."""
    values = {option.name: getattr(options, option.name) for option in fields(ReadOptions)}
    return {key: value for key, value in values.items() if value is not None}


def settings_from(options: argparse.Namespace) -> dict[str, Any]:
    """The config keys that the flags set."""
    keys = ("data", "labels", "gene_sets", "preset", "out", "skip_unreadable")
    given = {key: getattr(options, key) for key in keys}
    given["input"] = reading_from(options)
    if options.pretrained:
        require_pretrained_extra(options.pretrained)
        given["features"] = {"pretrained": [options.pretrained]}
    return {key: value for key, value in given.items() if value}
