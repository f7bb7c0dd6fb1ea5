import os
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

# Run by its path, this file uses the package around it. A conda environment then needs only our
# dependencies, and cannot pick up the packages that are installed beside mtmkl.
if "mtmkl" not in sys.modules:
    spec = spec_from_file_location("mtmkl", Path(__file__).parents[1] / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules["mtmkl"] = package = module_from_spec(spec)
    spec.loader.exec_module(package)

from mtmkl.steps.runner import main

status = main(sys.argv[1:])
sys.stdout.flush()
os._exit(status)  # taking the libraries apart would be a tenth of a short job
