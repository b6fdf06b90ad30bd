"""How much memory there is."""

import os
from contextlib import suppress
from pathlib import Path

_UNKNOWN = 1 << 36


def physical_bytes() -> int:
    """Within the limit of this container, if it has one."""
    size = (
        os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        if hasattr(os, "sysconf")
        else _UNKNOWN
    )
    with suppress(OSError, ValueError):
        size = min(size, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return size
