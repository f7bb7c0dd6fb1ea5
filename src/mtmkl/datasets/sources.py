"""Where the papers' data sets are published. This module imports no numpy."""

from typing import NamedTuple


class Source(NamedTuple):
    url: str
    checksum: str


SOURCES = {
    "voc2009": Source(
        "https://thor.robots.ox.ac.uk/pascal/VOC/voc2009/VOCtrainval_11-May-2009.tar",
        "sha256:11cbe1741fb5bdadbbca3c08e9ec62cd95c14884845527d50847bc2cf57e7fd6",
    ),
    "caltech101": Source(
        "https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip?download=1",
        "md5:3138e1922a9193bfa496528edbbc45d0",
    ),
}
