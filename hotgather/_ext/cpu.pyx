"""Which builds of the kernels this CPU can run, and how large its caches are."""

from glob import glob
from importlib.util import find_spec

from hotgather._ext.intrinsics cimport hg_has_avx2, hg_has_avx512


def levels():
    """The vector levels, best first. Each has a module `kernels_<level>`."""
    supported = {"avx512": hg_has_avx512(), "avx2": hg_has_avx2()}
    built = [level for level in supported if supported[level] and find_spec(f"hotgather._ext.kernels_{level}")]
    return [*built, "baseline"]


def cache_sizes(folder="/sys/devices/system/cpu/cpu0/cache"):
    """The bytes of a core's second-level cache, and of its last. Where the system does not tell, usual ones."""
    sizes = {}
    for cache in glob(f"{folder}/index*"):
        try:
            with open(f"{cache}/level", "rb") as level, open(f"{cache}/size", "rb") as size:
                sizes[int(level.read())] = int(size.read().strip().removesuffix(b"K")) * 1024
        except (OSError, ValueError):
            continue
    second = min(sizes.get(2) or 2**19, 2**21)
    # A server's cache is shared by dozens of cores, and a small board lists none past the second.
    return second, min(max(sizes[max(sizes)], 8 * second), 2**26) if sizes else 2**25
