"""What a run was made with."""

import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from mtmkl import __version__

PACKAGES = (
    "snakemake numpy scipy scikit-learn numba h5py pandas matplotlib pillow highspy "
    "timm torch torchvision transformers"
)


def versions() -> dict[str, str]:
    found = {"python": platform.python_version(), "mtmkl": __version__}
    for name in PACKAGES.split():
        with suppress(PackageNotFoundError):  # an extra; or Snakemake, in a conda environment
            found[name] = version(name)
    return found


def processor() -> str:
    """The processor's name, with the vector instructions that matter to us where Linux says."""
    with suppress(OSError, KeyError):
        lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
        facts = {key.strip(): value.strip() for key, _, value in lines}
        vectors = [f for f in ("avx2", "avx512bw", "avx512_vnni") if f in facts["flags"].split()]
        return f"{facts['model name']} ({', '.join([platform.machine(), *vectors])})"
    return platform.processor() or platform.machine()
