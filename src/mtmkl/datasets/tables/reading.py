"""Reading a table in any format. Each format's module has ``read(path, options) -> Table``."""

from pathlib import Path

from mtmkl.datasets.files import kind_of, parsing
from mtmkl.datasets.options import ReadOptions
from mtmkl.datasets.tables import arff, delimited, excel, libsvm, parquet, records
from mtmkl.datasets.tables.table import Table
from mtmkl.errors import InputError

READERS = {
    **{".xlsx": excel, ".xlsm": excel, ".json": records, ".jsonl": records, ".arff": arff},
    **{".parquet": parquet, ".pq": parquet, ".svm": libsvm, ".libsvm": libsvm},
}
UNREAD_SUFFIXES = {".xls", ".ods", ".numbers", ".feather"}
TABLE_SUFFIXES = {".csv", ".tsv", ".tab", *READERS, *UNREAD_SUFFIXES} - {".json", ".jsonl"}


def read_table(path: Path, options: ReadOptions) -> Table:
    if kind_of(path) in UNREAD_SUFFIXES:
        raise InputError(f"{path} is in a format that is not read. Save it as CSV or .xlsx.")
    reader = READERS.get(kind_of(path)) or (libsvm if libsvm.is_libsvm(path) else delimited)
    with parsing(path, "a table"):
        table = reader.read(path, options)
    if not len(table):
        raise InputError(f"{path} has no rows of data.")
    return table
