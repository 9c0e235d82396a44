"""Lets threadpoolctl see and limit our pool.

It has no entry points, so a library must register with it. If it is not imported yet, we wait until it is.
"""

from typing import Any

from hotgather import _threads
from hotgather._adapters._imports import once_imported


def register_once_imported() -> None:
    once_imported("threadpoolctl", _register)


def _register(threadpoolctl: Any) -> None:
    if not hasattr(threadpoolctl, "register"):  # before version 3.2
        return

    class Controller(threadpoolctl.LibController):  # type: ignore[misc]
        user_api = internal_api = "hotgather"
        # threadpoolctl looks for our pool among the loaded shared libraries.
        filename_prefixes = ("pool.",)
        check_symbols = ("PyInit_pool",)

        def get_num_threads(self) -> int:
            return _threads.get_num_threads()

        def set_num_threads(self, num_threads: int) -> None:
            # Other libraries get the same limit, and some read one below 1 as "your default".
            if num_threads >= 1:
                _threads.set_num_threads(num_threads)

        def get_version(self) -> str:
            from hotgather import __version__

            return __version__

    threadpoolctl.register(Controller)
