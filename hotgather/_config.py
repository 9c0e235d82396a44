"""The report of how hotgather is set up."""

import numpy as np

from hotgather import _backend, _threads

__version__ = "0.1.0"


def show_config() -> None:
    """Print the version, the back end and why it is in use, its vector instructions, the threads and the cache."""
    print(f"hotgather {__version__} on NumPy {np.__version__}")
    print(f"back end: {_backend.backend()} ({_backend.reason})")
    print(f"vector instructions: {_backend.kernels.INSTRUCTIONS}")
    print(f"threads: {_threads.get_num_threads()}")
    print(f"cache: {_backend.cached_bytes()} bytes held, limit {_backend.cache_limit}")
