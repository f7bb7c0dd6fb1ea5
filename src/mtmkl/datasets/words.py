"""What the usual column names and cell values mean."""

import re
import unicodedata

FILE_NAMES = {
    *("file", "filename", "filepath", "fname", "path", "id", "name", "image", "img", "photo"),
    *("picture", "imageid", "imagename", "imagepath", "imagefile", "imgid", "imgname", "imgpath"),
    *("sample", "sampleid", "item", "itemid", "row", "rowid", "indexlevel0"),
}
LIST_NAMES = {"labels", "classes", "tags", "categories", "keywords", "targets", "objects", "genres"}
LABEL_NAMES = LIST_NAMES | {
    *("label", "class", "tag", "category", "keyword", "target", "y", "species"),
    *("labelname", "classname", "categoryname", "labelid", "classid", "categoryid", "classlabel"),
}
# The last word of a column that holds the labels if none has one of the names above.
LABEL_ENDINGS = LABEL_NAMES - {"y"} | {
    *("diagnosis", "diagnoses", "dx", "finding", "findings", "disease", "outcome", "subtype"),
    *("phenotype", "response", "choice", "truth", "annotation", "breed"),
}
ID_ENDINGS = {"id", "ids", "no", "nr", "number", "barcode", "index", "idx", "uuid", "obs", "record"}
FEATURE_NAMES = {
    *(
        "gene",
        "genes",
        "geneid",
        "genename",
        "genesymbol",
        "hugosymbol",
        "symbol",
        "idref",
        "otuid",
    ),
    *("probe", "probeid", "feature", "featureid", "variable", "marker", "analyte", "metabolite"),
    *("protein", "compound", "taxon", "otu", "measurement", "parameter", "variablename"),
}
# Beside the samples' columns, these describe the features.
ANNOTATION_NAMES = {"entrezgeneid", "description", "length", "chr", "start", "end", "strand"}
SPLIT_NAMES = {"split", "set", "subset", "partition", "part", "usage", "phase", "dataset"}
INDIVIDUAL_NAMES = {
    *("patient", "subject", "participant", "person", "individual", "donor", "speaker", "video"),
    *("group", "groups", "animal", "mouse", "rat", "user", "customer", "household", "lesion"),
}
GROUP_NAMES = {"group", "groups", "patient", "subject", "video", "site", "session", "speaker"}
GROUP_NAMES |= {f"{name}id" for name in GROUP_NAMES}
BATCH_NAMES = {"batch", "batchid"}
BATCH_WORDS = {
    *("batch", "site", "cohort", "study", "dataset", "centre", "center", "hospital", "lab"),
    *("plate", "run", "platform", "scanner", "instrument", "operator", "session"),
}
"""In a column's name, these say where or how a sample was measured."""
TIME_NAMES = {"date", "datetime", "timestamp"}
PERIOD_NAMES = {"year", "quarter", "month", "week", "day", "hour", "time", "t", "step", "period"}
"""These may also be durations."""
BIRTH_WORDS = {"birth", "birthdate", "birthday", "born", "dob"}
COVARIATE_NAMES = {"sex", "gender", "batch", "site", "cohort", "race", "ethnicity"}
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

NA_WORDS = {"NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null"}
"""How programs write a missing value as text. 'None' is often a level."""
PLACEHOLDERS = {
    *(
        "",
        "?",
        ".",
        "--",
        "'--",
        "#N/A",
        "#DIV/0!",
        "#VALUE!",
        "#REF!",
        "#NAME?",
        "#NUM!",
        "#NULL!",
    ),
    *("[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Not Reported]", "[Unknown]"),
    *("[Pending]", "[Discrepancy]"),
}
"""Those of people, Excel and TCGA, which also pass through pandas as text."""
UNKNOWN = {word.casefold() for word in NA_WORDS | PLACEHOLDERS} | {"none"}
NO_NUMBER = UNKNOWN | {"-", "unknown", "missing", "n.a.", "n.d.", "nd", "not available", "not done"}
"""Among levels, these may be one. Among numbers they are not."""

NUMBER = re.compile(
    r"[<>≤≥$€£]? ?[-+−]?[.,]?[0-9]([0-9.,]|[ \xa0\u202f](?=[0-9]{3}[.,]))*([eE][-+]?[0-9]+)?%?"
)
WORD = re.compile(r"[^\W_]+")
WHOLE_MARK = re.compile(r"([-+]?[01])([.,]0*)?(e[-+]?0+)?")


def plain(column_name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", column_name.casefold())


def in_name(column_name: str) -> list[str]:
    """The words of a name such as 'Finding Labels', 'case_id' or 'patientID'."""
    is_camel_case = not (column_name.islower() or column_name.isupper())
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", column_name) if is_camel_case else column_name
    return WORD.findall(spaced.lower()) or [""]


def mark(cell: str) -> str:
    """A yes-or-no cell in the spelling of `YES`, `NO` and `UNKNOWN`."""
    word = unicodedata.normalize("NFKC", cell).casefold().replace("−", "-").replace("\ufe0f", "")
    whole = WHOLE_MARK.fullmatch(word)
    return whole.group(1) if whole else word


def is_mark(cell: str) -> bool:
    return mark(cell) in YES or mark(cell) in NO


def is_filled(cell: str) -> bool:
    return cell.casefold() not in UNKNOWN


def is_whole(cell: str) -> bool:
    return cell.removesuffix(".0").isdigit()


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))
