"""A stand-in for Sun Grid Engine, which limits virtual memory and kills without a word."""

import os

QSUB = r"""#!/bin/sh
echo "$@" >> "$0.calls"
megabytes=$(echo "$@" | sed 's/.*h_vmem=\([0-9]*\)M.*/\1/')
for script; do :; done
# The first job is killed before it has done anything.
[ -e "$0.log" ] && run='exec sh "$0"' || run='kill -9 $$'
: >> "$0.log"
sh -c "ulimit -v $((megabytes * 1000)); $run" "$script" >> "$0.log" 2>&1 &
echo $!
"""
QSTAT = """#!/bin/sh
case $(ps -o stat= -p "$2") in ""|*Z*) echo "Following jobs do not exist: $2" >&2; exit 1;; esac
"""


def install(folder):
    """Write the commands, and give an environment that has them."""
    folder.mkdir()
    for name, script in (("qsub", QSUB), ("qstat", QSTAT)):
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)
    return os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
