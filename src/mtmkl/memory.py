"""How much memory this process may use."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MEMBERSHIPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def memory_bytes() -> int:
    """The least of the machine's memory, a container's or job's cap, and ``ulimit -v``."""
    limits = [_installed_bytes()]
    with suppress(ImportError):  # Windows has no such limit
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    for file in _cap_files():
        with suppress(OSError, ValueError):  # no such cap, or "max"
            limits.append(int(file.read_text()))
    return min(limit for limit in limits if limit > 0)


def _installed_bytes() -> int:
    if hasattr(os, "sysconf"):
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    import psutil

    return psutil.virtual_memory().total


def _cap_files() -> Iterator[Path]:
    """Where cgroups v2 and v1 keep the caps of this process's group and of each one above it."""
    for line in MEMBERSHIPS.read_text().splitlines() if MEMBERSHIPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for level in (group, *group.parents):
            if not controllers:
                yield CGROUPS / level / "memory.max"
            elif "memory" in controllers.split(","):
                yield CGROUPS / "memory" / level / "memory.limit_in_bytes"
