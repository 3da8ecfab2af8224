"""The cores and memory that this process may use. Asking costs an import, so small jobs do not."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")
# For each version of cgroups, by its controller: the limit, the usage, and its reclaimable cache.
_MEMORY_FILES = {
    "": ("memory.max", "memory.current", "(?:in)?active_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_(?:in)?active_file"),
}


@cache
def usable_cores() -> int:
    """Within this process's affinity and its container's quota."""
    from joblib import cpu_count

    return cpu_count()


def free_memory() -> int:
    import psutil

    return min([psutil.virtual_memory().available, *_free_in_containers()])


def _free_in_containers() -> Iterator[int]:
    """Of each cgroup that holds this process and has a limit. psutil sees only the host."""
    for controller, group in re.findall(r"^\d+:(memory|):/(.*)$", _read(OWN_CGROUPS), re.M):
        limit_file, usage_file, cached = _MEMORY_FILES[controller]
        for path in (Path(group), *Path(group).parents):
            folder = CGROUPS / controller / path
            if (limit := _read(folder / limit_file)).isdigit():
                caches = re.findall(rf"^{cached} (\d+)$", _read(folder / "memory.stat"), re.M)
                used = int(_read(folder / usage_file) or 0) - sum(map(int, caches))
                yield int(limit) - max(used, 0)


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
