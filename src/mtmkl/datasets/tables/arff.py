"""Weka's ARFF, dense or sparse, with the labels that MEKA or Mulan declare."""

import re
from itertools import takewhile
from pathlib import Path

import arff

from mtmkl.datasets import limits
from mtmkl.datasets.files import read_text, read_xml, start_of
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables import words
from mtmkl.datasets.tables.table import Table, as_column

# liac-arff knows no dates and no ranges, and wants a space before a list of values.
NAMED = r"""(?im)^([ \t]*@attribute\s+(?:'[^']*'|"[^"]*"|[^\s{]+))\s*"""
ODD_TYPE = r"(?:(date)\b.*|(\w+)\s*[\[(].*)?"


def read(path: Path, options: ReadOptions) -> Table:
    text = read_text(path, options.encoding)
    text = re.sub(NAMED + ODD_TYPE, lambda m: f"{m[1]} {'string' if m[2] else m[3] or ''}", text)
    document = arff.loads(text, return_type=arff.DENSE_GEN)
    names, types = map(list, zip(*document["attributes"], strict=True))
    limits.check_size(path, len(names) * (text.count("\n") - len(names)), "cells")
    table = Table(path, names, list(map(as_column, zip(*document["data"], strict=True))))
    places = list(range(len(names)))
    if meka := re.search(r"[:\s]-[Cc] +(-?[0-9]+)", document["relation"]):
        table.labels = places[: int(meka[1])] if int(meka[1]) > 0 else places[int(meka[1]) :]
    for xml in path.parent.glob("*.xml"):
        if "<labels" in start_of(xml) and (listed := set(mulan_labels(xml))) <= set(names):
            table.labels, table.read_with = [at for at in places if names[at] in listed], [xml]
    if not table.labels and not table.named(words.LABEL_NAMES, places):
        # Weka's class is the last attribute, and Mulan's labels are usually the last few.
        last = list(takewhile(lambda place: sorted(types[place]) == ["0", "1"], places[::-1]))
        nominal = places[-1:] if isinstance(types[-1], list) else []
        table.labels = sorted(last or nominal) if len(last) < len(names) else []
    return table


def mulan_labels(xml: Path) -> tuple[str, ...]:
    return tuple(label.get("name", "") for label in read_xml(xml).iter("label"))
