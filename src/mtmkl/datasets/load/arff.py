"""Weka's ARFF, dense or sparse, with the labels that MEKA or Mulan declare."""

import re
from itertools import takewhile
from pathlib import Path

import arff
import pandas as pd

from mtmkl.datasets import limits, words
from mtmkl.datasets.column_types import CATEGORY, NUMBER
from mtmkl.datasets.files import read_text, read_xml, start_of
from mtmkl.datasets.load.typed_files import of_frame
from mtmkl.datasets.table import Table

QUOTED = r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\""""
COMMENT = re.compile(rf"({QUOTED})|[ \t]*%.*")
INSTANCE_WEIGHT = re.compile(r"(?m),[ \t]*\{[ \t]*[0-9.eE+-]+[ \t]*\}[ \t]*$")
ATTRIBUTE = re.compile(rf"(?im)^[ \t]*@attribute\s+({QUOTED}|[^\s{{]+)\s*(\{{.*|\w+).*")
# liac-arff knows no dates, and cuts the fraction off an integer, which for Weka is any number.
READ_AS = {"date": "string", "integer": "numeric"}
# MEKA's options follow a colon. Weka appends those of each filter that the data went through.
MEKA_LABELS = re.compile(r":(?:.*\s)?-[Cc] +(-?[0-9]+)(?![0-9.])")


def read(table: Table) -> list[Table]:
    path = table.path
    text = COMMENT.sub(r"\1", read_text(path, table.layout.get("encoding")))
    text, weighted = INSTANCE_WEIGHT.subn("", text)
    text = ATTRIBUTE.sub(lambda m: f"@attribute {m[1]} {READ_AS.get(m[2].lower(), m[2])}", text)
    text = re.sub(r"(?im)^([ \t]*@relation)\s+", r"\1 ", text)
    document = arff.loads(text, return_type=arff.DENSE_GEN)
    names, types = map(list, zip(*document["attributes"], strict=True))
    limits.check_size(path, len(names) * (text.count("\n") - len(names)), "cells")
    table = of_frame(table, pd.DataFrame(list(document["data"]), columns=names))
    if weighted:
        table.tell("its instance weights are not used.", severity="warning")

    places = list(range(len(names)))
    is_flag = [sorted(own) == ["0", "1"] for own in types]
    for place, own in enumerate(types):
        if own != "STRING" and not is_flag[place]:
            table.declared[place] = CATEGORY if isinstance(own, list) else NUMBER
    if meka := MEKA_LABELS.search(re.split(r"\bweka\.filters", document["relation"])[0]):
        table.labels = places[: int(meka[1])] if int(meka[1]) > 0 else places[int(meka[1]) :]
    for xml in path.parent.glob("*.xml"):
        if "<labels" in start_of(xml) and (listed := set(mulan_labels(xml))) <= set(names):
            table.labels, table.read_with = [at for at in places if names[at] in listed], [xml]
    if table.labels or types[-1] == "STRING":
        return [table]
    if types[-1] in ("NUMERIC", "REAL") or table.named(words.LABEL_NAMES, places[:-1]):
        table.last_attribute = places[-1]
    elif table.named(words.LABEL_NAMES, places) or all(is_flag):
        table.labels = places[-1:]
    else:  # Without its XML file, Mulan's labels are the last few attributes.
        table.labels = sorted(takewhile(is_flag.__getitem__, places[::-1])) or places[-1:]
    return [table]


def mulan_labels(xml: Path) -> tuple[str, ...]:
    return tuple(label.get("name", "") for label in read_xml(xml).iter("label"))
