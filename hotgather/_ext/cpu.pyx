"""Which builds of the kernels this CPU can run."""

from importlib.util import find_spec

from hotgather._ext.intrinsics cimport hg_has_avx2


def levels():
    """The vector levels, best first. Each has a module `kernels_<level>`."""
    if hg_has_avx2() and find_spec("hotgather._ext.kernels_avx2"):
        return ["avx2", "baseline"]
    return ["baseline"]
