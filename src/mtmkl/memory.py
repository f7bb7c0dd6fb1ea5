"""How much memory this process may use."""

import resource
from contextlib import suppress
from pathlib import Path

import psutil


def memory_bytes() -> int:
    """The least of the machine's memory, a container's cap and ``ulimit -v``."""
    limits = [psutil.virtual_memory().total, resource.getrlimit(resource.RLIMIT_AS)[0]]
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)
