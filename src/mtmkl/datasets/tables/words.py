"""What the usual column names and cell values mean."""

import re

FILE_NAMES = {
    *("file", "filename", "filepath", "fname", "path", "id", "name", "image", "img", "photo"),
    *("picture", "imageid", "imagename", "imagepath", "imagefile", "imgid", "imgname", "imgpath"),
    *("sample", "sampleid", "item", "itemid", "row", "rowid"),
}
LIST_NAMES = {"labels", "classes", "tags", "categories", "keywords", "targets", "objects", "genres"}
LABEL_NAMES = LIST_NAMES | {
    *("label", "class", "tag", "category", "keyword", "target", "y", "species"),
    *("labelname", "classname", "categoryname", "labelid", "classid", "categoryid", "classlabel"),
}
SPLIT_NAMES = {"split", "set", "subset", "partition", "part", "usage", "phase", "dataset"}
GROUP_NAMES = {"group", "groups", "patient", "subject", "video", "site", "session", "speaker"}
# In a table with one row for each label, these say whether the label holds.
PRESENCE_NAMES = {"confidence", "present", "presence", "value"}
BOX_NAMES = {
    *("xmin", "xmax", "ymin", "ymax", "x1", "x2", "y1", "y2", "width", "height", "bbox", "source"),
    *("isoccluded", "istruncated", "isgroupof", "isdepiction", "isinside", "iscrowd"),
    *("difficult", "truncated", "occluded", "pose"),
}

YES = {"1", "+1", "true", "t", "yes", "y", "x", "✓", "✔", "☑", "✅", "present", "positive"}
YES |= {"wahr", "ja", "vrai", "oui", "verdadero", "sí", "si", "是"}
NO = {"0", "-1", "false", "f", "no", "n", "-", "–", "☐", "absent", "negative"}
NO |= {"falsch", "nein", "faux", "non", "falso", "否"}
UNKNOWN = {"", "?", "na", "n/a", "#n/a", "nan", "null", "none"}

NUMBER = re.compile(r"[-+−]?[.,]?[0-9][0-9.,]*([eE][-+]?[0-9]+)?")
WHOLE_MARK = re.compile(r"([-+]?[01])([.,]0*)?(e[-+]?0+)?")


def plain(column_name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", column_name.casefold())


def mark(cell: str) -> str:
    """A yes-or-no cell in the spelling of `YES`, `NO` and `UNKNOWN`."""
    word = cell.casefold().replace("−", "-").replace("\ufe0f", "")
    whole = WHOLE_MARK.fullmatch(word)
    return whole.group(1) if whole else word


def is_mark(cell: str) -> bool:
    return mark(cell) in YES or mark(cell) in NO


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))
